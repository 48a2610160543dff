import { describe, expect, test } from "vitest";
import { connect } from "../support/mcp.js";
import { makeFolder } from "../support/repository.js";
import { withTasks } from "../support/tasks.js";
import { openRepository } from "../support/workspace.js";

const summaries = async (ok, settings = {}) =>
  (await ok("trace.list", { limit: 1000 }, settings)).traces
    .filter(({ tool }) => tool !== "trace.list")
    .map(({ tool, status, errorCode }) => `${tool} ${errorCode ?? status}`)
    .toReversed();

test("a call that is refused before its tool runs is traced with its task", async () => {
  const { start, cli, ok } = await withTasks();
  const { taskSession, call } = await start("Loop on bad input");
  expect((await cli("call", "fs.write", '{"pth":"x"}', "--task", taskSession)).code).toBe(1);
  expect(await call("no.such")).toMatchObject({ taskSession });
  await call("fs.read", '{"path":');
  await call("batch", { calls: [{ tool: "fs.raed" }, { tool: "batch", input: { calls: [{ tool: "git.log" }] } }] });
  expect(await summaries(ok, { taskSession })).toEqual([
    "task.start ok",
    "fs.write VALIDATION_ERROR",
    "no.such UNKNOWN_TOOL",
    "fs.read VALIDATION_ERROR",
    "batch ok",
    "fs.raed UNKNOWN_TOOL",
    "batch VALIDATION_ERROR",
  ]);
});

describe("a call that changes nothing itself", () => {
  const WAIT = { tool: "shell.run", input: { command: "tail -f README.md" } };
  const WRITE = { tool: "fs.write", input: { path: "a", content: "" } };

  test.each([
    ["a slow read", WAIT, ["shell.run STATE"]],
    ["a batch", { tool: "batch", input: { calls: [WRITE, WAIT] } }, ["batch STATE", "fs.write ok", "shell.run STATE"]],
  ])(
    "%s is traced while it runs, and as interrupted once its portal is killed",
    async (_name, { tool, input }, traces) => {
      const { root, ok } = await openRepository({ "README.md": "" });
      const { call, transport } = await connect(root);
      expect((await call(WAIT.tool, WAIT.input, { dryRun: true })).data.effect).toBe("read");
      const expected = (state) => ["shell.run ok", ...traces.map((trace) => trace.replace("STATE", state))];
      call(tool, input).catch(() => {});
      await expect.poll(() => summaries(ok)).toEqual(expected("running"));
      process.kill(transport.pid, "SIGKILL");
      await expect.poll(() => summaries(ok)).toEqual(expected("interrupted"));
    },
  );

  test("a batch is traced before its first call starts", async () => {
    const { ok } = await openRepository();
    const { results } = await ok("batch", { calls: [{ tool: "trace.list", input: { status: "running" } }] });
    expect(results[0].data.traces).toMatchObject([{ tool: "batch" }]);
  });

  test("a slow read has one trace once it has ended", async () => {
    const { ok, fails } = await openRepository({ "README.md": "" });
    await fails("TIMEOUT", WAIT.tool, WAIT.input, { timeout: 1 });
    expect(await summaries(ok)).toEqual(["shell.run TIMEOUT"]);
  });
});

test("a call that waits for the login shell is not stored before that shell's secrets are known", async () => {
  const home = makeFolder({
    ".bash_profile": "touch ~/begun; until [ -e ~/go ]; do sleep 0.05; done; export DEPLOY_TOKEN=plainvalue77xyz",
  });
  const { root, ok } = await openRepository();
  const env = { HOME: home.root, SHELL: "/bin/bash", XDG_CONFIG_HOME: home.root };
  const { call } = await connect(root, { env });
  const calling = call("shell.run", { command: "echo plainvalue77xyz" });
  await expect.poll(() => home.exists("begun")).toBe(true);
  // By the end of another slow call, the first has taken long enough to count as slow too.
  const slow = await connect(root);
  await slow.call("shell.run", { command: "tail -f /dev/null" }, { timeout: 1 });
  const stored = async () => JSON.stringify((await ok("trace.list", { tool: "shell.run" })).traces);
  expect(await stored()).not.toContain("plainvalue");
  home.write("go", "");
  await calling;
  await expect.poll(stored).toContain("echo [masked");
});
