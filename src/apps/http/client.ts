import { type Envelope, refusal } from "../../base/envelope.js";
import { messageOf, ToolError } from "../../base/errors.js";
import { isObject, tryParseJson } from "../../base/formats/json.js";
import { randomHex } from "../../base/hash.js";
import { webUrl } from "../../base/network/addresses.js";
import { neverConnected } from "../../base/network/failures.js";
import { webFetch } from "../../base/network/fetch.js";
import { onAbort } from "../../base/waiting.js";
import type { CallOptions } from "../../portal/call.js";
import { JSON_LINES, SESSION_HEADER } from "./protocol.js";

const UNKNOWN_OUTCOME = "Its outcome is unknown: it may have done some or all of its work. trace.list shows it.";

const isEnvelope = (value: unknown): value is Envelope =>
  isObject(value) && typeof value.status === "string" && typeof value.apiVersion === "string";

function baseOf(url: string | URL): URL {
  const base = webUrl(String(url));
  if (!base || base.username || base.password)
    throw new ToolError("VALIDATION_ERROR", "The portal's address must be an http or https URL without a password.", {
      next: "Pass the one that toolcrib serve --http printed.",
    });
  base.pathname = base.pathname.replace(/(\/mcp)?\/?$/, "/");
  return base;
}

function toBody(request: unknown): string {
  try {
    return JSON.stringify(request ?? null);
  } catch (error) {
    throw new ToolError("VALIDATION_ERROR", `The call is not JSON: ${messageOf(error)}`, { next: "Send plain data." });
  }
}

/** Splits a stream at "\n". In newer versions of Node, readline also splits at U+2028, which JSON does not escape. */
async function* linesOf(body: ReadableStream<Uint8Array>): AsyncGenerator<string> {
  let unfinished = "";
  for await (const text of body.pipeThrough(new TextDecoderStream())) {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
  yield unfinished;
}

/**
 * A client of the HTTP API. Each instance has its own session, so the tasks that it starts do not affect other clients
 * with the same token.
 */
export class Client {
  readonly #base: URL;
  readonly #headers: Record<string, string>;
  readonly #inFlight = new Map<AbortController, Promise<unknown>>();
  #isClosed = false;

  constructor(url: string | URL, token: string | undefined) {
    this.#base = baseOf(url);
    // Validate the token here, because fetch's error for a malformed header would contain the token.
    if (!token || !/^[!-~]+$/.test(token.trim()))
      throw new ToolError("DENIED", "connect needs a token, and none was given, or it has spaces in it.", {
        next: "Pass { token }, from toolcrib token create NAME.",
      });
    this.#headers = { authorization: `Bearer ${token.trim()}`, [SESSION_HEADER]: randomHex() };
  }

  #fetch(path: string, init: RequestInit, headers = {}): Promise<Response> {
    return webFetch(new URL(path, this.#base), {
      ...init,
      headers: { ...this.#headers, ...headers },
      redirect: "manual",
    });
  }

  #unexpectedReply({ status }: Response): ToolError {
    return new ToolError(
      "UNAVAILABLE",
      `${this.#base.origin} answered with HTTP ${status}, and not as a portal does.`,
      {
        next: "Check the address, and any proxy in front of it. If this was a call, its outcome is unknown.",
      },
    );
  }

  #toToolError(error: unknown, signal: AbortSignal): ToolError {
    if (error instanceof ToolError) return error;
    if (signal.reason instanceof ToolError) return signal.reason;
    const cause = error instanceof Error && error.cause ? error.cause : error;
    return neverConnected(cause)
      ? new ToolError("UNAVAILABLE", `Cannot reach ${this.#base.origin}: ${messageOf(cause)}`, {
          next: "Nothing was sent. Check that toolcrib serve --http runs there, and try again.",
        })
      : new ToolError("UNAVAILABLE", `The connection to ${this.#base.origin} failed: ${messageOf(cause)}`, {
          next: `Check the server. If this was a call: ${UNKNOWN_OUTCOME}`,
        });
  }

  /** Runs one request, which `signal` or `close()` can cancel. A failure of the request is thrown as a ToolError. */
  #request<T>(send: (signal: AbortSignal) => Promise<T>, signal?: AbortSignal): Promise<T> {
    if (this.#isClosed) return Promise.reject(new Error("This workspace is closed. Open it again with connect."));
    const cancel = new AbortController();
    const stopListening = onAbort(signal, () =>
      cancel.abort(new ToolError("CANCELLED", "The call was cancelled.", { next: UNKNOWN_OUTCOME })),
    );
    const work = send(cancel.signal)
      .catch((error: unknown) => Promise.reject(this.#toToolError(error, cancel.signal)))
      .finally(() => {
        stopListening();
        this.#inFlight.delete(cancel);
      });
    this.#inFlight.set(cancel, work);
    return work;
  }

  async #get(path: string, type: string, signal: AbortSignal): Promise<string> {
    const response = await this.#fetch(path, { signal });
    const text = await response.text();
    if (response.ok && response.headers.get("content-type")?.startsWith(type)) return text;
    const reply = tryParseJson(text);
    if (!isEnvelope(reply) || reply.status !== "error") throw this.#unexpectedReply(response);
    throw new ToolError(reply.error.code, reply.error.message, { next: reply.error.next });
  }

  /**
   * Sends a call, and asks for a streamed reply. The server then sends progress every few seconds, which keeps fetch
   * and proxies from timing out a long call.
   */
  async #post(request: unknown, signal: AbortSignal, onProgress: CallOptions["onProgress"]): Promise<Envelope> {
    const headers = { "content-type": "application/json", accept: JSON_LINES };
    const response = await this.#fetch("v1/call", { method: "POST", body: toBody(request), signal }, headers);
    if (!response.body) throw this.#unexpectedReply(response);
    let envelope: Envelope | undefined;
    // Read the body to its end, so that the connection can be reused.
    for await (const line of linesOf(response.body)) {
      const reply = tryParseJson(line);
      if (isEnvelope(reply)) envelope = reply;
      else if (isObject(reply) && typeof reply.progress === "string") onProgress?.(reply.progress);
    }
    if (envelope) return envelope;
    throw this.#unexpectedReply(response);
  }

  /** Throws unless a portal answers at the URL and accepts the token. */
  async check(): Promise<void> {
    await this.#request((signal) => this.#get("v1/identity", "application/json", signal));
  }

  steering(taskSession: string | undefined): Promise<string> {
    const query = taskSession === undefined ? "" : `?${new URLSearchParams({ taskSession })}`;
    return this.#request((signal) => this.#get(`v1/steering${query}`, "text/markdown", signal));
  }

  call(request: unknown, { signal, onProgress }: CallOptions = {}): Promise<Envelope> {
    return this.#request((cancelled) => this.#post(request, cancelled, onProgress), signal).catch((error: unknown) =>
      error instanceof ToolError ? refusal(error) : Promise.reject(error),
    );
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const reason = new ToolError("CANCELLED", "The workspace was closed while the call ran.", {
      next: UNKNOWN_OUTCOME,
    });
    for (const cancel of this.#inFlight.keys()) cancel.abort(reason);
    await Promise.allSettled(this.#inFlight.values());
  }
}
