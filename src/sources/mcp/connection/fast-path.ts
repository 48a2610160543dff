import { ProtocolError, SdkError, SdkErrorCode } from "@modelcontextprotocol/client";
import { isObject, type JsonObject } from "../../../base/formats/json.js";
import { onAbort } from "../../../base/waiting.js";
import type { RequestOptions } from "./request-options.js";

/**
 * Ids start high so that they never collide with the SDK's, which count from 0. Some servers accept only numeric ids.
 */
const FIRST_ID = 1_000_000_000;

// `textOf` and `numberOf` convert values safely: `String`, `JSON.stringify` and `Number` each throw on some objects.
function textOf(value: unknown): string {
  try {
    return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  } catch {
    return "(nested too deeply)";
  }
}
const numberOf = (value: unknown) => (typeof value === "object" ? Number.NaN : Number(value));

interface PendingCall extends Pick<RequestOptions, "onprogress"> {
  settle(reply: JsonObject | Error): void;
}

/**
 * Sends `tools/call` to a stdio server directly, which is faster than the SDK. Only for protocol versions before 2026.
 */
export class FastPath {
  readonly #waiting = new Map<unknown, PendingCall>();
  #nextId = FIRST_ID;

  constructor(private readonly write: (message: object) => void) {}

  call(name: string, input: JsonObject, { signal, trace, onprogress }: RequestOptions): Promise<JsonObject> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const id = this.#nextId++;
      const params = { name, arguments: input, _meta: { ...trace, ...(onprogress && { progressToken: id }) } };
      this.write({ jsonrpc: "2.0", id, method: "tools/call", params });
      const stopListening = onAbort(signal, () => {
        const reason = String(signal.reason);
        this.write({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: id, reason } });
        settle(signal.reason);
      });
      const settle = (reply: JsonObject | Error) => {
        this.#waiting.delete(id);
        stopListening();
        if (reply instanceof Error) reject(reply);
        else resolve(reply);
      };
      this.#waiting.set(id, { settle, onprogress });
    });
  }

  /** Handles a message if it is a reply or a progress notice for one of this class's calls. Returns whether it was. */
  take({ id, method, params, result, error }: JsonObject): boolean {
    if (method === "notifications/progress" && isObject(params) && numberOf(params.progressToken) >= FIRST_ID) {
      const { progressToken, progress, total, message } = params;
      const waiting = this.#waiting.get(numberOf(progressToken));
      waiting?.onprogress?.({ progress: numberOf(progress), total: numberOf(total), message: textOf(message ?? "") });
      return true;
    }
    if (method !== undefined || !(numberOf(id) >= FIRST_ID)) return false;
    const waiting = this.#waiting.get(numberOf(id));
    if (isObject(error)) waiting?.settle(new ProtocolError(numberOf(error.code), textOf(error.message), error.data));
    else if (isObject(result)) waiting?.settle({ ...result });
    else waiting?.settle(new SdkError(SdkErrorCode.InvalidResult, "Its result is not an object."));
    return true;
  }

  close(): void {
    for (const { settle } of this.#waiting.values())
      settle(new SdkError(SdkErrorCode.ConnectionClosed, "Connection closed"));
  }
}
