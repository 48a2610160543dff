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

/** The GenAI conventions' name for this. Not MCP's `tools/call`: calls come by other ways too. */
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

/** What is malformed gives no parent. */
function contextOf({ traceparent, tracestate }: TraceContext = {}): Context {
  const texts = Object.entries({ traceparent, tracestate }).filter(([, value]) => typeof value === "string");
  return w3c.extract(ROOT_CONTEXT, Object.fromEntries(texts), defaultTextMapGetter);
}

/** It registers nothing and ignores the active context, since a library user may have an SDK of their own. */
export function createTracer(env: NodeJS.ProcessEnv, warn: Warn): Tracer {
  const exporter = new Exporter(collectorOf(env, warn), warn);
  const ids = new RandomIdGenerator();
  // The SDK takes a root's trace id only from its generator, which it asks within `startSpan`.
  let nextTraceId = "";
  // The SDK itself reads the variables of the resource, the sampler and the batches.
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
          // Backends index names, so one that a caller made up stays out.
          if (call.effect) span.updateName(`${OPERATION} ${call.tool}`);
          // Without the message, which may quote the input.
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
