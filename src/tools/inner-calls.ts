import pLimit from "p-limit";
import type { ApprovalRequest, Envelope, InnerCall } from "../base/envelope.js";
import type { JsonObject } from "../base/formats/json.js";
import { clip, plural } from "../base/text.js";
import type { BuiltinContext } from "./tool-context.js";

const MAX_PARALLEL_CALLS = 8;
const MAX_LISTED_CALLS = 50;

/** Makes the nested calls of one `batch` or `code.run`. No call starts after one needs approval, or after `halt`. */
export class InnerCalls {
  /** The approval request of the first call that needed one. */
  request: ApprovalRequest | undefined;
  readonly #made: InnerCall[] = [];
  readonly #pending = new Set<Promise<unknown>>();
  readonly #limit;
  #halted = false;

  constructor(
    private readonly context: BuiltinContext,
    { parallel = true } = {},
  ) {
    this.#limit = pLimit(parallel ? MAX_PARALLEL_CALLS : 1);
  }

  halt(): void {
    this.#halted = true;
  }

  /**
   * Queues a call and returns its envelope, or undefined if it was skipped. `onEnvelope` runs before the next call
   * starts.
   */
  make(request: JsonObject, onEnvelope?: (envelope: Envelope) => void): Promise<Envelope | undefined> {
    const { calls, signal, progress } = this.context;
    const making = this.#limit(async () => {
      if (this.#halted || this.request || signal.aborted) return undefined;
      progress(`Call ${this.#made.length + 1}: ${clip(String(request.tool), 100)}`);
      const { envelope, call } = await calls.inner(request);
      if (envelope.status === "approval_required") this.request ??= envelope.data;
      else this.#made.push(call);
      onEnvelope?.(envelope);
      return envelope;
    }).finally(() => this.#pending.delete(making));
    this.#pending.add(making);
    return making;
  }

  /**
   * Waits for the running calls, and reports what was done. If there were more than `MAX_LISTED_CALLS`, `completed`
   * lists only the latest calls that may have changed something.
   */
  async settled(): Promise<{ count: number; completed: InnerCall[]; summary: string }> {
    await Promise.allSettled(this.#pending);
    const changes = this.#made.filter(({ effect }) => effect);
    const names = [...new Set(changes.map(({ tool }) => tool))].join(", ");
    const count = this.#made.length;
    return {
      count,
      completed: (count > MAX_LISTED_CALLS ? changes : this.#made).slice(-MAX_LISTED_CALLS),
      summary:
        changes.length === 0
          ? `Nothing was changed by the ${plural(count, "call")} before that.`
          : `${plural(count, "call")} had run, of which ${changes.length} may have changed something: ${clip(names, 300)}.`,
    };
  }
}
