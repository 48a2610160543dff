import { rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { makeFolder } from "../support/repository.js";
import { commitIn, withTasks } from "../support/tasks.js";
import { open, openRepository } from "../support/workspace.js";

test("steering shows settings that were changed right after a call", async () => {
  const { workspace, write, ok } = await openRepository({ "a.txt": "" });
  for (let round = 0; round < 20; round++) {
    await ok("fs.read", { path: "a.txt" });
    write("ai-workspace.toml", `[verify]\ncommands = ["echo ${"x".repeat(round)}."]\n`);
    expect(await workspace.getSteering()).toContain(`echo ${"x".repeat(round)}.`);
  }
});

test("steering has the rules, the team's own, the repository's state and every core signature", async () => {
  const { workspace, write, ok } = await openRepository({
    ".toolcrib/steering.md": "\uFEFFUse pnpm.\r\nNever push to main.\r\n",
  });
  write("draft.txt", "");
  const steering = await workspace.getSteering();
  for (const part of [
    "## Rules",
    "\nUse pnpm.\nNever push to main.\n",
    "Branch: main",
    "draft.txt",
    "First",
    "## Checks\nNone are configured",
    (await ok("tools.list", { core: true })).text,
  ]) {
    expect(steering).toContain(part);
  }
});

test("past its budget, steering says which call returns the rest", async () => {
  const rules = Array.from({ length: 2000 }, (_, index) => `Règle ${index + 1}`);
  const { workspace, ok } = await openRepository({ ".toolcrib/steering.md": rules.join("\n") });
  const steering = await workspace.getSteering();
  expect(Buffer.byteLength(steering)).toBeLessThanOrEqual(8000);
  expect(steering).toContain((await ok("tools.list", { core: true })).text);
  const [, lastShown, input] = /Règle (\d+)\nRead the rest now: fs.read (\{.*\})/.exec(steering);
  expect((await ok("fs.read", input)).text).toMatch(new RegExp(`^\\d+\tRègle ${Number(lastShown) + 1}\n`));
});

test("in a worktree, the rules still come from the main checkout", async () => {
  const { git, path, write } = await openRepository({ ".toolcrib/steering.md": "The real rule." });
  git("worktree", "add", "--quiet", "-b", "side", path("side"));
  write("side/.toolcrib/steering.md", "A rewritten rule.");
  expect(await (await open(path("side"))).workspace.getSteering()).toMatch(/The real rule.*Branch: side/s);
});

test("rules that link out of the repository are not shown", async () => {
  const { workspace, path } = await openRepository({ ".toolcrib/keep": "" });
  symlinkSync(makeFolder({ key: "private words" }).path("key"), path(".toolcrib/steering.md"));
  const steering = await workspace.getSteering();
  expect(steering).toContain("outside the repository");
  expect(steering).not.toContain("private words");
});

test("settings apply without a restart, a person's own win, and a fault is shown with its line", async () => {
  const { workspace, write, call } = await openRepository({
    "ai-workspace.toml": "[other]\nx = 1\n[limits]\nresult_bytes = 50000\n",
  });
  const cut = async () => "truncated" in (await call("shell.run", { command: "seq 6000" }));
  expect(await cut()).toBe(false);
  write("ai-workspace.local.toml", "\uFEFF[Limits]\r\nResult-Bytes = 5000\r\nsteering_bytes = 'lots'\r\n");
  expect(await cut()).toBe(true);
  expect(await workspace.getSteering()).toContain("ai-workspace.local.toml:3: steering_bytes must be a number");
});

test("in a task, it names the tool that ends a merge, and the one that brings a lost worktree back", async () => {
  const repository = await withTasks();
  const { taskSession, path, deliver, fails } = await repository.start("A");
  await deliver("README.md", "the task's\n");
  commitIn(repository, "README.md", "main's\n");
  await fails("CONFLICT", "task.sync");
  const steering = () => repository.workspace.getSteering({ taskSession });
  expect(await steering()).toContain("A merge is in progress. Resolve its conflicts, then task.sync");
  rmSync(path, { recursive: true });
  expect(await steering()).toContain("task.resume brings it back");
});

test.skipIf(process.platform !== "linux").each([
  ["", "package registries"],
  ["network = false", "no network"],
  ['mode = "off"', undefined],
  ["network = true", undefined],
])("with [sandbox] %j, a task is told what its sandbox reaches, unless that is everything", async (setting, way) => {
  const { start, workspace } = await withTasks(`[sandbox]\n${setting}\n`);
  const { taskSession } = await start("A");
  expect(/in a sandbox, with ([^.]*)/.exec(await workspace.getSteering({ taskSession }))?.[1]).toBe(way);
});
