import { chmodSync, existsSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { isRunning } from "../support/command.js";
import { openRepository } from "../support/workspace.js";

test("stdout, stderr and the exit code come back apart", async () => {
  const { call, path } = await openRepository({ "sub/a": "" });
  expect(await call("shell.run", { command: "pwd; echo warned >&2", cwd: "sub" })).toMatchObject({
    status: "ok",
    data: { text: `${path("sub")}\n`, exitCode: 0 },
    stderr: "warned\n",
  });
  expect(await call("shell.run", { command: "echo out; exit 7" })).toMatchObject({
    error: { code: "COMMAND_FAILED" },
    data: { text: "out\n", exitCode: 7 },
  });
  expect((await call("shell.run", { command: "kill -9 $$" })).data.exitCode).toBe(137);
});

test("a command, a check and a git hook can write to /dev/stdout and /dev/stderr", async () => {
  const script = "echo a > /dev/stdout && echo b | tee /dev/stderr > /dev/null";
  vi.stubEnv("TOOLCRIB_TRUST", "1");
  const { call, write, path } = await openRepository({ "ai-workspace.toml": `[verify]\ncommands = ["${script}"]\n` });
  expect(await call("shell.run", { command: script })).toMatchObject({ data: { text: "a\n" }, stderr: "b\n" });
  expect(await call("verify")).toMatchObject({ status: "ok" });
  write(".git/hooks/pre-commit", `#!/bin/sh\n${script} && touch .git/ran\n`);
  chmodSync(path(".git/hooks/pre-commit"), 0o755);
  write("a", "");
  expect(await call("git.commit", { message: "Add a", all: true })).toMatchObject({ status: "ok" });
  expect(existsSync(path(".git/ran"))).toBe(true);
});

test("a background job does not hold the reply back, and ends with the command", async () => {
  const { ok, read } = await openRepository();
  expect((await ok("shell.run", { command: "sleep 600 & echo $! > pid; echo done" })).text).toBe("done\n");
  await expect.poll(() => isRunning(read("pid"))).toBe(false);
});

test("a timeout ends a group that ignores SIGTERM", async () => {
  const { fails, read } = await openRepository();
  await fails("TIMEOUT", "shell.run", { command: "trap '' TERM; sleep 600 & echo $! > pid; wait" }, { timeout: 4 });
  await expect.poll(() => isRunning(read("pid"))).toBe(false);
});

test("nothing waits for a person", async () => {
  const { call, git } = await openRepository();
  git("config", "core.editor", "sleep 600 #");
  const { data } = await call("shell.run", {
    command:
      "read line || echo no-stdin; (: </dev/tty) || echo no-terminal; git commit --allow-empty || echo no-editor",
  });
  expect(data.text).toBe("no-stdin\nno-terminal\nno-editor\n");
});

test("a command that cannot be started says why", async () => {
  const { fails } = await openRepository({ a: "" });
  await fails("TOO_LARGE", "shell.run", { command: `: ${"x".repeat(3_000_000)}` });
  await fails("VALIDATION_ERROR", "shell.run", { command: "echo \0" });
  await fails("VALIDATION_ERROR", "shell.run", { command: "true", cwd: "a" });
  await fails("NOT_FOUND", "shell.run", { command: "true", cwd: "nope" });
});
