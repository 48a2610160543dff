import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import {
  BIN,
  CLEAN_ENV,
  makeCommittedRepository,
  measureInTurns,
  report,
  sourceFiles,
  timeNode,
  timeProgram,
} from "./measure.mjs";

const SETTINGS = '[[policy.rules]]\ntool = "shell.run"\ncommand = "npm publish"\ndecision = "deny"\n';

/** Sets up openmoat, another policy behind the same hooks, if it is on PATH. `cargo install openmoat` builds it. */
const hasOpenmoat = (cwd) =>
  spawnSync("openmoat", ["init", "--hosts", "claude-code", "--yes"], { cwd, env: CLEAN_ENV }).status === 0;

export default async function toolHooks() {
  const { root } = makeCommittedRepository({ ...sourceFiles(1000), "ai-workspace.toml": SETTINGS });
  const toolcrib = (...args) => execFileSync(process.execPath, [BIN, ...args], { cwd: root, env: CLEAN_ENV });
  toolcrib("init", "--host", "claude");
  toolcrib("trust");
  const file = join(root, "src/d0/f0.ts");
  let calls = 0;
  const inputOf = (hook_event_name, tool_name, tool_input) =>
    JSON.stringify({
      hook_event_name,
      session_id: "bench",
      cwd: root,
      tool_use_id: `call-${calls}`,
      tool_name,
      tool_input,
    });

  /** Runs both hooks of a call, and returns the time of `timed`. */
  const call =
    (tool, input, { timed = "PreToolUse", work = () => {} } = {}) =>
    async () => {
      calls++;
      const times = {};
      for (const event of ["PreToolUse", "PostToolUse"]) {
        const { ms, stdout } = await timeNode([BIN, "hook", "claude", event], root, inputOf(event, tool, input));
        if (stdout) throw new Error(`The hook printed ${stdout}`);
        if (event === "PreToolUse") work();
        times[event] = ms;
      }
      return times[timed];
    };
  const edit = { file_path: file, old_string: "n = 0", new_string: "n = 1" };
  const work = () => appendFileSync(file, "// More.\n");
  const command = { command: "git status --short | head" };
  const rows = {
    "before a read": [call("Read", { file_path: file }), 2],
    "before a command that only reads": [call("Bash", command), 2],
    "before an edit, with its checkpoint": [call("Edit", edit, { work }), 2.5],
    "before a command, with a scan of 1,000 files": [call("Bash", { command: "node build.js" }, { work })],
    "after an edit": [call("Edit", edit, { timed: "PostToolUse", work }), 1.6],
  };
  const PEER = "openmoat, before the command that only reads";
  if (hasOpenmoat(root))
    rows[PEER] = [
      async () =>
        (
          await timeProgram(
            "openmoat",
            ["guard", "--host", "claude-code"],
            root,
            inputOf("PreToolUse", "Bash", command),
          )
        ).ms,
    ];
  const times = await measureInTurns(
    {
      node: async () => (await timeNode(["-e", "0"], root)).ms,
      ...Object.fromEntries(Object.entries(rows).map(([name, [measure]]) => [name, measure])),
    },
    31,
  );
  const [newest] = JSON.parse(toolcrib("traces", "--json")).traces;
  if (newest?.caller !== "host:claude" || newest.status !== "ok") throw new Error("The hooks traced no call.");
  for (const [name, [, atMost]] of Object.entries(rows))
    report(name, times[name] / times.node, "x node -e 0", {
      atMost,
      detail: `${times[name].toFixed(1)} ms, ${times.node.toFixed(1)} ms`,
    });
  if (!rows[PEER]) report(PEER, Number.NaN, "");
}
