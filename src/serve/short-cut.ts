import type { Portal } from "../portal/portal.js";
import { CALL, GET_STEERING, INSTRUCTIONS } from "../portal/surface.js";
import type { Envelope } from "../system/envelope.js";
import { isObject, type JsonObject } from "../system/json.js";
import {
  callerNamed,
  mayPrompt,
  progressNotices,
  refusalResult,
  serverInfo,
  textResult,
  toolResult,
} from "./answers.js";
import { traceContextIn } from "./trace-context.js";

const VERSIONS: unknown[] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

type Id = string | number;
const isId = (id: unknown): id is Id => typeof id === "string" || Number.isSafeInteger(id);
const hasOnly = (object: JsonObject, keys: string[]) => Object.keys(object).every((key) => keys.includes(key));

/** Keys under the protocol's own prefix change what a request means. */
const isPlainMeta = (meta: unknown): meta is JsonObject =>
  isObject(meta) &&
  (meta.progressToken === undefined || isId(meta.progressToken)) &&
  !Object.keys(meta).some((key) => key.startsWith("io.modelcontextprotocol/"));

export interface Line {
  portal(): Promise<Portal>;
  send(message: JsonObject): void;
  /** Gives the SDK a request whose call has been made, so that it asks the person. */
  handOver(message: JsonObject, envelope: Envelope): void;
}

/**
 * Answers the commonest messages of a session before the 2026 protocol without the SDK, which takes longer to load than
 * Node itself and longer to carry a call than the pipeline. Whatever is unusual in any way is left to the SDK.
 */
export class ShortCut {
  /** The `initialize` that was answered here. The SDK must hear it before anything else. */
  opening: JsonObject | undefined;
  #isFirst = true;
  /** How to cancel each call in flight. */
  readonly #calls = new Map<unknown, () => void>();

  constructor(private readonly line: Line) {}

  /** Whether it has dealt with the message. */
  take(message: unknown): boolean {
    const isFirst = this.#isFirst;
    this.#isFirst = false;
    if (!isObject(message) || message.jsonrpc !== "2.0" || !hasOnly(message, ["jsonrpc", "id", "method", "params"]))
      return false;
    const { id, method, params = {} } = message;
    const { _meta: meta = {} } = isObject(params) ? params : {};
    if (!isObject(params) || !isPlainMeta(meta)) return false;
    if (isFirst && method === "initialize" && isId(id)) return this.#open(id, params);
    if (!this.opening) return false;
    if (id === undefined && method === "notifications/initialized") return true;
    if (id === undefined && method === "notifications/cancelled") {
      this.#calls.get(params.requestId)?.();
      return this.#calls.delete(params.requestId);
    }
    if (!isId(id) || !hasOnly(params, method === "tools/call" ? ["name", "arguments", "_meta"] : ["_meta"]))
      return false;
    if (method === "ping") this.line.send({ id, result: {} });
    else if (method === "tools/list") this.line.send({ id, result: { tools: [GET_STEERING, CALL] } });
    else if (method === "tools/call" && (params.name === CALL.name || params.name === GET_STEERING.name))
      void this.#call(id, message, params, meta);
    else return false;
    return true;
  }

  #open(id: Id, params: JsonObject): boolean {
    const { protocolVersion, capabilities, clientInfo: client } = params;
    const isNamed = isObject(client) && typeof client.name === "string" && typeof client.version === "string";
    if (!VERSIONS.includes(protocolVersion) || !isObject(capabilities) || !isNamed) return false;
    this.opening = params;
    const result = {
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: serverInfo(),
      instructions: INSTRUCTIONS,
    };
    this.line.send({ id, result });
    return true;
  }

  async #call(id: Id, message: JsonObject, { name, arguments: input }: JsonObject, meta: JsonObject): Promise<void> {
    const { portal: open, send, handOver } = this.line;
    const notice = isId(meta.progressToken) ? progressNotices(meta.progressToken) : undefined;
    let result: JsonObject;
    this.#calls.set(id, () => {});
    try {
      const portal = await open();
      if (name === GET_STEERING.name) result = textResult(await portal.steering(input));
      else {
        const envelope = await portal.call(input, {
          caller: callerNamed(this.opening?.clientInfo),
          trace: traceContextIn((field) => meta[field]),
          onStart: (cancel) => (this.#calls.has(id) ? this.#calls.set(id, cancel) : cancel()),
          onProgress: notice && ((text) => send(notice(text))),
          impatient: true,
        });
        if (mayPrompt(envelope, this.opening?.capabilities) && this.#calls.delete(id))
          return handOver(message, envelope);
        result = toolResult(envelope);
      }
    } catch (error) {
      result = await refusalResult(error);
    }
    // A request that was cancelled gets no reply.
    if (this.#calls.delete(id)) send({ id, result });
  }
}
