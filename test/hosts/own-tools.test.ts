import { existsSync, writeFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { rule } from "../support/guarded.js";
import { call, drive, OWN_TOOLS, step } from "../support/hosts.js";
import { installGlobally, pack } from "../support/install.js";
import { addRemote, commitIn, withTasks } from "../support/tasks.js";

let installed: Awaited<ReturnType<typeof installGlobally>>;
beforeAll(async () => {
  installed = await installGlobally(await pack());
});

/** A repository that is wired for a host, whose own settings let it use its tools without a prompt. */
async function wired(host, settings = "", allow = ["Bash", "Write"]) {
  // Tasks are below the project, since that is the folder which the harness has each host trust.
  const repository = await withTasks(`[tasks]\nroot = "worktrees"\n${settings}`, {
    ".gitignore": "worktrees\nsettings.local.json\n",
  });
  const { root, cli, git, write } = repository;
  await cli("init", "--host", host);
  git("add", "--all");
  git("commit", "--quiet", "--message=Wire agents");
  write(".claude/settings.local.json", JSON.stringify({ permissions: { allow } }));
  const env = { PATH: installed.path, XDG_STATE_HOME: process.env.XDG_STATE_HOME };
  return {
    ...repository,
    drive: (options) => drive(host, root, { env, ...options }),
    run: async (steps, options = {}) => (await drive(host, root, { env, steps, ...options })).results,
    traces: async () => JSON.parse((await cli("traces", "--json")).stdout).traces.toReversed(),
  };
}

describe.each(Object.keys(OWN_TOOLS))("with the tools of %s", (host) => {
  const { shell, write } = OWN_TOOLS[host];

  test("a denied command does not run, a deletion can be undone, and the traces name the host", async () => {
    const repository = await wired(host, rule("deny", "touch"));
    const { run, path, cli, traces, read } = repository;
    repository.write("notes.txt", "Only here.\n");
    const [denied] = await run([shell("touch denied"), shell("rm notes.txt")]);
    expect(denied).toMatch(/toolcrib: .*rule/);
    expect([existsSync(path("denied")), existsSync(path("notes.txt"))]).toEqual([false, false]);
    expect(await traces()).toMatchObject([
      { tool: "shell.run", caller: `host:${host}`, status: "error" },
      { tool: "shell.run", caller: `host:${host}`, status: "ok" },
    ]);
    await cli("undo");
    expect(read("notes.txt")).toBe("Only here.\n");
  });

  test("a push does not run until it is approved", async () => {
    const repository = await wired(host);
    const { run, cli, answer } = repository;
    const { remote } = addRemote(repository);
    const commit = commitIn(repository, "a");
    const push = shell("git push origin main");
    const driving = run([push, call("approval.wait", { id: "{{apr_[0-9a-f]{12}}}" }), push]);
    // The agent waits for the answer only once its push has come back.
    const isWaiting = async () => (await repository.traces()).some(({ tool }) => tool === "approval.wait");
    await Promise.race([driving, expect.poll(isWaiting, { timeout: 60_000, interval: 300 }).toBe(true)]);
    expect(remote.git("rev-parse", "main")).not.toBe(commit);
    const { approvals } = JSON.parse((await cli("approvals", "--json")).stdout);
    expect(approvals).toMatchObject([{ preview: expect.stringContaining("git push origin main") }]);
    await answer({ approvalId: approvals[0].id });
    await driving;
    expect(remote.git("rev-parse", "main")).toBe(commit);
  });

  test("after task.start, an edit outside the task is refused", async () => {
    const { run, path, ok } = await wired(host);
    const results = await run([
      call("task.start", { title: "Round" }),
      write(path("stray.txt")),
      write("{{Use (/[^ ]+) instead}}"),
    ]);
    const [task] = (await ok("task.list")).tasks;
    expect(results[1]).toContain("the main checkout");
    expect([existsSync(path("stray.txt")), existsSync(`${task.path}/stray.txt`)]).toEqual([false, true]);
  });

  test("a person's message reaches a model that uses only these, after a tool and at the end of its turn", async () => {
    const { start, cli, drive: run } = await wired(host);
    const task = await start("Round");
    const steps = [
      shell("touch first; until [ -e told ]; do sleep 0.1; done"),
      { say: "All done." },
      shell("touch went-on"),
    ];
    // The two messages do not fit in one hook's answer, so the second is left for the end of the turn.
    const driving = run({ steps, cwd: task.path });
    await Promise.race([driving, expect.poll(() => existsSync(`${task.path}/first`), { timeout: 90_000 }).toBe(true)]);
    await cli("tell", "round", `Use cents. ${"x".repeat(5000)}`, "--at", "README.md:2");
    await cli("tell", "round", `Then go on. ${"y".repeat(5000)}`);
    writeFileSync(`${task.path}/told`, "");
    const { results, later } = await driving;
    // Some hosts' tool results count as later lines too.
    const timesHeard = (words) => Math.max(...[results, later].map((texts) => texts.join().split(words).length - 1));
    expect(["On README.md:2", "Use cents.", "Then go on."].map(timesHeard)).toEqual([1, 1, 1]);
    expect(existsSync(`${task.path}/went-on`)).toBe(true);
  });

  test("a message that was left for a task reaches the next model with its prompt", async () => {
    const { start, cli, drive: run } = await wired(host);
    const task = await start("Round");
    await cli("tell", "round", "Left for you.");
    expect((await run({ cwd: task.path })).context).toContain("Left for you.");
  });

  test("a required sandbox holds its shell", async () => {
    const { run, read, path } = await wired(host, '[sandbox]\nmode = "required"\n');
    const [result] = await run([shell(`echo "it's in" > inside; echo out > "$(dirname "$PWD")/escaped"; exit 3`)]);
    expect([existsSync(path("inside")), existsSync(path("../escaped"))], result).toEqual([true, false]);
    expect(read("inside")).toBe("it's in\n");
  });

  test("without toolcrib on PATH, everything runs", async () => {
    const { run, path } = await wired(host, rule("deny", "touch"));
    await run([shell("touch made"), write(path("written"))], { env: {} });
    expect([existsSync(path("made")), existsSync(path("written"))]).toEqual([true, true]);
  });
});

test.each([
  ["gemini", step("grep_search", { pattern: "TOKEN", include_pattern: ".env" })],
  ["copilot", step("grep", { pattern: "TOKEN", paths: ".env", output_mode: "content" })],
  ["opencode", step("grep", { pattern: "TOKEN", include: ".env" })],
])("the search tool of %s does not show a secret file that it is pointed at", async (host, search) => {
  const { run, write, traces } = await wired(host);
  write(".env", "API_TOKEN=a-long-secret-value\n");
  expect((await run([search]))[0]).not.toContain("a-long-secret-value");
  expect(await traces()).toMatchObject([{ tool: "fs.read", status: "approval_required" }]);
});

test("a denied command does not run in Claude Code's Monitor either", async () => {
  const { run, path, write } = await wired("claude", rule("deny", "touch"));
  // Otherwise the model must search for this tool before it is offered.
  const env = { ENABLE_TOOL_SEARCH: "false" };
  write(".claude/settings.local.json", JSON.stringify({ env, permissions: { allow: ["Bash", "Monitor"] } }));
  const results = await run([step("Monitor", { command: "touch denied", description: "A step", timeout_ms: 5000 })]);
  expect(results.at(-1)).toMatch(/toolcrib: .*rule/);
  expect(existsSync(path("denied"))).toBe(false);
});

test("Claude Code's own prompt still stops what toolcrib has no opinion on", async () => {
  const { run, path, traces } = await wired("claude", "", []);
  await run([OWN_TOOLS.claude.write(path("written"))]);
  expect(existsSync(path("written"))).toBe(false);
  expect(await traces()).toMatchObject([{ tool: "fs.write", status: "interrupted" }]);
});

test.each([
  ["a task", true],
  ["a plain worktree, without toolcrib", false],
])("Claude Code's --worktree makes %s", async (_, isInstalled) => {
  const { run, ok, path } = await wired("claude");
  const through = ["sh", "-c", '"$@" --worktree totals', "sh"];
  const [folder] = await run([OWN_TOOLS.claude.shell("pwd")], { through, ...(!isInstalled && { env: {} }) });
  const { tasks } = await ok("task.list");
  expect(tasks.map(({ title }) => title)).toEqual(isInstalled ? ["totals"] : []);
  expect(folder).toContain(tasks[0]?.path ?? path(".claude/worktrees/totals"));
});

test("Copilot CLI, which also runs Claude Code's hooks, has each call traced once", async () => {
  const { run, cli, traces } = await wired("copilot");
  await cli("init", "--host", "claude");
  await run([OWN_TOOLS.copilot.shell("touch made"), call("fs.read", { path: "README.md" })]);
  expect((await traces()).map(({ tool }) => tool)).toEqual(["shell.run", "fs.read"]);
});

test("Claude Code's own rules still hold for a command that is rewritten for the sandbox", async () => {
  const { run, path, write } = await wired("claude", '[sandbox]\nmode = "required"\n');
  write(".claude/settings.local.json", JSON.stringify({ permissions: { allow: ["Bash"], deny: ["Bash(touch:*)"] } }));
  await run(["touch denied", "mkdir allowed"].map(OWN_TOOLS.claude.shell));
  expect([existsSync(path("denied")), existsSync(path("allowed"))]).toEqual([false, true]);
});
