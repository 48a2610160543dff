import { messageOf } from "../../base/errors.js";
import type { Tracer } from "./span.js";

const warn = (message: string) => process.emitWarning(`[telemetry] ${message}`);

/** Holds a portal's tracer. The OpenTelemetry SDK is loaded on the first call, not at start-up. */
export class Telemetry {
  #tracer: Promise<Tracer | undefined> | undefined;

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  /** If the variables are invalid, warns once and resolves to undefined. Calls then run without spans. */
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
