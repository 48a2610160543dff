import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { commitIn, withTasks } from "../support/tasks.js";

async function withTask(files = {}) {
  const repository = await withTasks("", { shared: "old", ...files });
  const task = await repository.start("A");
  const path = (file) => join(task.path, file);
  const inTask = (...args) => repository.git("-C", task.path, ...args);
  function write(file, content) {
    mkdirSync(dirname(path(file)), { recursive: true });
    writeFileSync(path(file), content);
  }
  async function untrack(file) {
    inTask("rm", "--cached", file);
    await task.deliver(".gitignore", file);
    write(file, "precious");
  }
  return { repository, task, inTask, path, write, untrack, read: (file) => readFileSync(path(file), "utf8") };
}

test.each(["the task", "the base"])("a rebase spares an ignored file that %s had committed", async (who) => {
  const { repository, task, inTask, untrack, read } = await withTask(who === "the base" && { "local.cfg": "first" });
  if (who === "the task") await task.deliver("local.cfg", "first");
  await untrack("local.cfg");
  commitIn(repository, "shared", "theirs");

  const { message, next } = await task.fails("CONFLICT", "task.sync", { rebase: true });
  expect(message).toContain("local.cfg");
  expect(next).toContain('{"rebase":false}');
  expect(inTask("status")).not.toContain("rebas");
  await task.ok("task.sync", { rebase: false });
  expect([read("local.cfg"), read("shared")]).toEqual(["precious", "theirs"]);
});

test.each([
  [false, "local", "local"],
  [true, "local", "local"],
  [false, "local/inside", "local"],
  [true, "local/inside", "local"],
  [false, "local", "local/inside"],
  [true, "local", "local/inside"],
])("a sync with rebase %s spares the ignored %s where the base adds %s", async (rebase, file, added) => {
  const { repository, task, path, write, read } = await withTask();
  await task.deliver(".gitignore", "local*");
  write(file, "precious");
  commitIn(repository, added, "theirs");

  expect((await task.fails("CONFLICT", "task.sync", { rebase })).message).toContain(`here: ${file}.`);
  expect(read(file)).toBe("precious");
  renameSync(path("local"), path("local.mine"));
  await task.ok("task.sync", { rebase });
  expect(read(added)).toBe("theirs");
});

test("a rebase that a person began is not continued over an ignored file", async () => {
  const { repository, task, inTask, write, untrack, read } = await withTask();
  await task.deliver("shared", "mine");
  await task.deliver("local.cfg", "first");
  await untrack("local.cfg");
  commitIn(repository, "shared", "theirs");
  expect(() => inTask("rebase", "main")).toThrow();
  write("shared", "both");

  expect((await task.fails("CONFLICT", "task.sync")).message).toContain("local.cfg");
  await task.ok("task.sync", { abort: true });
  expect(read("local.cfg")).toBe("precious");
});

test.each([
  ["task.sync", undefined],
  ["git.commit", { message: "Resolve" }],
  ["git.commit of paths", { message: "Resolve", paths: ["."] }],
])("in a stopped rebase, %s stages new files, but none that a later commit ignores", async (_how, commit) => {
  const { repository, task, inTask, write, read } = await withTask();
  await task.deliver("shared", "mine");
  write("app/.gitignore", "cache/");
  await task.deliver(".gitignore", "*.cfg");
  const ignored = ["local.cfg", ":odd.cfg", "app/cache/deep/file"];
  for (const file of ignored) write(file, "precious");
  commitIn(repository, "shared", "theirs");
  await task.fails("CONFLICT", "task.sync", { rebase: true });

  for (const file of ["shared", "app/helper"]) write(file, "both");
  if (commit) await task.ok("git.commit", commit);
  expect(await task.ok("task.sync")).toEqual({ completed: "rebase" });
  expect(inTask("ls-files")).not.toMatch(/cfg|cache/);
  expect([inTask("show", "HEAD:app/helper"), inTask("status", "--porcelain")]).toEqual(["both", ""]);
  expect(ignored.map(read)).toEqual(ignored.map(() => "precious"));
});

test("a rebase goes on where a conflict is settled by untracking the file", async () => {
  const { repository, task, inTask, read } = await withTask();
  await task.deliver("shared", "mine");
  await task.deliver("other");
  repository.git("rm", "shared");
  commitIn(repository, ".gitignore", "shared");
  await task.fails("CONFLICT", "task.sync", { rebase: true });
  inTask("rm", "--cached", "shared");
  expect([await task.ok("task.sync"), read("shared")]).toEqual([{ completed: "rebase" }, "mine"]);
});

test("a file in commits that the parent has squashed away does not hold up its child's rebase", async () => {
  const { repository, task, inTask, untrack } = await withTask();
  await task.deliver("local.cfg", "first");
  await untrack("local.cfg");
  const child = await repository.start("B", { base: task.branch });
  await child.deliver("other");
  writeFileSync(join(child.path, "local.cfg"), "precious");
  inTask("reset", "--soft", "main");
  inTask("commit", "--message", "Squashed");
  expect((await child.ok("task.sync", { rebase: true })).by).toBe("rebase");
  expect(readFileSync(join(child.path, "local.cfg"), "utf8")).toBe("precious");
});

test("undoing a rebase spares an ignored file that both sides have taken out of git", async () => {
  const files = { ".gitattributes": "shared merge=own\n", "local.cfg": "first" };
  const { repository, task, untrack, read } = await withTask(files);
  await task.deliver("shared", "mine");
  await untrack("local.cfg");
  repository.git("rm", "local.cfg");
  commitIn(repository, "shared", "theirs");
  repository.git("config", "merge.own.name", "A driver without a command");

  expect((await task.fails("COMMAND_FAILED", "task.sync", { rebase: true })).message).toContain("undone");
  expect(read("local.cfg")).toBe("precious");
});
