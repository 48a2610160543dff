import type { InputOf } from "../../../tools/types.js";
import { printJson, printTable } from "../output.js";
import { ask } from "../session.js";

export type TraceFlags = InputOf<"trace.list"> & { json?: boolean };

/** Local time, in the order that sorts. */
const when = (iso: string) => new Date(iso).toLocaleString("sv");

export async function traces(cwd: string, id: string | undefined, { json, ...filter }: TraceFlags): Promise<void> {
  if (id) {
    printJson(await ask(cwd, "trace.get", { id }));
    return;
  }
  const listed = await ask(cwd, "trace.list", filter);
  const rows = listed.traces.map((trace) => [
    trace.id.slice(0, 12),
    when(trace.startedAt),
    trace.tool,
    trace.errorCode ?? trace.status,
    trace.durationMs === null ? "" : `${trace.durationMs} ms`,
    trace.input,
  ]);
  if (json) printJson(listed);
  else printTable(["ID", "STARTED", "TOOL", "STATUS", "TOOK", "INPUT"], rows, "No calls are recorded that fit.");
}
