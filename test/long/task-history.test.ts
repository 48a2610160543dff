import { expect, test } from "vitest";
import { makeFolder } from "../support/repository.js";
import { addRemote, CHECKED, commitIn, withTasks } from "../support/tasks.js";

const MAY_MERGE = `${CHECKED}[policy]\npublish = "allow"\n`;
const firstParents = ({ git }) => git("log", "--first-parent", "--format=%s", "main").split("\n").slice(0, -1);

test("a task that has synced keeps the earlier merge in the target's first-parent history", async () => {
  const repository = await withTasks(MAY_MERGE);
  const [one, two] = [await repository.start("One"), await repository.start("Two")];
  await one.deliver("one");
  await two.deliver("two");
  await one.ok("task.merge");
  await two.ok("task.sync");
  await two.ok("verify");
  await two.ok("task.merge");
  expect(firstParents(repository)).toEqual(["Merge task/two: Two", "Write one"]);
});

test.each(["merge", "rebase"])("a squashed task counts as merged, and can go on, with sync by %s", async (sync) => {
  const repository = await withTasks(`${MAY_MERGE}[tasks]\nmerge = "squash"\nsync = "${sync}"`);
  const { git, ok, start } = repository;
  const task = await start("Count");
  for (const count of ["1", "2"]) await task.deliver("count", count);
  const child = await start("Child", { base: task.taskSession });
  await child.deliver("count", "2\nchild");
  await task.ok("task.merge");
  expect(git("log", "-1", "--format=%B")).toBe("Count\n\n- Write count\n- Write count");
  expect(await task.ok("task.merge")).toMatchObject({ alreadyMerged: true });
  expect((await ok("task.list")).tasks[0]).toMatchObject({ state: "merged", changedFiles: 0, needs: [] });
  await child.ok("task.merge", { message: "The child's line" });
  await child.deliver("count", "3\nchild");
  commitIn(repository, "other");
  await child.ok("task.sync");
  expect((await child.ok("task.current")).files).toEqual(["count"]);
  await child.ok("verify");
  await child.ok("task.merge", { message: "Three" });
  expect(firstParents(repository)).toEqual(["Three", "Write other", "The child's line", "Count"]);
  expect([git("show", "main:count"), git("log", "--merges", "main")]).toEqual(["3\nchild", ""]);
  for (const each of [task, child]) await each.ok("task.finish");
  expect(git("branch", "--list", "task/*")).toBe("");
});

test("merging a task after its child was squashed does not bring back what the child deleted", async () => {
  const { start, git } = await withTasks(MAY_MERGE);
  const parent = await start("Parent");
  await parent.deliver("draft");
  const child = await start("Child", { base: parent.taskSession });
  await child.ok("fs.trash", { path: "draft" });
  await child.deliver("final");
  await child.ok("task.merge", { squash: true });
  expect(await parent.ok("task.merge")).toMatchObject({ alreadyMerged: true });
  await parent.deliver("more");
  await parent.ok("task.merge");
  expect(git("ls-tree", "--name-only", "main", "draft", "final", "more")).toBe("final\nmore");
});

test("a squash that a person has taken back no longer counts as merged", async () => {
  const { start, git } = await withTasks(MAY_MERGE);
  const task = await start("One");
  await task.deliver("one");
  await task.ok("task.merge", { squash: true });
  git("reset", "--hard", "HEAD^");
  await task.fails("CONFLICT", "task.finish");
  await task.ok("task.merge", { message: "Again" });
  expect(git("log", "-1", "--format=%s %P").split(" ")).toEqual(["Again", expect.any(String), expect.any(String)]);
});

