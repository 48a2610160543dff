import { rmSync } from "node:fs";
import { join } from "node:path";
import { BIN, makeRepository, measureInTurns, report, timeNode } from "./measure.mjs";

const UNCACHED = "the same, first run after an edit";

const entry = (id, command) => `${id}:
  command: ${command}
  name: Tool ${id}
  description: Does one job well, and says so in a sentence of ordinary length.
  when_to_use: |
    - The first job that it is for
    - The second job that it is for
  instructions: Pass --quiet, and never wait for a prompt.
`;

export default async function hook() {
  const bare = makeRepository();
  const files = {
    "agent-tools.yaml": Array.from({ length: 10 }, (_, index) =>
      entry(`tool${index}`, index % 2 ? "git" : `absent${index}`),
    ).join("\n"),
    "ai-workspace.toml": "[tools]\nshow_unavailable = true\n",
  };
  const configured = makeRepository(files);
  const cards = Array.from({ length: 20 }, (_, index) => ({
    id: `tsk_${index}`,
    path: `/w/${index}`,
    title: `Task ${index}`,
    note: "n".repeat(600),
  }));
  const busy = makeRepository({ ...files, ".git/toolcrib/tasks.json": JSON.stringify(cards) });
  const timeHook = async (root, expected) => {
    const { ms, stdout } = await timeNode([BIN, "hook", "claude"], root);
    if (!stdout.includes(expected)) throw new Error(`The hook printed ${stdout}`);
    return ms;
  };
  const times = await measureInTurns(
    {
      node: async () => (await timeNode(["-e", "0"], bare)).ms,
      "hook, no config files": () => timeHook(bare, "get_steering"),
      "hook, 10 CLIs and settings": () => timeHook(configured, "Tool tool8"),
      "hook, the same and 20 open tasks": () => timeHook(busy, "Task 19"),
      [UNCACHED]: () => {
        rmSync(join(configured, ".git/toolcrib"), { recursive: true, force: true });
        return timeHook(configured, "Tool tool8");
      },
    },
    61,
  );
  for (const [name, ms] of Object.entries(times).slice(1)) {
    report(name, ms / times.node, "x node -e 0", {
      atMost: name === UNCACHED ? undefined : 1.6,
      detail: `${ms.toFixed(1)} ms, ${times.node.toFixed(1)} ms`,
    });
  }
}
