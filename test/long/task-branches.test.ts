import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { makeFolder } from "../support/repository.js";
import { addRemote, CHECKED, commitIn, withStream, withTasks } from "../support/tasks.js";

const PUBLISH = '[policy]\npublish = "allow"\n';

test.each([
  ["feat/{user}/{slug}", "Fix it", ["feat/ada-l/fix-it", "feat/ada-l/fix-it-2"]],
  ["{ticket}-{slug}", "PAY-12: Fix it", ["PAY-12-fix-it", "PAY-12-fix-it-2"]],
  ["work/{stream}/{ticket}-{slug}", "Fix it", ["work/fix-it", "work/fix-it-2"]],
  ["fix/{ticket}", "Crash in #7", ["fix/7", "fix/7-2"]],
])("the pattern %s names the task %s", async (pattern, title, branches) => {
  const { start, git } = await withTasks(`[tasks]\nbranch = "${pattern}"`);
  git("config", "user.email", "123+Ada.L@example.com");
  expect([(await start(title)).branch, (await start(title)).branch]).toEqual(branches);
});

test("what a task has pulled from its target is not its own change, whatever the remote's name", async () => {
  const repository = await withTasks();
  const { teammate } = addRemote(repository);
  repository.git("remote", "rename", "origin", "upstream");
  const task = await repository.start("Pull");
  commitIn(teammate, "theirs");
  teammate.git("push", "--quiet");
  repository.git("-C", task.path, "pull", "--quiet", "upstream", "main");
  await task.ok("fs.write", { path: "mine", content: "" });
  expect((await task.ok("task.current")).files).toEqual(["mine"]);
});

test("a base branch is also the target, and an existing branch is fetched and kept", async () => {
  const repository = await withTasks(PUBLISH);
  const { teammate } = addRemote(repository);
  const release = commitIn(teammate, "release");
  teammate.git("push", "--quiet", "origin", "HEAD:refs/heads/release/1", "HEAD:refs/heads/theirs");
  const fix = await repository.start("Fix", { base: "origin/release/1" });
  await fix.deliver("fix");
  await fix.ok("task.merge");
  expect([repository.git("rev-parse", "release/1^"), repository.exists("fix")]).toEqual([release, false]);

  const theirs = await repository.start("Carry on", { branch: "origin/theirs" });
  expect([theirs.target, (await theirs.ok("git.status")).head]).toEqual(["main", release]);
  repository.git("switch", "--quiet", "--create", "mine");
  expect((await repository.fails("CONFLICT", "task.start", { title: "A", branch: "mine" })).next).toContain("base");
  await repository.fails("NOT_FOUND", "task.start", { title: "A", base: "nothing" });
  expect((await repository.ok("task.list")).tasks).toHaveLength(2);
});

test("a task on another follows it, also through its rebase, and then its target", async () => {
  const repository = await withTasks(`${PUBLISH}[tasks]\nsync = "rebase"`);
  const parent = await repository.start("Parent");
  await parent.deliver("README.md", "parent\n");
  const child = await repository.start("Child", { base: parent.taskSession });
  await child.deliver("child");
  await parent.deliver("more");
  expect(await child.ok("task.sync")).toMatchObject({ from: parent.branch, by: "rebase" });
  expect((await child.ok("task.current")).files).toEqual(["child"]);

  commitIn(repository, "README.md", "main\n");
  await parent.fails("CONFLICT", "task.sync");
  await parent.ok("fs.write", { path: "README.md", content: "both\n" });
  await parent.ok("task.sync");
  await child.ok("task.sync");
  expect(repository.git("log", "--format=%s", `${parent.branch}..${child.branch}`)).toBe("Write child");
  const dry = await repository.call("task.merge", {}, { taskSession: child.taskSession, dryRun: true });
  expect(dry.data.preview).toContain("Write more");
  await parent.ok("task.merge");
  await parent.ok("task.finish");
  expect(await child.ok("task.sync")).toEqual({ from: "main", upToDate: true });
});

