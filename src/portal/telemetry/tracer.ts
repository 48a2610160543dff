import {
  type Attributes,
  type Context,
  defaultTextMapGetter,
  defaultTextMapSetter,
  ROOT_CONTEXT,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor, RandomIdGenerator } from "@opentelemetry/sdk-trace-base";
import { packageVersion } from "../../base/package.js";
import type { TraceContext } from "../../base/trace-context.js";
import { collectorOf, type Warn } from "./collector.js";
import { Exporter } from "./exporter.js";
import type { CallEnd, CallSpan, Tracer } from "./span.js";

/** The operation name from OpenTelemetry's GenAI conventions. Not MCP's `tools/call`: not all calls come over MCP. */
const OPERATION = "execute_tool";
const w3c = new W3CTraceContextPropagator();

function attributesOf(call: CallEnd): Attributes {
  return {
    "gen_ai.tool.name": call.tool,
    "error.type": call.errorCode,
    "toolcrib.status": call.status,
    "toolcrib.effect": call.effect ?? undefined,
    "toolcrib.task": call.task ?? undefined,
    "toolcrib.caller": call.caller,
    "toolcrib.approval_id": call.approvalId,
    "toolcrib.dry_run": call.dryRun || undefined,
  };
}

/** Parses the caller's trace context. If it is malformed, the span gets no parent. */
function contextOf({ traceparent, tracestate }: TraceContext = {}): Context {
  const texts = Object.entries({ traceparent, tracestate }).filter(([, value]) => typeof value === "string");
  return w3c.extract(ROOT_CONTEXT, Object.fromEntries(texts), defaultTextMapGetter);
}

/** The tracer registers no globals and ignores the active context, because a library user may run their own SDK. */
export function createTracer(env: NodeJS.ProcessEnv, warn: Warn): Tracer {
  const exporter = new Exporter(collectorOf(env, warn), warn);
  const ids = new RandomIdGenerator();
  // A root span must have the call's trace id. The SDK takes that only from its id generator, during `startSpan`.
  let nextTraceId = "";
  // The SDK reads the OTEL_* variables for the resource, the sampler and batching by itself.
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ "service.name": "toolcrib", "service.version": packageVersion() }))
      .merge(detectResources({ detectors: [envDetector] })),
    idGenerator: { generateTraceId: () => nextTraceId, generateSpanId: () => ids.generateSpanId() },
    spanProcessors: [new BatchSpanProcessor(exporter)],
  });
  const tracer = provider.getTracer("toolcrib", packageVersion());
  const contexts = new WeakMap<CallSpan, Context>();

  return {
    start({ traceId, startedAt, trace: given, outerSpan }) {
      nextTraceId = traceId;
      const attributes = { "gen_ai.operation.name": OPERATION, "toolcrib.trace_id": traceId };
      const parent = (outerSpan && contexts.get(outerSpan)) ?? contextOf(given);
      const span = tracer.startSpan(OPERATION, { startTime: startedAt, attributes }, parent);
      const context = trace.setSpan(ROOT_CONTEXT, span);
      const own: CallSpan = {
        context() {
          const carrier: TraceContext = {};
          w3c.inject(context, carrier, defaultTextMapSetter);
          return carrier.tracestate ? carrier : { traceparent: carrier.traceparent };
        },
        end(call) {
          // Backends index span names, so add the tool's name only if the request was valid: a caller can send any
          // text.
          if (call.effect) span.updateName(`${OPERATION} ${call.tool}`);
          // Leave the error message out, because it may quote the input.
          if (call.errorCode) span.setStatus({ code: SpanStatusCode.ERROR });
          span.setAttributes(attributesOf(call)).end(startedAt + call.durationMs);
        },
      };
      contexts.set(own, context);
      return own;
    },
    close: () => exporter.finish(() => provider.shutdown()),
  };
}
