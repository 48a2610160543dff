import { homedir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client, Transport } from "@modelcontextprotocol/client";
import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import { isObject, type JsonObject } from "../../../base/formats/json.js";
import type { Repository } from "../../../base/git/repository.js";
import { causesOf } from "../../../base/network/failures.js";
import type { Launch } from "../../../base/process/process.js";
import { stateFolder } from "../../../base/state-folders.js";
import { byteLength, tail } from "../../../base/text.js";
import { onAbort, unlessAborted } from "../../../base/waiting.js";
import { listOf } from "../../../catalog/schema/json-schema.js";
import { maskSecrets } from "../../../policy/secrets/secrets.js";
import { entriesOf, mapProse } from "../definitions.js";
import type { Endpoint } from "../endpoint.js";
import type { ServerConfig } from "../server-config.js";
import { definitionHash, LISTING_VERSION, recordFile, type ServerTool, updateServerRecord } from "../server-record.js";
import { Elicitations } from "./elicitations.js";
import { describeFailure, isRefusal, isTimeout, statusOf } from "./failures.js";
import { NO_TIMEOUT, performHandshake } from "./handshake.js";
import { needsLogin, tokensFor } from "./oauth.js";
import type { Asker, RequestOptions } from "./request-options.js";
import { hasOwnCredentials } from "./scopes.js";
import { StdioTransport } from "./stdio-transport.js";

const WORKSPACE = `\${workspace}`;
const STARTUP_SECONDS = 30;
const MAX_PAGES = 200;
const MAX_ITEMS = 10_000;
/** Tools are listed again after this long, because a server does not have to announce changes to them. */
const LISTING_LIFETIME_MS = 300_000;
const HEALTH_TIMEOUT_MS = 3000;
/**
 * How long to wait after a starting server has asked for its roots. It refuses paths until it has processed the answer,
 * and does not say when that is.
 */
const ROOTS_SETTLE_MS = 500;
const MAX_SHOWN_OUTPUT_BYTES = 2000;
/** Accepts any result. Results are parsed leniently later, so that one malformed block does not lose the others. */
const ANY_RESULT = z.looseObject({});

const withTrace = <Params extends JsonObject | undefined>(params: Params, { trace }: RequestOptions) =>
  trace ? { ...params, _meta: { ...trace } } : params;

/** Replaces checkout and home paths in `text`, so that a tool's definition is the same in any worktree or machine. */
function withoutLocalPaths(text: string, checkouts: string[]): string {
  const replace = (within: string, path: string, name: string) =>
    path.length > 2 ? within.replaceAll(path, () => name) : within;
  const withoutCheckouts = checkouts.reduce((within, path) => replace(within, path, WORKSPACE), text);
  return replace(withoutCheckouts, `${homedir()}/`, "~/");
}

/** A connection to one MCP server, for one checkout, from start to shutdown. */
export class Connection {
  /** The server's current tool definitions, by their names in the catalog. */
  tools = new Map<string, ServerTool & { fingerprint: string }>();
  /** The values to mask. OAuth tokens are added as they are used. */
  readonly secrets: string[];
  readonly #elicitations: Elicitations;
  closed = false;
  #client: Client | undefined;
  #transport: Transport | undefined;
  #listedAt = 0;
  #listing: Promise<void> | undefined;
  readonly #closing = new AbortController();

  constructor(
    readonly config: ServerConfig,
    private readonly endpoint: Endpoint,
    private readonly repository: Repository,
    private readonly root: string,
  ) {
    this.secrets = [...endpoint.secrets];
    this.#elicitations = new Elicitations(config.name);
  }

  get isProcess(): boolean {
    return "argv" in this.endpoint;
  }

  /** Whether the server keeps an HTTP session, which can expire. */
  get hasSession(): boolean {
    const transport = this.#transport;
    return transport !== undefined && "hasSession" in transport && transport.hasSession === true;
  }

