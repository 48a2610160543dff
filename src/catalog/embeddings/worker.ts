import { type ChildProcess, fork } from "node:child_process";
import { packagePath } from "../../base/package.js";
import type { Comparison } from "./comparer.js";
import { workerEnvironment } from "./indexer.js";
import type { InstalledModel } from "./installed.js";

export type Reply = { cosines: Float32Array } | { error: string };

/**
 * A process that runs the model for searches. It keeps this process alive only while a reply is due, and ends when this
 * process does. After one failure it is stopped, and every comparison fails.
 */
export class ModelWorker {
  readonly #child: ChildProcess;
  /** The worker answers in order, so the first of these gets the next reply. */
  readonly #waiting: { resolve(cosines: Float32Array): void; reject(error: Error): void }[] = [];
  readonly #sent = new Map<string, string[]>();
  #failure: Error | undefined;

  constructor(model: InstalledModel) {
    this.#child = fork(packagePath("dist", "library", "search-worker.js"), [JSON.stringify(model)], {
      cwd: "/",
      env: workerEnvironment(),
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    })
      .on("message", (reply: Reply) => {
        if ("error" in reply) return this.stop(new Error(reply.error));
        this.#waiting.shift()?.resolve(reply.cosines);
        if (this.#waiting.length > 0) return;
        this.#child.unref();
        this.#child.channel?.unref();
      })
      .on("error", (error) => this.stop(error))
      .on("exit", (code, signal) => this.stop(new Error(`its process ended with ${signal ?? `exit code ${code}`}`)));
  }

  /** The cosine between `query` and each text, or NaN where a text has no vector yet. The same array is sent only once. */
  compare(collection: string, texts: string[], query: string): Promise<Float32Array> {
    if (this.#failure) return Promise.reject(this.#failure);
    const isSent = this.#sent.get(collection) === texts;
    this.#sent.set(collection, texts);
    return new Promise((resolve, reject) => {
      this.#waiting.push({ resolve, reject });
      this.#child.ref();
      this.#child.channel?.ref();
      this.#child.send({ collection, texts: isSent ? undefined : texts, query } satisfies Comparison);
    });
  }

  stop(reason = new Error("it was stopped")): void {
    this.#failure ??= reason;
    this.#child.kill("SIGKILL");
    for (const { reject } of this.#waiting.splice(0)) reject(this.#failure);
  }
}
