import { beforeAll, expect, test } from "vitest";
import { call, drive, steer } from "../support/hosts.js";
import { installGlobally, pack } from "../support/install.js";
import { withTasks } from "../support/tasks.js";

let installed: { bin: string; path: string };
beforeAll(async () => {
  installed = await installGlobally(await pack());
});
const environment = () => ({ PATH: installed.path, XDG_STATE_HOME: process.env.XDG_STATE_HOME });

test.each(["claude", "codex"])("%s gets the result of a check that outlasts 50 seconds", async (host) => {
  const { root, cli } = await withTasks('[verify]\ncommands = ["sleep 65"]\n');
  await cli("init", "--host", host);
  const { results } = await drive(host, root, {
    env: environment(),
    timeout: 200,
    steps: [call("verify"), call("call.wait", { traceId: "{{[0-9a-f]{32}}}" })],
  });
  expect(results).toEqual([expect.stringContaining('"running"'), expect.stringContaining('"passed":true')]);
});

test.each(
  ["claude", "codex", "gemini", "copilot", "opencode"].flatMap((host) => [
    [host, "committed"],
    [host, "not committed"],
  ]),
)("toolcrib start runs %s in its task, with wiring that is %s", async (host, wiring) => {
  // Below the project, since that is the folder which the harness has each host trust.
  const settings = '[tasks]\nroot = "worktrees"\nenv = { PORT = "{port}" }\n';
  const { root, cli, git, ok } = await withTasks(settings, { ".gitignore": "worktrees\n" });
  await cli("init", "--host", host);
  if (wiring === "committed") {
    git("add", "--all");
    git("commit", "--quiet", "--message=Wire agents");
  }
  const { context, results } = await drive(host, root, {
    env: environment(),
    through: [installed.bin, "start", "Round the totals", "--"],
    steps: [steer, call("fs.write", { path: "note", content: "" })],
  });
  const [task] = (await ok("task.list")).tasks;
  expect(results[0]).toContain(`Its ports: ${task.ports[0]}.`);
  expect(git("-C", task.path, "status", "--short")).toBe("?? note");
  expect(JSON.stringify(context)).toContain(`You are in the task ${task.taskSession}`);
});
