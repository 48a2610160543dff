import { fileFingerprint } from "../../base/formats/small-text.js";
import { within } from "../../base/waiting.js";
import { withoutLiterals } from "../search/literals.js";
import { installedModel, recordPath } from "./installed.js";
import { ModelWorker } from "./worker.js";

/** A search that has waited this long for the model goes on without it. */
const TIMEOUT_MS = 15_000;
/** The worker takes much memory, so it is stopped after this long without a search. */
const IDLE_MS = 300_000;
/** After a failure, searches do without the model for this long, or until a model is installed. */
const RETRY_MS = 30_000;
/** A longer query takes longer to encode, and its start says what is wanted. */
const MAX_QUERY_LENGTH = 400;

/** A portal's access to the installed model. It follows `toolcrib model install` and `remove` without a restart. */
export class SearchModel {
  #fingerprint = "absent";
  #worker: ModelWorker | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #retryAt = 0;

  /**
   * The cosine between `query` and each text, or NaN where a text has no vector yet. Returns undefined if there is no
   * model or it does not work: search is then by words alone, and `doctor` says why. `textsOf` is called only with a
   * model, and should return the same array while the texts are the same.
   */
  async compare(collection: string, textsOf: () => string[], query: string): Promise<Float32Array | undefined> {
    const fingerprint = fileFingerprint(recordPath());
    if (fingerprint !== this.#fingerprint) {
      this.#stop();
      this.#fingerprint = fingerprint;
      this.#retryAt = 0;
    }
    if (fingerprint === "absent" || performance.now() < this.#retryAt) return undefined;
    let worker = this.#worker;
    try {
      const texts = textsOf();
      if (texts.length === 0) return undefined;
      worker ??= this.#start();
      this.#idleTimer?.refresh();
      const asked = withoutLiterals(query).slice(0, MAX_QUERY_LENGTH);
      return worker && (await within(worker.compare(collection, texts, asked), TIMEOUT_MS));
    } catch {
      // A worker that has been replaced meanwhile says nothing about the present one.
      if (worker === this.#worker) {
        this.#stop();
        this.#retryAt = performance.now() + RETRY_MS;
      }
      return undefined;
    }
  }

  async close(): Promise<void> {
    this.#stop();
  }

  #start(): ModelWorker | undefined {
    const model = installedModel();
    this.#worker = model && new ModelWorker(model);
    this.#idleTimer = setTimeout(() => this.#stop(), IDLE_MS).unref();
    return this.#worker;
  }

  #stop(): void {
    clearTimeout(this.#idleTimer);
    this.#worker?.stop();
    this.#worker = undefined;
    this.#idleTimer = undefined;
  }
}
