import { runInNewContext } from "node:vm";
import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { isListening } from "../../base/network/loopback.js";
import { clip } from "../../base/text.js";
import { poll } from "../../base/waiting.js";
import { servedPortsIn } from "../../policy/sandbox/records.js";
import { readLog } from "../../tasks/processes/log.js";
import { type BackgroundProcess, portsOfProcess, presentProcess } from "../../tasks/processes/processes.js";
import { portsOf as portsHeldBy, processesOf } from "../../tasks/worktree/workplace.js";
import { defineTool } from "../define.js";
import { afterInput, endedEarly, nameInput, withLastOutput } from "./named.js";

const MATCH_TIMEOUT_MS = 1000;
/** If another program holds the port, wait this long before reporting it. The process will probably fail by then. */
const FOREIGN_PORT_GRACE_MS = 2000;

/**
 * Finds the first line that contains `pattern` as text, or else matches it as a regular expression. The regular
 * expression runs in a VM only to give it a time limit.
 */
function lineWith(pattern: string, text: string): string | undefined {
  const lines = text.split("\n");
  const literal = lines.find((line) => line.includes(pattern));
  try {
    const search = "const wanted = new RegExp(pattern); lines.find((line) => wanted.test(line))";
    return literal ?? (text ? runInNewContext(search, { pattern, lines }, { timeout: MATCH_TIMEOUT_MS }) : undefined);
  } catch (error) {
    if (String(error).startsWith("SyntaxError")) return undefined;
    throw new ToolError("VALIDATION_ERROR", "That pattern takes too long to match.", {
      next: "Use plain words of the line.",
    });
  }
}

/** Returns a check for whether a process has logged a line with `pattern`. Each check reads only the new output. */
function watchLog(pattern: string, after: number | undefined) {
  let cursor = after;
  let partial = "";
  let found: { line: string; cursor: number } | undefined;
  return ({ folder }: BackgroundProcess) => {
    if (found) return found;
    const { text, end } = readLog(folder, cursor);
    const line = text ? lineWith(pattern, partial + text) : undefined;
    cursor = end;
    partial = (partial + text).slice(-4000).split("\n").at(-1) ?? "";
    found = line === undefined ? undefined : { line: clip(line, 1000), cursor: end };
    return found;
  };
}

/**
 * Returns a check for whether a process is listening on the port `wanted`. Without `wanted`, any port of the process
 * will do. If the system cannot list those, the check tries the task's ports, `held`.
 */
function watchPort(wanted: number | undefined, held: number[]) {
  let foreignSince: number | undefined;
  return async (found: BackgroundProcess) => {
    // If its port is taken on this machine, a sandboxed server is reached at another.
    const moved = servedPortsIn(found.folder).find(([, inside]) => inside === wanted)?.[0];
    for (const port of wanted ? [moved ?? wanted] : (portsOfProcess(found) ?? held)) {
      if (!(await isListening(port))) continue;
      if (portsOfProcess(found)?.includes(port) !== false) return { port };
      foreignSince ??= Date.now();
      if (Date.now() - foreignSince > FOREIGN_PORT_GRACE_MS)
        return {
          port,
          warnings: [
            `Another program has port ${port}. That is right for a container; otherwise the answers are not this process's.`,
          ],
        };
    }
    return undefined;
  };
}

export default defineTool({
  name: "process.wait",
  description: "Wait until a background process listens on a port, or prints a line.",
  effect: "read",
  traits: { checkout: "state", runsPrograms: false },
  input: z.strictObject({
    name: nameInput,
    port: z.int().min(1).max(65_535).optional(),
    pattern: z.string().min(1).max(1000).optional().describe("Text or a regular expression, within one line."),
    after: afterInput,
  }),
  example: { name: "web", pattern: "ready in" },
  notes:
    "With neither, it waits for any port. If the process ends first, the error has its output. For longer than 120 s, raise timeout, beside input.",
  keywords: "dev server up ready started booted healthy",
  async run({ name, port, pattern, after }, { taskServices, workplace, signal }) {
    const processes = processesOf(taskServices, workplace);
    const logged = pattern ? watchLog(pattern, after) : () => ({});
    const listening = port || !pattern ? watchPort(port, await portsHeldBy(taskServices, workplace)) : undefined;
    const check = async () => {
      const found = processes.get(name);
      const line = logged(found);
      const open = listening ? found.state === "running" && (await listening(found)) : {};
      if (line && open) return { ...presentProcess(found), ready: true, ...line, ...open };
      if (found.state !== "running") throw endedEarly(found, "before it was ready");
      return undefined;
    };
    return poll(check, signal).catch((error: unknown) => {
      const found = signal.aborted && processes.find(name);
      throw found
        ? new ToolError("TIMEOUT", `${name} is not ready.`, { next: "Read its output.", data: withLastOutput(found) })
        : error;
    });
  },
});