  #mask(text: string): string {
    return maskSecrets(text, this.secrets);
  }

  /** Describes a failure, followed by the last of the server's output. Secrets are masked. */
  explain(error: unknown): string {
    const { exitCode, output = "" } = this.#transport instanceof StdioTransport ? this.#transport : {};
    const cause =
      exitCode === undefined || this.#closing.signal.aborted ? describeFailure(error) : `it exited with ${exitCode}`;
    const printed = tail(this.#mask(output).trim(), MAX_SHOWN_OUTPUT_BYTES);
    return `${this.#mask(cause).replace(/\.$/, "")}.${printed && ` Its stderr ends:\n${printed}`}`;
  }

  /** Connects to the server and lists its tools, within the start-up timeout. */
  async open(launch: Launch | undefined): Promise<void> {
    const { config, endpoint, root } = this;
    const seconds = config.startupTimeout ?? STARTUP_SECONDS;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), seconds * 1000);
    const stopListening = onAbort(this.#closing.signal, () => deadline.abort());
    let rootsAsked = false;
    try {
      this.#client = await performHandshake({
        config,
        endpoint,
        root,
        launch,
        authProvider: "url" in endpoint ? tokensFor(config, endpoint, this.secrets) : undefined,
        signal: deadline.signal,
        onTransport: (transport) => (this.#transport = transport),
        onToolsChanged: () => (this.#listedAt = 0),
        onRootsAsked: () => (rootsAsked = true),
        onElicitation: (request, signal) => this.#elicitations.ask(request, signal),
      });
      this.#client.onclose = () => (this.closed = true);
      await this.refresh(deadline.signal);
      if (rootsAsked && (await this.isResponsive())) await sleep(ROOTS_SETTLE_MS);
    } catch (error) {
      const silence = this.#closing.signal.aborted ? "it was stopped" : `it gave no answer within ${seconds} s`;
      if (deadline.signal.aborted) this.#closing.abort();
      const why = this.explain(deadline.signal.aborted ? new Error(silence) : error);
      await this.close();
      throw (
        this.credentialError(error) ??
        new ToolError("UPSTREAM_ERROR", `it did not start: ${why}`, {
          next: "Ask the user to mend that; toolcrib doctor tries it again.",
        })
      );
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  }

  /**
   * Returns the error to show if `error` means that credentials are missing or wrong. A `ToolError` is returned as it
   * is.
   */
  credentialError(error: unknown): ToolError | undefined {
    const explained = causesOf(error).find((cause) => cause instanceof ToolError);
    if (explained) return explained;
    if (statusOf(error) !== 401) return undefined;
    if (!hasOwnCredentials(this.config)) return needsLogin(this.config);
    return new ToolError("UNAVAILABLE", "it refused the credentials in its headers (HTTP 401)", {
      next: "Ask the user to check their variable. toolcrib login --logout drops a secret that was imported, which comes first.",
    });
  }

  /** Makes a call, during which the server may ask the user something. */
  withQuestions<T>(asker: Asker, call: () => Promise<T>): Promise<T> {
    return this.#elicitations.during(asker, call);
  }

  request(method: string, given: JsonObject | undefined, options: RequestOptions): Promise<JsonObject> {
    if (!this.#client || this.closed) return Promise.reject(new Error("Not connected"));
    const params = withTrace(given, options);
    return this.#client.request({ method, ...(params && { params }) }, ANY_RESULT, { ...options, timeout: NO_TIMEOUT });
  }

  callTool(name: string, inputSchema: JsonObject, input: JsonObject, options: RequestOptions): Promise<JsonObject> {
    const isModern = this.#client?.getProtocolEra() === "modern";
    if (this.#transport instanceof StdioTransport && !isModern && !this.closed)
      return this.#transport.fastPath.call(name, input, options);
    const params = { name, arguments: input };
    if (!this.#client || this.isProcess || this.closed || !isModern) return this.request("tools/call", params, options);
    // Over HTTP, the modern protocol repeats some arguments in headers. The SDK needs the tool's schema to know which.
    const toolDefinition = { name, inputSchema: { ...inputSchema, type: "object" as const } };
    return this.#client.callTool(withTrace(params, options), { ...options, timeout: NO_TIMEOUT, toolDefinition });
  }

  /**
   * Fetches every page of a list, without duplicates. Stops when there is no cursor, or the pages repeat. `endless` is
   * true if it stopped at the page or item limit instead.
   */
  async listAll(
    method: string,
    field: string,
    options: RequestOptions,
  ): Promise<{ items: unknown[]; endless: boolean }> {
    const items = new Map<string, unknown>();
    const cursors = new Set<unknown>();
    let cursor: unknown;
    for (let pages = 0; pages < MAX_PAGES && items.size < MAX_ITEMS; pages++) {
      const page = await this.request(method, cursor === undefined ? undefined : { cursor }, options).catch(
        (error: unknown): JsonObject => {
          // An empty cursor is a cursor like any other. But some servers mean "no more" by it, and refuse to get it back.
          if (cursor === "" && isRefusal(error)) return {};
          throw error;
        },
      );
      const listed = listOf(page[field]);
      const before = items.size;
      for (const item of listed) {
        const key = JSON.stringify(isObject(item) ? (item.uri ?? item.uriTemplate ?? item.name) : item);
        if (!items.has(key)) items.set(key, item);
      }
      cursor = page.nextCursor ?? undefined;
      const isRepeating = items.size === before && (listed.length > 0 || cursors.has(cursor));
      if (cursor === undefined || isRepeating) return { items: [...items.values()], endless: false };
      cursors.add(cursor);
    }
    return { items: [...items.values()].slice(0, MAX_ITEMS), endless: true };
  }

  /** Lists the server's tools again if they may have changed. Concurrent callers share one listing. */
  async refresh(signal: AbortSignal): Promise<void> {
    if (Date.now() - this.#listedAt >= LISTING_LIFETIME_MS) {
      this.#listedAt = Date.now();
      const deadline = AbortSignal.timeout((this.config.startupTimeout ?? STARTUP_SECONDS) * 1000);
      const listing = this.#list(deadline).then(() => {
        if (this.#listing === listing) this.#listing = undefined;
      });
      this.#listing = listing;
    }
    if (this.#listing) await unlessAborted(this.#listing, signal);
  }

  async #list(signal: AbortSignal): Promise<void> {
    const capabilities = { ...this.#client?.getServerCapabilities() };
    const { items, endless } = await this.listAll("tools/list", "uncheckedTools", { signal }).catch(
      (error: unknown) => {
        if (!capabilities.tools && !isTimeout(error) && !this.closed) return { items: [], endless: false };
        this.#listedAt = 0;
        throw error;
      },
    );
    const portable = (text: string) => withoutLocalPaths(this.#mask(text), [this.root, this.repository.main]);
    const instructions = this.#client?.getInstructions();
    const listing = {
      tools: items.map((item) => mapProse(item, portable)),
      capabilities,
      instructions: instructions && portable(instructions),
    };
    const { entries: live, faults } = entriesOf(this.config.name, listing);
    if (endless) faults.push(`Its list of tools does not end, so only the first ${items.length} are known.`);
    this.tools = new Map(live.map((tool) => [tool.name, { ...tool, fingerprint: definitionHash(tool) }]));
    const bytes = byteLength(JSON.stringify(items));
    updateServerRecord(recordFile(stateFolder(this.repository), this.config), ({ pinned = live }) => ({
      version: LISTING_VERSION,
      pinned,
      live,
      bytes,
      faults,
      failure: undefined,
    }));
  }

  /** Whether the server still answers requests. An error reply counts as an answer; only a timeout does not. */
  isResponsive(): Promise<boolean> {
    const method = this.#client?.getProtocolEra() === "modern" ? "tools/list" : "ping";
    return this.request(method, undefined, { signal: AbortSignal.timeout(HEALTH_TIMEOUT_MS) }).then(
      () => true,
      (error: unknown) => !isTimeout(error),
    );
  }

  async close(): Promise<void> {
    this.closed = true;
    this.#closing.abort();
    await this.#transport?.close().catch(() => {});
  }
}
