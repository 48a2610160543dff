import { oneLineOf, quoted } from "../../../base/terminal-text.js";
import type { InputOf } from "../../../tools/types.js";
import { localTime, print, printJson, printTable } from "../output.js";
import { callTool } from "../session.js";

export type TraceFlags = InputOf<"trace.list"> & { json?: boolean };

/** Prints a trace as JSON. For a person, the output follows as plain lines, with a command to read each artifact. */
async function showTrace(cwd: string, id: string, onlyJson: boolean): Promise<void> {
  const trace = await callTool(cwd, "trace.get", { id });
  if (onlyJson) return printJson(trace);
  const { text, artifacts = [], ...facts } = trace;
  printJson(facts);
  if (text) print(`\nThe end of its output:\n${quoted(text)}`);
  for (const artifact of artifacts)
    print(`\n${oneLineOf(artifact.name)}: toolcrib call artifact.read '{"id":"${artifact.id}"}'`);
}

export async function traces(cwd: string, id: string | undefined, { json, ...filter }: TraceFlags): Promise<void> {
  if (id) return showTrace(cwd, id, json || !process.stdout.isTTY);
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
