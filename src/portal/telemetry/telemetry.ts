import { messageOf } from "../../base/errors.js";
import type { Tracer } from "./span.js";

const warn = (message: string) => process.emitWarning(`[telemetry] ${message}`);

/** A portal's tracer, which loads with the first call. */
export class Telemetry {
  #tracer: Promise<Tracer | undefined> | undefined;

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  /** Undefined, after one warning, where the variables allow no export. Calls go on all the same. */
  tracer(): Promise<Tracer | undefined> {
    this.#tracer ??= import("./tracer.js")
      .then(({ createTracer }) => createTracer(this.env, warn))
      .catch((error: unknown) => void warn(`No spans are exported. ${messageOf(error)}`));
    return this.#tracer;
  }

  async close(): Promise<void> {
    await (await this.#tracer)?.close();
  }
}
