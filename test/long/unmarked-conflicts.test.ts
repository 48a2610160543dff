import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { which } from "../../src/base/process/which.js";
import { commitIn, withTasks } from "../support/tasks.js";

/** Twenty lines, of which `edits` replaces some by their number. */
const lines = (edits = {}) => Array.from({ length: 20 }, (_line, at) => `${edits[at + 1] ?? at + 1}\n`).join("");

/** A task that has changed line 19 of deps.lock, while main has got `theirs`. */
async function diverged(attributes, theirs = lines({ 2: "main" }), encode = (text) => text) {
  const repository = await withTasks("", {
    ".gitattributes": `deps.lock ${attributes}\n`,
    "deps.lock": encode(lines()),
  });
  const task = await repository.start("Work");
  await task.ok("fs.write", { path: "deps.lock", content: lines({ 19: "task" }) });
  await task.ok("git.commit", { message: "Mine" });
  commitIn(repository, "deps.lock", encode(theirs));
  return { repository, task };
}

async function expectUndecided(task, input = {}) {
  const first = await task.fails("CONFLICT", "task.sync", input);
  expect(first.message).toContain("no markers in deps.lock");
  expect(first.message).not.toContain("marked");
  expect(first.next).toContain("git add");
  expect((await task.fails("CONFLICT", "task.sync")).next).toContain("git add");
  expect((await task.fails("CONFLICT", "git.commit", { message: "Go on" })).next).toContain("git add");
}

test.each([
  ["-merge", "merge"],
  ["-merge", "rebase"],
  ["binary", "merge"],
  ["merge=failing", "rebase"],
])("a conflict in text with the attribute %s stops a %s until it is decided", async (attributes, operation) => {
  const { repository, task } = await diverged(attributes);
  repository.git("config", "merge.failing.driver", "echo half >> %A; false");
  await expectUndecided(task, { rebase: operation === "rebase" });
  const both = lines({ 2: "main", 19: "task" });
  await task.ok("fs.read", { path: "deps.lock" });
  await task.ok("fs.write", { path: "deps.lock", content: both });
  await task.fails("CONFLICT", "task.sync");
  await task.ok("shell.run", { command: "git add deps.lock" });
  expect(await task.ok("task.sync")).toMatchObject({ completed: operation });
  expect(repository.git("show", `${task.branch}:deps.lock`)).toBe(both.trim());
});

test.each([
  ["made it binary", () => {}, "\0"],
  ["deleted it", ({ git }) => [git("rm", "deps.lock"), git("commit", "--message=Delete")], "gone"],
])("a conflict waits for a decision if the other side has %s", async (_what, change, theirs) => {
  const { repository, task } = await diverged("", theirs);
  change(repository);
  await expectUndecided(task);
});

test("a conflict waits for a decision if the same merge takes the attribute away", async () => {
  const { repository, task } = await diverged("-merge");
  commitIn(repository, ".gitattributes", "");
  await expectUndecided(task);
});

test("the reply tells marked files from the others", async () => {
  const { repository, task } = await diverged("-merge");
  await task.ok("fs.write", { path: "README.md", content: "task\n" });
  await task.ok("git.commit", { message: "More" });
  commitIn(repository, "README.md", "main\n");
  const { error, data } = await task.call("task.sync");
  expect(error.message).toMatch(/marked in README\.md\. .*no markers in deps\.lock,/);
  expect(data.text).toContain("README.md:1\n<<<<<<<");
});

test.each([
  ["a merge driver's markers", "merge=marking", undefined],
  ["longer markers", "conflict-marker-size=32", undefined],
  ["markers in UTF-16", "working-tree-encoding=UTF-16LE-BOM", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
])("%s stop a sync, and an edit resolves them, also to one side", async (_what, attributes, encode) => {
  const { repository, task } = await diverged(attributes, lines({ 19: "main" }), encode);
  repository.git("config", "merge.marking.driver", "git merge-file %A %O %B");
  expect((await task.fails("CONFLICT", "task.sync")).message).toContain("now marked");
  expect((await task.fails("CONFLICT", "task.sync")).message).toContain("markers remain");
  await task.ok("fs.read", { path: "deps.lock" });
  await task.ok("fs.write", { path: "deps.lock", content: lines({ 19: "task" }) });
  expect(await task.ok("task.sync")).toMatchObject({ completed: "merge" });
});

test("a conflict that git has resolved as it was before is not called marked", async () => {
  const { repository, task } = await diverged("", lines({ 19: "main" }));
  repository.git("config", "rerere.enabled", "true");
  await task.fails("CONFLICT", "task.sync");
  await task.ok("fs.write", { path: "deps.lock", content: lines({ 19: "both" }) });
  await task.ok("task.sync");
  repository.git("-C", task.path, "reset", "--hard", "HEAD^");
  expect((await task.fails("CONFLICT", "task.sync")).message).toContain("resolved deps.lock as it was before");
  await task.ok("task.sync");
  expect(readFileSync(join(task.path, "deps.lock"), "utf8")).toBe(lines({ 19: "both" }));
});

test("a conflict in Git LFS waits for a decision, since its markers are in the pointer", async ({ skip }) => {
  skip(!which("git-lfs", { cwd: "/" }), "it needs git-lfs");
  const repository = await withTasks("", { ".gitattributes": "deps.lock filter=lfs merge=lfs -text\n" });
  repository.git("lfs", "install", "--local");
  commitIn(repository, "deps.lock", "base\n");
  const task = await repository.start("Work");
  await task.ok("fs.read", { path: "deps.lock" });
  await task.deliver("deps.lock", "task\n");
  commitIn(repository, "deps.lock", "main\n");
  await expectUndecided(task);
  await task.ok("shell.run", { command: "git checkout --theirs deps.lock && git add deps.lock" });
  await task.ok("task.sync");
  expect(readFileSync(join(task.path, "deps.lock"), "utf8")).toBe("main\n");
});

test("a patch's conflict is resolved by an edit, whatever an earlier rebase has left", async () => {
  const { repository, task } = await diverged("");
  await task.ok("task.sync", { rebase: true });
  const git = (...args) => repository.git("-C", task.path, ...args);
  repository.write(".git/mine.patch", `${git("show", "HEAD")}\n`);
  await task.ok("fs.edit", { path: "deps.lock", old: "task", new: "other" });
  await task.ok("git.commit", { message: "Other" });
  expect(() => git("apply", "--3way", repository.path(".git/mine.patch"))).toThrow("conflicts");
  await task.ok("fs.read", { path: "deps.lock" });
  await task.ok("fs.write", { path: "deps.lock", content: lines({ 19: "both" }) });
  expect((await task.ok("git.commit", { message: "Both" })).files).toEqual(["deps.lock"]);
});
