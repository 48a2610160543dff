import type { Context } from "hono";
import { isLoopbackHost, webUrl } from "../../../base/network/addresses.js";
import { type Address, boundUrl, clientUrl, isLoopback, isWildcard } from "../address.js";
import { HttpError } from "../http-error.js";
import { Refusal } from "./refusal.js";

/** The one scope. Every token that OAuth issues is an agent's, whatever the client asks for. */
export const SCOPE = "agent";

/** Whether OAuth's secrets may be sent to `url`: over TLS, or within one machine. */
export const isSecure = (url: URL): boolean => url.protocol === "https:" || isLoopbackHost(url.hostname);

/** The origins under which this server offers OAuth. They come from its own options, never from a request. */
export class Issuer {
  readonly #origins: string[];
  readonly #isPublic: boolean;
  /** What this server's tokens are bound to. It is the same under each of the server's origins. */
  readonly audience: string;

  constructor(address: Address) {
    const { host, port, publicUrl } = address;
    const localNames = [...(isLoopback(host) ? [host] : []), "127.0.0.1", "localhost", "::1"];
    const local = isLoopback(host) || isWildcard(host) ? localNames.map((name) => boundUrl({ host: name, port })) : [];
    const urls = (publicUrl ? [publicUrl] : local).map((text) => new URL(text));
    this.#origins = urls.filter(isSecure).map((url) => url.origin);
    this.audience = this.#origins[0] ?? clientUrl(address);
    this.#isPublic = publicUrl !== undefined;
  }

  /**
   * The issuer for a request, or undefined if OAuth is not offered there. The Host header only picks among the
   * spellings of loopback, because a client insists on the one that it used.
   */
  originFor(host = ""): string | undefined {
    return this.#isPublic
      ? this.#origins[0]
      : this.#origins.find((origin) => origin === webUrl(`http://${host}`)?.origin);
  }

  /** Like `originFor`, but refuses the request where OAuth is not offered. */
  require(c: Context): string {
    const origin = this.originFor(c.req.header("host"));
    if (origin) return origin;
    const next = "Start it with --url and the address that clients use, which must be https unless it is on localhost.";
    throw new HttpError(404, "NOT_FOUND", "This server offers no OAuth at this address.", next);
  }

  /** Refuses a `resource` parameter that names neither this server nor its MCP endpoint. Older clients send none. */
  faultIn(resource: string | undefined): Refusal | undefined {
    const own = this.#origins.flatMap((origin) => ["/", "/mcp", "/mcp/"].map((path) => origin + path));
    if (resource === undefined || own.includes(webUrl(resource)?.href ?? "")) return undefined;
    return new Refusal("invalid_target", `This server issues tokens only for the resource ${this.audience}/mcp.`);
  }
}