describe.each([
  ["merge", false, 2],
  ["rebase", true, 0],
])("a sync by %s", (way, rebase, merges) => {
  test("leaves a conflict ready, can be undone, completes once it is resolved, and sets up for a new lock file", async () => {
    const repository = await withTasks('[tasks]\nsetup = ["cat api/uv.lock >> setup.log"]', {
      ".gitignore": "*.log\n",
      "api/uv.lock": "old\n",
    });
    const task = await repository.start("A");
    const setups = async () => (await task.ok("fs.read", { path: "setup.log" })).totalLines;
    await task.deliver("README.md", "task\n");
    commitIn(repository, "unrelated");
    expect([await task.ok("task.sync", { rebase }), await setups()]).toEqual([
      { from: "main", upToDate: false, by: way },
      1,
    ]);

    commitIn(repository, "api/uv.lock", "new\n");
    commitIn(repository, "README.md", "main\n");
    const before = (await task.ok("git.status")).head;
    expect((await task.call("task.sync", { rebase })).data).toEqual({
      files: ["README.md"],
      inProgress: way,
      text: expect.stringMatching(/^README.md:\d+\n<{7} .*\n={7}\n.*>{7} [^\n]+\n$/s),
    });
    expect((await repository.cli("tasks")).stdout).toContain("conflict");
    expect((await task.fails("CONFLICT", "task.sync")).message).toContain("markers remain in README.md");
    await task.ok("task.sync", { abort: true });
    expect(await task.ok("git.status")).toMatchObject({ head: before, clean: true, branch: task.branch });

    await task.fails("CONFLICT", "task.sync", { rebase });
    await task.ok("fs.write", { path: "README.md", content: "both\n" });
    expect([await task.ok("task.sync"), await setups()]).toEqual([{ completed: way, setup: "ran again" }, 2]);
    expect(repository.git("show", `${task.branch}:README.md`)).toBe("both");
    expect(repository.git("rev-list", "--merges", "--count", task.branch)).toBe(String(merges));
  });
});

test("a push after a rebase replaces the task's own commits, and never a teammate's", async () => {
  const repository = await withTasks(PUBLISH);
  const { remote, teammate } = addRemote(repository);
  const task = await repository.start("A");
  async function rebaseOnNews(file) {
    teammate.git("switch", "--quiet", "main");
    commitIn(teammate, file);
    teammate.git("push", "--quiet", "origin", "main");
    await task.ok("task.sync", { rebase: true });
  }
  const first = await task.deliver("a");
  await task.ok("task.push");
  await rebaseOnNews("one");
  await rebaseOnNews("two");
  const pushed = await task.ok("task.push");
  expect([pushed.replaced, remote.git("rev-parse", task.branch)]).toEqual([first, pushed.commit]);

  await rebaseOnNews("three");
  teammate.git("fetch", "--quiet");
  teammate.git("switch", "--quiet", task.branch);
  const theirs = commitIn(teammate, "theirs");
  teammate.git("push", "--quiet");
  // A fetch would satisfy a lease that names no commit.
  repository.git("fetch", "--quiet");
  await task.fails("CONFLICT", "task.push");
  await rebaseOnNews("four");
  await task.fails("CONFLICT", "task.push");
  expect(remote.git("rev-parse", task.branch)).toBe(theirs);
});

test("a worktree that someone else made becomes a task, and outlasts it", async () => {
  const repository = await withTasks(`${PUBLISH}[tasks]\ncopy = [".env"]`, { ".gitignore": ".env\n" });
  repository.write(".env", "");
  const named = repository.path(".claude/worktrees/a");
  const detached = makeFolder().path("b");
  repository.git("worktree", "add", "--quiet", "-b", "by-hand", named);
  repository.git("worktree", "add", "--quiet", "--detach", detached);
  repository.write(".claude/worktrees/a/begun", "");
  const task = repository.inTask(await repository.ok("task.adopt", { path: ".claude/worktrees/a" }));
  expect(task).toMatchObject({ path: named, branch: "by-hand", ports: [expect.any(Number)] });
  expect((await task.ok("task.current")).files).toEqual(["begun"]);
  await repository.fails("CONFLICT", "task.adopt", { path: named });
  for (const path of [".", makeFolder().root]) await repository.fails("NOT_FOUND", "task.adopt", { path });
  expect((await repository.ok("task.adopt", { path: detached, title: "Second" })).branch).toBe("task/second");

  await task.deliver("a");
  await task.ok("task.merge");
  expect((await task.ok("task.finish")).kept).toBe(named);
  expect([existsSync(join(named, ".env")), repository.git("branch", "--list", "by-hand")]).toEqual([true, "+ by-hand"]);
});