test("amend replaces only a commit that nothing else builds on, and a push that replaces the pushed one asks", async () => {
  const repository = await withTasks(MAY_MERGE);
  const { remote } = addRemote(repository);
  const task = await repository.start("One");
  const amend = { message: "Better", amend: true };
  expect((await task.fails("CONFLICT", "git.commit", amend)).message).toContain("also in main");
  await task.deliver("one");
  await task.ok("task.push");
  await task.ok("fs.write", { path: "two", content: "" });
  expect((await task.ok("git.commit", amend)).files).toEqual(["one", "two"]);
  await task.ok("git.commit", { ...amend, message: "Best" });
  await task.ok("verify");
  await repository.answer(await task.asks("task.push"));
  await task.ok("task.push");
  expect(remote.git("log", "--format=%s", `main..${task.branch}`)).toBe("Best");
  await task.ok("task.merge", { squash: true });
  await task.fails("CONFLICT", "git.commit", amend);

  repository.write("mine", "staged by a person");
  repository.git("add", "mine");
  await repository.ok("git.commit", amend, { taskSession: "none" });
  expect([repository.git("log", "-1", "--format=%s"), repository.git("status", "--short")]).toEqual([
    "Better",
    "A  mine",
  ]);
});

test("compare says whether a check failed before, runs the base once for all tasks, and shows both to an approver", async () => {
  const out = makeFolder({ runs: "" });
  const { start } = await withTasks(
    `[sandbox]\nwritable = ["${out.root}"]\n[verify]\ncommands = ["! ls new", "echo >> ${out.root}/runs; ! ls old"]`,
    { old: "" },
  );
  const [one, two] = [await start("One"), await start("Two")];
  for (const task of [one, two]) await task.ok("fs.write", { path: task.branch.slice(5), content: "" });
  expect((await one.fails("COMMAND_FAILED", "verify")).next).toContain('verify {"compare":true}');
  expect(await one.call("verify", { compare: true })).toMatchObject({ data: { base: { passed: false } } });
  out.write("runs", "");
  expect((await two.call("verify", { compare: true })).data.base).toMatchObject({ passed: false, reused: true });
  expect(out.read("runs")).toHaveLength(1);
  await two.ok("git.commit", { message: "Two" });
  expect((await two.asks("task.merge", { force: true })).preview).toMatch(
    /FAILED: .*ls old \(it fails on the base too\)/,
  );
  await one.ok("fs.write", { path: "new", content: "" });
  expect((await one.call("verify", { compare: true })).data.base.passed).toBe(true);
});

test("compare runs the earlier checks on the base too, since the one that failed may need what they make", async () => {
  const repository = await withTasks(`[verify]\ncommands = ["cp source built", "grep good built"]`, {
    ".gitignore": "built",
    source: "good",
  });
  const task = await repository.start("Break");
  await task.ok("fs.write", { path: "source", content: "bad" });
  expect((await task.call("verify", { compare: true })).data.base.passed).toBe(true);

  repository.git("rm", "--quiet", "source");
  repository.git("commit", "--quiet", "--message", "Lose the source");
  const later = await repository.start("Restore");
  await later.ok("fs.write", { path: "source", content: "bad" });
  for (const reused of [undefined, true]) {
    const { base } = (await later.call("verify", { compare: true })).data;
    expect([base.passed, base.problem, base.reused]).toEqual([null, expect.stringContaining("cp source"), reused]);
  }
});

test("task.current finds the overlaps of edits, new files and deletions, committed or not", async () => {
  const { start } = await withTasks("", { same: "1", gone: "1" });
  const [own, edits, commits, deletes] = [await start("A"), await start("B"), await start("C"), await start("D")];
  await start("Untouched");
  for (const path of ["same", "new", "gone"]) await own.ok("fs.write", { path, content: "2" });
  await edits.ok("fs.write", { path: "same", content: "3" });
  await commits.deliver("new");
  await deletes.ok("shell.run", { command: "rm gone" });
  const both = (other) => [own.taskSession, other.taskSession];
  expect((await own.ok("task.current")).overlaps).toEqual([
    { file: "gone", tasks: both(deletes) },
    { file: "new", tasks: both(commits) },
    { file: "same", tasks: both(edits) },
  ]);
});
