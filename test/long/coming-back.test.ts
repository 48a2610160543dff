import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { BIN, toolcrib } from "../support/command.js";
import { guarded } from "../support/guarded.js";
import { pathWith } from "../support/machine.js";
import { makeRepository } from "../support/repository.js";
import { commitIn, withStream, withTasks } from "../support/tasks.js";
import { open } from "../support/workspace.js";

describe("toolcrib start and resume", () => {
  test("run a command in the worktree, with the task's variables, as the person's own", async () => {
    const { cli, ok } = await withStream('[tasks]\nenv = { PORT = "{port}" }');
    const show = ["sh", "-c", 'echo "$PWD $PORT [$TOOLCRIB_CHILD] $1"; exit 7', "sh", "--help"];
    const started = await cli("start", "Round totals", "--stream", "s", "--", ...show);
    const [task] = (await ok("task.list")).tasks;
    expect([started.code, started.stdout, task.stream]).toEqual([7, `${task.path} ${task.ports[0]} [] --help\n`, "s"]);
    rmSync(task.path, { recursive: true });
    for (const name of [task.taskSession, task.taskSession.slice(4, 9), "round-totals"])
      expect((await cli("resume", name, "--", ...show)).stdout).toBe(started.stdout);
    expect((await cli("resume", task.branch)).stdout).toContain(task.path);
  });

  test("keep the task's variables out of the main checkout, and the task from being pruned meanwhile", async () => {
    const { cli, start } = await withStream('[tasks]\nenv = { PORT = "{port}" }\n[policy]\nexecute = "allow"');
    const task = await start("A");
    await task.deliver("a");
    await task.ok("task.merge");
    const inside = (...args) => cli("resume", "a", "--", process.execPath, BIN, ...args);
    const show = (where) => inside("call", "shell.run", '{"command": "echo [$PORT]"}', "--task", where);
    expect([(await show("none")).stdout, (await show(task.taskSession)).stdout]).toEqual([
      "[]\n",
      `[${task.ports[0]}]\n`,
    ]);
    expect((await inside("tasks", "--prune")).stdout).toContain("Removed nothing");
    expect((await cli("tasks", "--prune")).stdout).toContain(`Removed ${task.taskSession}`);
  });

  test("make no task for a slip, and say how to go on after a failed setup", async () => {
    const { cli, write } = await withTasks();
    expect(await cli("start", "make", "test", "faster")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("in quotes"),
    });
    expect(await cli("start", "A", "--", "cluade")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not on PATH"),
    });
    expect(await cli("resume", "nothing")).toMatchObject({ code: 1, stderr: expect.stringContaining("no task") });
    expect((await cli("tasks")).stdout).toBe("No task is open.\n");
    write("ai-workspace.toml", '[tasks]\nsetup = ["echo No space; false"]');
    expect(await cli("start", "A", "--", "true")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/No space.*toolcrib resume tsk_/s),
    });
  });

  test.each([
    ["--local", "cat .mcp.json .claude/settings.local.json"],
    ["--host=claude", "cat $(echo $* | sed 's/--[a-z-]*=//g')"],
  ])("wire a host after init %s with nothing committed, and leave the task clean", async (flag, body) => {
    const { root, cli, ok } = await withTasks();
    await cli("init", "--host", "claude", flag);
    const { env, bin } = pathWith("toolcrib");
    bin.write("claude", `#!/bin/sh\nPATH=/usr/bin:/bin\n${body}\n`, 0o755);
    expect((await toolcrib(root, ["start", "A", "--", "claude"], { env })).stdout).toMatch(
      /"serve".*toolcrib hook claude/s,
    );
    expect((await ok("task.list")).tasks).toMatchObject([{ uncommittedFiles: 0 }]);
  });
});

test("a task in a repository that is not trusted says what it lacks, and gets it when it is resumed", async () => {
  const { cli, write } = await guarded(
    '[tasks]\nsetup = ["cp .env copied"]\ncopy = [".env"]\n',
    { ".gitignore": ".env\n" },
    { trusted: false },
  );
  write(".env", "local");
  expect((await cli("start", "A")).stderr).toContain("not trusted, so [tasks] setup, copy did not apply");
  await cli("trust");
  expect((await cli("resume", "a", "--", "cat", "copied")).stdout).toBe("local");
});

test("resuming copies what has been named since the task began, and leaves the folders that it has", async () => {
  const { start, write } = await withTasks('[tasks]\ncopy = ["cache"]\n', { ".gitignore": ".env\ncache\n" });
  for (const file of [".env", "cache/old"]) write(file, "");
  const task = await start("A");
  rmSync(join(task.path, "cache/old"));
  write("ai-workspace.toml", '[tasks]\ncopy = ["cache", ".env"]\n');
  await task.ok("task.resume");
  expect([".env", "cache/old"].filter((file) => existsSync(join(task.path, file)))).toEqual([".env"]);
});

test("a task whose branch was deleted with its worktree says so, and can be finished", async () => {
  const { start, git } = await withTasks();
  const task = await start("A");
  git("worktree", "remove", task.path);
  git("branch", "--delete", task.branch);
  expect((await task.fails("NOT_FOUND", "task.resume")).next).toContain("task.finish");
  await task.ok("task.finish");
});

test("resuming at a terminal shows the notes beside the diff, and warns of an emptied worktree", async () => {
  const { start, cli } = await withTasks();
  const task = await start("A");
  await task.ok("context.save", { text: "Cents, not euros." });
  expect((await task.ok("task.resume")).warnings).toBeUndefined();
  rmSync(join(task.path, "README.md"));
  rmSync(join(task.path, "ai-workspace.toml"), { force: true });
  const { stdout } = await cli("call", "task.resume", '{"id":"a"}');
  expect(stdout).toMatch(/Cents, not euros.*has been emptied.*-three/s);
});

