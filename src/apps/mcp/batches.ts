import { isObject, type JsonObject } from "../../base/formats/json.js";
import { hasOnly, isId, isMeta } from "./message-shape.js";

/** The SDK has the same limit over HTTP. */
const MAX_MESSAGES = 100;
const INVALID_REQUEST = -32600;

interface Batch {
  /** How many replies are still to come. */
  open: number;
  replies: JsonObject[];
}

const refusal = (id: unknown, message: string) => ({
  jsonrpc: "2.0",
  id: isId(id) ? id : null,
  error: { code: INVALID_REQUEST, message },
});

/** The SDK drops a malformed request without a reply, which would hold back the replies of its whole batch. */
function isWellFormed(message: unknown): message is JsonObject {
  if (!isObject(message) || message.jsonrpc !== "2.0") return false;
  const { id, method, params = {} } = message;
  if (method === undefined) return "result" in message || "error" in message;
  const hasPlainParams = isObject(params) && (params._meta === undefined || isMeta(params._meta));
  const hasPlainFields = hasOnly(message, ["jsonrpc", "id", "method", "params"]) && typeof method === "string";
  return hasPlainParams && hasPlainFields && (id === undefined || isId(id));
}

/**
 * JSON-RPC batches on stdio, which the protocol of 2025-03-26 allows. Each message of a batch is handled as if it had come
 * alone, and their replies are written together as one array.
 */
export class Batches {
  readonly #byRequest = new Map<unknown, Batch>();

  constructor(private readonly write: (message: object) => void) {}

  /** Starts a batch, and returns the messages to handle. */
  open(messages: unknown[]): JsonObject[] {
    if (messages.length === 0 || messages.length > MAX_MESSAGES) {
      this.write(refusal(null, `A batch must have from 1 to ${MAX_MESSAGES} messages.`));
      return [];
    }
    const batch: Batch = { open: 0, replies: [] };
    const accepted = messages.flatMap((message) => {
      const refuse = (why: string) => {
        batch.replies.push(refusal(isObject(message) && message.id, why));
        return [];
      };
      if (!isWellFormed(message)) return refuse("This is no JSON-RPC message.");
      if (message.method === undefined || message.id === undefined) return [message];
      if (message.method === "initialize") return refuse("Send initialize alone, not in a batch.");
      if (this.#byRequest.has(message.id)) return refuse("Another request has this id.");
      this.#byRequest.set(message.id, batch);
      batch.open++;
      return [message];
    });
    this.#writeIfComplete(batch);
    return accepted;
  }

  /** Keeps an outgoing message for its batch. Returns false if it belongs to none, and must be sent as it is. */
  collect(message: JsonObject): boolean {
    return message.method === undefined && this.#settle(message.id, [message]);
  }

  /** Call this with each incoming message. A cancelled request gets no reply, so its batch must not wait for one. */
  noteCancellation({ method, params }: JsonObject): void {
    if (method === "notifications/cancelled" && isObject(params)) this.#settle(params.requestId, []);
  }

  #settle(id: unknown, replies: JsonObject[]): boolean {
    const batch = this.#byRequest.get(id);
    if (!batch) return false;
    this.#byRequest.delete(id);
    batch.open--;
    batch.replies.push(...replies);
    this.#writeIfComplete(batch);
    return true;
  }

  #writeIfComplete({ open, replies }: Batch): void {
    if (open === 0 && replies.length > 0) this.write(replies);
  }
}
