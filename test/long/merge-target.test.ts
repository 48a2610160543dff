import { describe, expect, test } from "vitest";
import { addRemote, CHECKED, commitIn, withTasks } from "../support/tasks.js";

const MAY_MERGE = `${CHECKED}[policy]\npublish = "allow"\n`;

/** A task that starts from two commits of a teammate's, which the local main lacks, and changes one of their files. */
async function behindOrigin(settings = MAY_MERGE) {
  const repository = await withTasks(settings);
  const { teammate } = addRemote(repository);
  commitIn(teammate, "first");
  const pushed = commitIn(teammate, "second");
  teammate.git("push", "--quiet");
  const task = await repository.start("Work");
  for (const content of ["mine", "mine again"]) await task.deliver("second", content);
  return { ...repository, task, pushed };
}

describe("where the target is behind its upstream", () => {
  test("a squash holds only the task's own commits, also beside another in the queue", async () => {
    const { task, start, git, pushed } = await behindOrigin();
    const other = await start("Other");
    await other.deliver("other");
    await Promise.all([task, other].map(({ ok }) => ok("task.merge", { squash: true })));
    expect(git("rev-parse", "main~2")).toBe(pushed);
    expect(git("log", "--format=%B", "--grep=^Work", "main")).toBe("Work\n\n- Write second\n- Write second");
    expect(git("diff", "--name-status", pushed, "main")).toBe("A\tother\nM\tsecond");
    expect(git("status", "--short", "--branch")).toBe("## main...origin/main [ahead 2]");
    await task.ok("task.finish");
  });

  test("a target with commits of its own is merged with the upstream before the squash", async () => {
    const repository = await behindOrigin();
    const { task, git, pushed } = repository;
    const own = commitIn(repository, "unpushed");
    await task.ok("task.merge", { squash: true });
    expect(git("rev-parse", "main^@")).toBe(git("rev-parse", "main^"));
    expect(git("rev-parse", "main^^@")).toBe(`${own}\n${pushed}`);
    expect(git("diff", "--name-status", "main^", "main")).toBe("M\tsecond");
  });

  test("the target does not move at all if the squash fails its checks", async () => {
    const repository = await behindOrigin();
    const { task, git } = repository;
    await task.deliver("a");
    const before = commitIn(repository, "b");
    await task.fails("COMMAND_FAILED", "task.merge", { squash: true });
    expect(git("rev-parse", "main")).toBe(before);
  });

  test.each([
    ["before anyone is asked", CHECKED],
    ["in the queue", MAY_MERGE],
  ])("a squash is refused %s if the target conflicts with its upstream", async (_when, settings) => {
    const repository = await behindOrigin(settings);
    const { task, git } = repository;
    const before = commitIn(repository, "first", "unpushed");
    await task.fails("CONFLICT", "task.sync", { from: "main" });
    await task.ok("fs.write", { path: "first", content: "both" });
    await task.ok("task.sync");
    await task.ok("verify");
    const { message, next } = await task.fails("CONFLICT", "task.merge", { squash: true });
    expect(message).toContain("main conflicts with origin/main in first");
    expect(next).toContain('"squash":false');
    expect(git("rev-parse", "main")).toBe(before);
    expect((await task.call("task.merge", { squash: false })).status).not.toBe("error");
  });

  test.each([true, false])("the request says which commits are the upstream's (squash: %s)", async (squash) => {
    const { task } = await behindOrigin(CHECKED);
    const request = JSON.stringify(await task.asks("task.merge", { squash }));
    expect(request).toMatch(/\w+ Write second\\n\w+ Write second\\n\w+ \(already on origin\/main\) Write second\\n/);
    expect(request).toContain("(already on origin/main) Write first");
    expect(request).toContain("main lacks 2 commits of origin/main");
    expect(request.includes("not squashed")).toBe(squash);
  });
});

test("a merge into a renamed branch is refused before anyone is asked, and the next step lands the work", async () => {
  const { git, start, answer } = await withTasks(CHECKED);
  const task = await start("Work");
  await task.ok("fs.write", { path: "work", content: "work" });
  await task.ok("git.commit", { message: "Work" });
  git("branch", "--move", "main", "trunk");
  for (const force of [false, true]) {
    const { message, next } = await task.fails("NOT_FOUND", "task.merge", { force });
    expect(message).toContain("no branch main");
    expect(next).toMatch(/"base":"trunk".*task\.sync \{"from":"task\/work"\}/);
  }
  const moved = await start("Work", { base: "trunk" });
  await moved.ok("task.sync", { from: task.branch });
  await moved.ok("verify");
  await answer(await moved.asks("task.merge"));
  await moved.ok("task.merge");
  expect(git("show", "trunk:work")).toBe("work");
});
