import { type ExportResult, ExportResultCode } from "@opentelemetry/core";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import type { ReadableSpan, SpanExporter } from "@opentelemetry/sdk-trace-base";
import { messageOf } from "../../base/errors.js";
import { within } from "../../base/waiting.js";
import type { Collector, Warn } from "./collector.js";
import { Delivery } from "./delivery.js";

/** Hosts give an MCP server about two seconds to exit. */
const FLUSH_TIMEOUT_MS = 1500;

const ENCODINGS = {
  "http/protobuf": { type: "application/x-protobuf", serializer: ProtobufTraceSerializer },
  "http/json": { type: "application/json", serializer: JsonTraceSerializer },
};

/** Encodes and sends batches of spans. It warns of the first lost batch, and not again until one has got through. */
export class Exporter implements SpanExporter {
  readonly #delivery: Delivery;
  readonly #sending = new Set<Promise<void>>();
  #isFailing = false;

  constructor(
    private readonly collector: Collector,
    private readonly warn: Warn,
  ) {
    this.#delivery = new Delivery(collector, { "content-type": ENCODINGS[collector.protocol].type });
  }

  /** Resolves to what went wrong, if anything did. */
  async #send(spans: ReadableSpan[]): Promise<string | undefined> {
    const { serializer } = ENCODINGS[this.collector.protocol];
    const outcome = await this.#delivery.send(serializer.serializeRequest(spans) ?? new Uint8Array());
    if ("problem" in outcome) return outcome.problem;
    try {
      const rejected = Number(serializer.deserializeResponse(outcome.reply).partialSuccess?.rejectedSpans);
      return rejected > 0 ? `it rejected ${rejected} of ${spans.length}` : undefined;
    } catch {
      // The reply cannot be parsed, but its 2xx status says that the spans were accepted.
      return undefined;
    }
  }

  export(spans: ReadableSpan[], done: (result: ExportResult) => void): void {
    const sending = this.#send(spans)
      .catch(messageOf)
      .then((problem) => {
        if (problem && !this.#isFailing)
          this.warn(
            `Spans for ${this.collector.url.origin} were lost (${problem}). Check that collector, and the OTEL_EXPORTER_OTLP_* variables.`,
          );
        this.#isFailing = problem !== undefined;
        this.#sending.delete(sending);
        done({ code: problem ? ExportResultCode.FAILED : ExportResultCode.SUCCESS });
      });
    this.#sending.add(sending);
  }

  /** Waits briefly for `flush` and for the batches that are already being sent, then drops the rest. */
  async finish(flush: () => Promise<void>): Promise<void> {
    this.#delivery.stopRetrying();
    const sent = flush()
      .catch(() => {})
      .then(() => Promise.all(this.#sending));
    await within(sent, FLUSH_TIMEOUT_MS);
    this.#delivery.stop();
    await sent;
  }

  shutdown(): Promise<void> {
    // The SDK does not call `shutdown` after a failed batch, so the clean-up is in `finish`.
    return Promise.resolve();
  }
}
