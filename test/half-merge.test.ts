import { expect, test } from "vitest";
import { commitIn, withTasks } from "./support/tasks.js";

const FILES = { ".gitattributes": "z filter=large\n", changed: "old", removed: "old", mine: "old" };

/** Git writes files in the order of their names, so with this it fails at the last. */
function breakFilter({ git }) {
  const settings = { smudge: "false", clean: "cat", required: "true" };
  for (const [key, value] of Object.entries(settings)) git("config", `filter.large.${key}`, value);
  return () => git("config", "filter.large.smudge", "cat");
}

test("a merge that git cannot write out is undone, and the person's own edits stay", async () => {
  const repository = await withTasks('[policy]\npublish = "allow"\n', FILES);
  const task = await repository.start("A");
  for (const path of ["changed", "new/file", "z"]) await task.ok("fs.write", { path, content: "new" });
  await task.ok("fs.trash", { path: "removed" });
  await task.ok("git.commit", { message: "Change much" });
  repository.write("mine", "unsaved");
  const mend = breakFilter(repository);

  const { message, next } = await task.fails("COMMAND_FAILED", "task.merge");
  expect(message).toContain("filter");
  expect(next).not.toContain("uncommitted");
  expect(repository.git("status", "--porcelain").trim()).toBe("M mine");
  mend();
  await task.ok("task.merge");
  expect(["changed", "mine"].map((file) => repository.read(file))).toEqual(["new", "unsaved"]);
});

test.each([
  ["a fast-forward", false, false],
  ["a true merge", true, false],
  ["a rebase", true, true],
])("a sync that git cannot write out leaves nothing to commit: %s", async (_kind, diverged, rebase) => {
  const repository = await withTasks("", FILES);
  const task = await repository.start("A");
  if (diverged) await task.deliver("mine", "new");
  for (const path of ["changed", "new/file", "z"]) commitIn(repository, path, "new");
  const mend = breakFilter(repository);

  await task.fails("COMMAND_FAILED", "task.sync", { rebase });
  expect(repository.git("-C", task.path, "status", "--porcelain")).toBe("");
  mend();
  expect(await task.ok("task.sync", { rebase })).toMatchObject({ by: rebase ? "rebase" : "merge" });
});

test.each([
  ["at once", "changed"],
  ["after a conflict", "mine"],
])("a rebase that cannot write out one of the task's commits drops none: %s", async (_when, theirs) => {
  const repository = await withTasks("", FILES);
  const task = await repository.start("A");
  const inTask = (...args) => repository.git("-C", task.path, ...args);
  await task.deliver("mine", "new");
  const head = await task.deliver("z");
  commitIn(repository, theirs, "theirs");
  const mend = breakFilter(repository);
  if (theirs === "mine") {
    await task.fails("CONFLICT", "task.sync", { rebase: true });
    await task.ok("fs.write", { path: "mine", content: "both" });
  }

  const { message, next } = await task.fails("COMMAND_FAILED", "task.sync", { rebase: true });
  expect(next).toContain("git restore");
  if (theirs === "mine") expect(inTask("show", `${/commit (\w+)/.exec(message)[1]}:mine`)).toBe("both");
  mend();
  inTask("restore", ".");
  expect(await task.ok("git.status")).toMatchObject({ branch: task.branch, head, clean: true });
  expect(inTask("status")).not.toContain("rebas");
});