test("a folder that git no longer knows is kept, and finishing leads to a step that works", async () => {
  const task = await (await withTasks()).start("A");
  rmSync(join(task.path, ".git"));
  expect((await task.fails("CONFLICT", "task.finish")).next).toContain("To keep it: task.resume.");
  await task.ok("task.resume");
  await task.ok("task.finish");
});

test("a task is found again after its worktree or the repository has been moved", async () => {
  const { start, git, root, cli } = await withStream();
  const task = await start("A");
  await task.deliver("a");
  git("worktree", "move", task.path, `${task.path}-moved`);
  expect((await cli("tasks")).stdout).toMatch(/no worktree .* 1 file /);
  await task.fails("CONFLICT", "task.finish");
  expect((await cli("resume", "a", "--", "cat", "a")).stdout).toBe("a");
  renameSync(root, `${root}-moved`);
  expect((await toolcrib(`${root}-moved`, ["resume", "a", "--", "git", "branch", "--show-current"])).stdout).toBe(
    "task/a\n",
  );
});

describe("a change in the main checkout", () => {
  /** A portal's first call always looks for one. Later calls may not, where looking has been slow. */
  const warningFor = async ({ root }, { taskSession }) =>
    (await (await open(root)).call("fs.list", {}, { taskSession })).warning;

  test.each([
    ["a new file", ({ write }) => write("stray.txt", ""), "stray.txt"],
    ["one more edit", ({ write }) => write("README.md", "mine, and more"), "README.md"],
    ["a commit", (repository) => commitIn(repository, "committed.txt"), "committed.txt"],
  ])("is told once, in any portal: %s", async (_name, change, file) => {
    const repository = await withTasks();
    repository.write("README.md", "mine");
    const task = await repository.start("A");
    expect((await task.call("fs.list")).warning).toBeUndefined();
    change(repository);
    expect(await warningFor(repository, task)).toContain(`began: ${file}.`);
    repository.write("another", "");
    expect(await warningFor(repository, task)).toBeUndefined();
  });

  test("is not told where it is to the settings, which belong there", async () => {
    const { start, write } = await withTasks();
    const task = await start("A");
    write("ai-workspace.toml", '[tasks]\ncopy = [".env"]\n');
    expect((await task.call("fs.list")).warning).toBeUndefined();
  });

  test("is not told where another task's merge made it", async () => {
    const repository = await withTasks('[policy]\npublish = "allow"');
    const task = await repository.start("A");
    const other = await repository.start("B");
    await other.deliver("b");
    await other.ok("task.merge");
    expect([repository.exists("b"), await warningFor(repository, task)]).toEqual([true, undefined]);
  });
});

test("the hook names its task or else the open ones, with no store to read", async () => {
  const { start, root, path, write } = await withTasks();
  const hook = async (cwd) =>
    JSON.parse((await toolcrib(cwd, ["hook", "claude"])).stdout).hookSpecificOutput.additionalContext;
  const a = await start("Round\ntotals");
  const b = await start("Other");
  const gone = await start("Gone");
  await gone.ok("task.finish");
  await a.ok("context.save", { text: "Rounding works." });
  const { id } = await a.ok("context.save", { text: "A wrong note." });
  await a.ok("context.forget", { id });
  const board = readFileSync(path(".git/toolcrib/tasks.json"));
  rmSync(path(".git/toolcrib"), { recursive: true });
  write(".git/toolcrib/tasks.json", board);

  const inside = await hook(a.path);
  for (const part of [a.taskSession, a.path, "Round totals", "Rounding works."]) expect(inside).toContain(part);
  expect(inside).not.toContain(b.taskSession);
  expect((await hook(root)).match(/tsk_\w+/g)).toEqual([a.taskSession, b.taskSession]);
  for (const damaged of ["[{", "[null]"]) {
    write(".git/toolcrib/tasks.json", damaged);
    expect(await hook(root)).toMatch(/^(?!.*could not).*get_steering/s);
  }
});

test("init only tells of what existing settings lack, and takes an untouched proposal back", async () => {
  const files = {
    "package.json": '{"scripts": {"test": "node --test"}}',
    "package-lock.json": "{}",
    "tests/fixtures/uv.lock": "",
  };
  const configured = await withTasks('[verify]\ncommands = ["true"]\n', files);
  const { stdout } = await configured.cli("init", "--host", "claude");
  expect([stdout.includes('setup = ["npm ci"]'), stdout.includes("commands =")]).toEqual([true, false]);
  expect(configured.git("status", "--short", "ai-workspace.toml")).toBe("");

  const bare = await withTasks("", files);
  await bare.cli("init", "--host", "claude", "--local");
  expect([bare.read("ai-workspace.local.toml"), bare.git("status", "--short")]).toEqual([
    expect.stringContaining("npm ci"),
    "",
  ]);
  await bare.cli("init", "--remove");
  expect(bare.exists("ai-workspace.local.toml")).toBe(false);
});

test.each([
  [{}, true],
  [{ "vendor/modules.txt": "" }, false],
])("init has Go modules fetched outside the sandbox, unless they are vendored: %j", async (files, fetches) => {
  const { root } = makeRepository({ "go.mod": "module example.com/a\n", "go.sum": "", ...files });
  await toolcrib(root, ["init", "--host", "claude"], { env: pathWith("go").env });
  expect(readFileSync(join(root, "ai-workspace.toml"), "utf8").includes('setup = ["go mod download"]')).toBe(fetches);
});