test("where work lands by pull request, merging is off, and --prune removes what has landed and nothing else", async () => {
  const repository = await withTasks(`${PUBLISH}[tasks]\nlocal_merge = false`);
  const { teammate } = addRemote(repository);
  const titles = ["Landed", "Landed and edited", "Pushed", "Untouched", "Only synced"];
  const [landed, edited, pushed, ...idle] = await Promise.all(titles.map((title) => repository.start(title)));
  for (const task of [landed, edited, pushed]) {
    await task.deliver(task.taskSession);
    await task.ok("task.push");
  }
  for (const input of [{}, { force: true }])
    expect((await landed.fails("DENIED", "task.merge", input)).next).toContain("task.push");
  teammate.git("fetch", "--quiet");
  teammate.git("merge", "--quiet", "--no-edit", `origin/${landed.branch}`, `origin/${edited.branch}`);
  teammate.git("push", "--quiet");
  await edited.ok("fs.write", { path: "more", content: "" });
  await idle[1].ok("task.sync");
  expect((await repository.cli("tasks")).stdout.match(/.* merged +- +\d+ min +none /g)).toEqual([
    expect.stringContaining(landed.taskSession),
  ]);

  const { stdout } = await repository.cli("-C", pushed.path, "tasks", "--prune", "--json");
  expect(JSON.parse(stdout).removed).toEqual([landed.taskSession]);
  expect([landed, edited, pushed, ...idle].map(({ path }) => existsSync(path))).toEqual([
    false,
    true,
    true,
    true,
    true,
  ]);
});

test("a rebase gives way to a merge where an earlier merge commit holds work", async () => {
  const repository = await withTasks();
  const task = await repository.start("A");
  await task.deliver("README.md", "task\n");
  commitIn(repository, "README.md", "main\n");
  await task.fails("CONFLICT", "task.sync");
  await task.ok("fs.write", { path: "README.md", content: "task\n" });
  await task.ok("fs.write", { path: "adapter", content: "kept" });
  await task.ok("task.sync");
  commitIn(repository, "later");
  expect(await task.ok("task.sync", { rebase: true })).toMatchObject({ by: "merge", warnings: [expect.any(String)] });
  expect(repository.git("show", `${task.branch}:adapter`)).toBe("kept");
});

test.each([
  ["drops", "test@example.com", "HEAD^"],
  ["rewrites", "ada@example.com", "HEAD"],
])("a push under a lease that %s a commit is destructive", async (loss, email, kept) => {
  const repository = await withTasks(PUBLISH);
  const { teammate } = addRemote(repository);
  teammate.git("switch", "--quiet", "--create", "shared");
  commitIn(teammate, "theirs");
  teammate.git("commit", "--quiet", "--amend", "--no-edit", `--author=A <${email}>`);
  teammate.git("push", "--quiet", "origin", "shared");
  commitIn(repository, "news");
  const task = await repository.start("A", { branch: "shared" });
  await task.ok("task.sync", { from: "main", rebase: true });
  repository.git("-C", task.path, "reset", "--hard", kept);
  expect(await task.asks("task.push")).toMatchObject({
    effect: "destructive",
    preview: expect.stringMatching(`It ${loss} \\w+ Write theirs`),
  });
});

test("a task whose parent was amended and has landed replays only its own commits", async () => {
  const repository = await withTasks(PUBLISH);
  const parent = await repository.start("Parent");
  await parent.deliver("README.md", "first\n");
  const child = await repository.start("Child", { base: parent.taskSession });
  await child.deliver("child");
  await parent.ok("fs.write", { path: "README.md", content: "amended\n" });
  repository.git("-C", parent.path, "commit", "--all", "--amend", "--no-edit");
  await parent.ok("task.merge");
  await parent.ok("task.finish");
  await child.ok("task.sync", { rebase: true });
  expect(repository.git("log", "--format=%s", `main..${child.branch}`)).toBe("Write child");
});

test("a task on a branch that was merged before it began is not pruned", async () => {
  const repository = await withTasks();
  repository.git("switch", "--quiet", "--create", "old");
  commitIn(repository, "old");
  repository.git("switch", "--quiet", "main");
  repository.git("merge", "--quiet", "old");
  commitIn(repository, "later");
  await (await repository.start("A", { branch: "old" })).ok("task.sync");
  expect((await repository.ok("task.cleanup")).removed).toEqual([]);
});

