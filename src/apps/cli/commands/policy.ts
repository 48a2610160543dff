import { oneLineOf } from "../../../base/terminal-text.js";
import { print, printJson, table } from "../output.js";
import { withPortal } from "../session.js";

export async function explain(
  cwd: string,
  tool: string,
  input: string | undefined,
  { task, json }: { task?: string; json?: boolean },
): Promise<void> {
  const explanation = await withPortal(cwd, (portal) => portal.explain({ tool, input, taskSession: task }));
  const { decision, effect, sandboxed, rulings, unavailable } = explanation;
  if (json) printJson(explanation);
  else {
    print(`${decision}: ${explanation.tool} has the effect ${effect}${sandboxed ? ", and runs in the sandbox" : ""}.`);
    print(table(rulings.map((ruling) => ["", ruling.decision, oneLineOf(`${ruling.subject}: ${ruling.because}`)])));
    if (unavailable) print(`Here it is unavailable, so a call would fail first: ${oneLineOf(unavailable)}.`);
  }
}
