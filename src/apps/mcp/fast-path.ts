import type { Envelope } from "../../base/envelope.js";
import { isObject, type JsonObject } from "../../base/formats/json.js";
import { traceContextIn } from "../../base/trace-context.js";
import type { Portal } from "../../portal/portal.js";
import { CALL, GET_STEERING, INSTRUCTIONS } from "../../portal/surface.js";
import {
  callerOf,
  mayPrompt,
  noticesSoFar,
  progressNotices,
  refusalResult,
  serverInfo,
  textResult,
  toolResult,
} from "./answers.js";
import { hasOnly, type Id, isId, isMeta } from "./message-shape.js";

const VERSIONS: unknown[] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/**
 * Whether the fast path can handle a `_meta`. Keys with MCP's own prefix change a request's meaning, so they need the
 * SDK.
 */
const isPlainMeta = (meta: unknown): meta is JsonObject =>
  isMeta(meta) && !Object.keys(meta).some((key) => key.startsWith("io.modelcontextprotocol/"));

interface InFlight {
  isCancelled: boolean;
  cancel?(): void;
}

export interface Connection {
  portal(): Promise<Portal>;
  send(message: JsonObject): void;
  /** Passes a call that needs approval to the SDK, with its envelope, so that the SDK can prompt the person. */
  handOver(message: JsonObject, envelope: Envelope): void;
}

/**
 * Answers the most common MCP messages without the SDK, for protocol versions before 2026. Loading the SDK takes longer
 * than starting Node, and the SDK adds more time to a call than the pipeline does. Any unusual message is left to the
 * SDK.
 */
export class FastPath {
  /** The params of the `initialize` request answered here. If the SDK is started, it must receive them first. */
  initializeParams: JsonObject | undefined;
  #isFirst = true;
  #isInitialized = false;
  readonly #calls = new Map<unknown, InFlight>();

  constructor(private readonly connection: Connection) {}

  /** Returns true if the fast path handled the message, and false if the SDK must handle it. */
  handle(message: unknown): boolean {
    const isFirst = this.#isFirst;
    this.#isFirst = false;
    if (!isObject(message) || message.jsonrpc !== "2.0") return false;
    const { id, method, params = {} } = message;
    // Check every cancellation, even an unusual one, because the SDK cannot cancel calls that were started here.
    if (method === "notifications/cancelled") return isObject(params) && this.#cancel(params.requestId);
    // A second `initialize` changes the client's details and goes to the SDK, so it turns the fast path off.
    if (method === "initialize") this.#isInitialized = false;
    const { _meta: meta = {} } = isObject(params) ? params : {};
    if (!hasOnly(message, ["jsonrpc", "id", "method", "params"]) || !isObject(params) || !isPlainMeta(meta))
      return false;
    if (isFirst && method === "initialize" && isId(id)) return this.#initialize(id, params);
    if (!this.#isInitialized) return false;
    if (id === undefined && method === "notifications/initialized") return true;
    if (!isId(id) || !hasOnly(params, method === "tools/call" ? ["name", "arguments", "_meta"] : ["_meta"]))
      return false;
    if (method === "ping") this.connection.send({ id, result: {} });
    else if (method === "tools/list") this.connection.send({ id, result: { tools: [GET_STEERING, CALL] } });
    else if (method === "tools/call" && (params.name === CALL.name || params.name === GET_STEERING.name))
      void this.#call(id, message, params, meta);
    else return false;
    return true;
  }

  #cancel(id: unknown): boolean {
    const call = this.#calls.get(id);
    if (!call) return false;
    call.isCancelled = true;
    call.cancel?.();
    return true;
  }

  #initialize(id: Id, params: JsonObject): boolean {
    const { protocolVersion, capabilities, clientInfo: client } = params;
    const isNamed = isObject(client) && typeof client.name === "string" && typeof client.version === "string";
    if (!VERSIONS.includes(protocolVersion) || !isObject(capabilities) || !isNamed) return false;
    this.initializeParams = params;
    this.#isInitialized = true;
    const result = {
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: serverInfo(),
      instructions: INSTRUCTIONS,
    };
    this.connection.send({ id, result });
    return true;
  }

  async #call(id: Id, message: JsonObject, { name, arguments: input }: JsonObject, meta: JsonObject): Promise<void> {
    const { portal: open, send, handOver } = this.connection;
    const notice = isId(meta.progressToken) ? progressNotices(meta.progressToken) : undefined;
    let result: JsonObject;
    const call: InFlight = { isCancelled: false };
    this.#calls.set(id, call);
    try {
      const portal = await open();
      if (name === GET_STEERING.name) result = textResult(await portal.steering(input));
      else {
        const envelope = await portal.call(input, {
          caller: callerOf(this.initializeParams?.clientInfo),
          trace: traceContextIn((field) => meta[field]),
          onStart: (cancel) => {
            call.cancel = cancel;
            if (call.isCancelled) cancel();
          },
          onMeasuredProgress: notice && ((text, amount) => send(notice(text, amount))),
          answersEarly: true,
        });
        if (mayPrompt(envelope, this.initializeParams?.capabilities) && !call.isCancelled) {
          if (notice) noticesSoFar.set(envelope, notice);
          return handOver(message, envelope);
        }
        result = toolResult(envelope);
      }
    } catch (error) {
      result = refusalResult(error);
    } finally {
      // The client may have reused the id for a newer call, whose entry must stay.
      if (this.#calls.get(id) === call) this.#calls.delete(id);
    }
    // A request that was cancelled gets no reply.
    if (!call.isCancelled) send({ id, result });
  }
}