test("a squashed pull request counts as merged, and the task that builds on it moves on to the target", async () => {
  const repository = await withTasks(PUBLISH);
  const { teammate } = addRemote(repository);
  const parent = await repository.start("Parent");
  for (const content of ["one\n", "two\n"]) await parent.deliver("README.md", content);
  await parent.ok("task.push");
  const child = await repository.start("Child", { base: "parent" });
  await child.deliver("child");
  teammate.git("fetch", "--quiet");
  teammate.git("merge", "--quiet", "--squash", `origin/${parent.branch}`);
  commitIn(teammate, "README.md", "two\n");
  teammate.git("push", "--quiet");
  expect(await child.ok("task.sync", { rebase: true })).toMatchObject({ from: "main" });
  expect(repository.git("log", "--format=%s", `origin/main..${child.branch}`)).toBe("Write child");
  repository.git("worktree", "lock", parent.path);
  expect((await repository.ok("task.cleanup")).removed).toEqual([]);
  repository.git("worktree", "unlock", parent.path);
  expect((await repository.ok("task.cleanup")).removed).toEqual([parent.taskSession]);
});

describe("delivering", () => {
  test("a merge says what was checked, and asks neither about a conflict nor about what is merged already", async () => {
    const repository = await withTasks(CHECKED);
    const task = await repository.start("A");
    await task.deliver("README.md");
    expect((await task.asks("task.merge")).preview).toMatch(/\nPassed: .*! ls a b$/m);
    expect((await task.asks("task.merge", { force: true })).preview).toContain("NOT verified");
    commitIn(repository, "README.md", "theirs");
    expect((await task.fails("CONFLICT", "task.merge")).message).toContain("README.md");

    repository.git("reset", "--quiet", "--hard", "HEAD~");
    repository.write("ai-workspace.local.toml", '[policy]\npublish = "allow"');
    expect((await task.ok("task.merge")).next).toContain("task.finish");
    repository.write("ai-workspace.local.toml", "");
    expect(await task.ok("task.merge")).toMatchObject({ alreadyMerged: true });
    await task.deliver("more");
    await task.asks("task.merge");
  });

  test("a push reaches a remote whose address is relative", async () => {
    const repository = await withTasks(PUBLISH);
    const { remote } = addRemote(repository);
    repository.git("remote", "set-url", "origin", relative(repository.root, remote.root));
    const task = await repository.start("A");
    const commit = await task.deliver("a");
    await task.ok("task.push");
    expect(remote.git("rev-parse", task.branch)).toBe(commit);
  });

  test("stream.sync leaves the stream where the result fails, also with a script that a task has changed", async () => {
    const repository = await withStream(CHECKED);
    const { git, fails, write } = repository;
    git("switch", "--quiet", "stream/s");
    commitIn(repository, "a");
    const before = commitIn(repository, "Makefile", "test:\n\tfalse\n");
    git("switch", "--quiet", "main");
    commitIn(repository, "b");
    expect((await fails("COMMAND_FAILED", "stream.sync", { name: "s" })).next).toContain("task.sync");
    expect(git("rev-parse", "stream/s")).toBe(before);
    write("ai-workspace.toml", '[verify]\ncommands = ["make test"]');
    expect((await fails("COMMAND_FAILED", "stream.sync", { name: "s" })).message).toContain("make test");
  });
});

test("a task that starts without the person's unpushed commits says so, and how to get them", async () => {
  const repository = await withTasks();
  addRemote(repository);
  expect((await repository.start("Before")).warnings).toBeUndefined();
  commitIn(repository, "mine");
  const task = await repository.start("After");
  expect(task.warnings).toEqual([expect.stringContaining('task.sync {"from":"main"}')]);
  await task.ok("task.sync", { from: "main" });
  expect((await task.ok("fs.read", { path: "mine" })).text).toContain("mine");
  expect((await repository.start("Named", { base: "main" })).warnings).toBeUndefined();
});

test("a task that has left its branch is given the command that brings it back, unless that would drop a commit", async () => {
  const { start, git } = await withTasks();
  const task = await start("Own");
  await task.deliver("one");
  git("-C", task.path, "checkout", "--quiet", "--detach", "HEAD~");
  expect((await task.fails("CONFLICT", "task.sync")).next).not.toContain("checkout -B");
  git("-C", task.path, "checkout", "--quiet", "-b", "feature/a", "task/own");
  await task.deliver("two");
  expect((await task.fails("CONFLICT", "task.sync")).next).toContain("git checkout -B task/own");
  git("-C", task.path, "checkout", "--quiet", "-B", "task/own");
  await task.ok("task.sync");
});
