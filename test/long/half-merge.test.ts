import { expect, test } from "vitest";
import { commitIn, withTasks } from "../support/tasks.js";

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
    for (const path of ["mine", "helper"]) await task.ok("fs.write", { path, content: "both" });
  }

  const { message, next } = await task.fails("COMMAND_FAILED", "task.sync", { rebase: true });
  expect(next).toContain("git restore");
  if (theirs === "mine") expect(inTask("show", `${/commit (\w+)/.exec(message)[1]}:mine`)).toBe("both");
  mend();
  inTask("restore", ".");
  expect(await task.ok("git.status")).toMatchObject({ branch: task.branch, head, clean: true });
  expect(inTask("status")).not.toContain("rebas");
});

/** A task with three commits, of which the second and the base have both changed `z`. */
async function withThreeCommits() {
  const repository = await withTasks("", { ".gitattributes": "z merge=own\n", z: "old" });
  const task = await repository.start("A");
  for (const path of ["one", "z", "three"]) await task.deliver(path, "new");
  commitIn(repository, "z", "theirs");
  repository.git("config", "merge.own.name", "A driver");
  const inTask = (...args) => repository.git("-C", task.path, ...args);
  const drive = (command) => repository.git("config", "merge.own.driver", command);
  return { task, inTask, drive, commits: () => inTask("rev-list", "--count", "main..HEAD") };
}

test.each([
  ["gives up", undefined, "lacks command line"],
  // The files that git made for the driver would outlive it, as untracked ones.
  ["is killed", "rm %O %A %B; kill $PPID", "code 143"],
])("a rebase in which git %s is undone, and a repeat has every commit", async (_how, driver, words) => {
  const { task, drive, commits } = await withThreeCommits();
  if (driver) drive(driver);
  expect((await task.fails("COMMAND_FAILED", "task.sync", { rebase: true })).message).toMatch(
    new RegExp(`undone.*${words}`),
  );
  drive("echo both > %A");
  expect([(await task.ok("task.sync", { rebase: true })).by, commits()]).toEqual(["rebase", "3"]);
});

test("a rebase that is found broken off is not continued, and can be aborted", async () => {
  const { task, inTask, commits } = await withThreeCommits();
  expect(() => inTask("rebase", "main")).toThrow("lacks command line");
  expect((await task.fails("CONFLICT", "task.sync")).next).toContain('{"abort":true}');
  await task.ok("task.sync", { abort: true });
  expect(commits()).toBe("3");
});

test("a rebase that was told to stop is continued, and what was staged at the stop is kept", async () => {
  const { task, inTask, drive, commits } = await withThreeCommits();
  drive("echo both > %A");
  expect(() => inTask("rebase", "--exec", "test -e mended", "main")).toThrow();
  await task.ok("fs.write", { path: "mended", content: "" });
  await task.ok("fs.write", { path: "one", content: "mended" });
  await task.fails("COMMAND_FAILED", "task.sync");
  expect(inTask("show", ":one")).toBe("mended");
  await task.ok("git.commit", { message: "Mend" });
  expect([await task.ok("task.sync"), commits()]).toEqual([{ completed: "rebase" }, "4"]);
});
