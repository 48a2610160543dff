import type { InputOf } from "../../../tools/types.js";
import { localTime, printJson, printTable } from "../output.js";
import { callTool } from "../session.js";

export type TraceFlags = InputOf<"trace.list"> & { json?: boolean };

export async function traces(cwd: string, id: string | undefined, { json, ...filter }: TraceFlags): Promise<void> {
  if (id) {
    printJson(await callTool(cwd, "trace.get", { id }));
    return;
  }
  const listed = await callTool(cwd, "trace.list", filter);
  const rows = listed.traces.map((trace) => [
    trace.id.slice(0, 12),
    localTime(trace.startedAt),
    trace.tool,
    trace.caller,
    trace.errorCode ?? trace.status,
    trace.durationMs === null ? "" : `${trace.durationMs} ms`,
    trace.input,
  ]);
  if (json) printJson(listed);
  else
    printTable(["ID", "STARTED", "TOOL", "CALLER", "STATUS", "TOOK", "INPUT"], rows, "No calls are recorded that fit.");
}
