import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeTempFile } from "../../src/base/files/atomic.js";
import { toolcrib } from "../support/command.js";
import { withStream, withTasks } from "../support/tasks.js";

test("what a killed write leaves is not shown, committed or merged, and does not hold up the task", async () => {
  const { start, git } = await withStream('[verify]\ncommands = ["true"]\n', { "src/a": "" });
  const task = await start("A");
  for (const folder of [".", "src"]) writeTempFile(join(task.path, folder), "half");
  expect(await task.ok("git.status")).toMatchObject({ clean: true });

  await task.ok("fs.write", { path: "src/b", content: "b" });
  for (const tool of ["git.diff", "task.current"])
    expect(JSON.stringify(await task.ok(tool))).toMatch(/^(?!.*\.tmp).*src\/b/);
  await task.ok("git.commit", { message: "Add b", paths: ["src"] });
  await task.deliver(".toolcrib_notes.tmp");
  await task.ok("task.merge");
  await task.ok("task.finish");
  expect(git("diff", "--name-only", "main", "stream/s")).toBe(".toolcrib_notes.tmp\nsrc/b");
});

test("one that a person has committed can be removed again", async () => {
  const name = "src/.toolcrib_0123456789ab.tmp";
  const { ok, git, path } = await withTasks("", { [name]: "half" });
  rmSync(path(name));
  await ok("git.commit", { message: "Remove it", all: true });
  expect(git("show", "--format=", "--name-status")).toBe(`D\t${name}`);
});

test("steering names no folder that holds nothing else", async () => {
  const { root, write } = await withTasks();
  write("new/.toolcrib_0123456789ab.tmp", "half");
  expect((await toolcrib(root, ["steering"])).stdout).toContain("No uncommitted changes.");
});

test("a commit of paths in a folder with a long name takes its new files", async () => {
  const folder = "long".repeat(12);
  const { ok, git, write } = await withTasks();
  for (const path of ["a", "deeper/b", "other"]) write(`${folder}/${path}`, path);
  await ok("git.commit", { message: "Add two", paths: [`${folder}/a`, `${folder}/deeper`] });
  expect(git("show", "--format=", "--name-only")).toBe(`${folder}/a\n${folder}/deeper/b`);
});

test("leaving it out works where git ignores such files, and in a sparse checkout", async () => {
  const { root, ok, git, write } = await withTasks("", { ".gitignore": "*.tmp\nbuild/\n", "in/a": "", "out/a": "" });
  git("sparse-checkout", "set", "in");
  write("build/made", "");
  write("in/b", "b");
  writeTempFile(root, "half");
  await ok("git.commit", { message: "Add b", all: true });
  expect(git("show", "--format=", "--name-status")).toBe("A\tin/b");
});

test("a file's new content is synced to the disk before it takes the file's name", async () => {
  const { root, path, write, read } = await withTasks("", { a: "old" });
  const spy = `const fs = require("node:fs"), { fsyncSync, renameSync } = fs, synced = new Set();
    fs.fsyncSync = (fd) => (synced.add(fs.fstatSync(fd).ino), fsyncSync(fd));
    fs.renameSync = (from, to) => {
      if (to.endsWith("/a")) fs.appendFileSync(__dirname + "/renames", synced.delete(fs.statSync(from).ino) + " ");
      renameSync(from, to);
    };`;
  write(".git/spy.cjs", spy);
  const env = { NODE_OPTIONS: `--require ${path(".git/spy.cjs")}` };
  await toolcrib(root, ["call", "fs.edit", '{"path": "a", "old": "old", "new": "new"}'], { env });
  await toolcrib(root, ["undo"], { env });
  expect([read("a"), read(".git/renames")]).toEqual(["old", "true true "]);
});
