import { ToolError } from "../../base/errors.js";
import { clip } from "../../base/text.js";
import type { Store, Trace, TraceDetail } from "../../store/records.js";

export async function findTrace(id: string, store: Store): Promise<TraceDetail> {
  const trace = await store.traces.get(id);
  if (trace) return trace;
  throw new ToolError("NOT_FOUND", `No one trace has the id "${clip(id, 100)}".`, { next: "See trace.list." });
}

export function summarize({ id, tool, caller, status, errorCode, startedAt, durationMs, task, parent }: Trace) {
  return {
    id,
    tool,
    caller,
    status,
    ...(errorCode && { errorCode }),
    startedAt: new Date(startedAt).toISOString(),
    durationMs,
    ...(parent && { parent }),
    ...(task && { taskSession: task }),
  };
}
