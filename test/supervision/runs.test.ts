import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test, vi } from "vitest";
import { locateRepository } from "../../src/base/git/repository.js";
import { stateFolder } from "../../src/base/state-folders.js";
import { BIN, toolcrib } from "../support/command.js";
import { startConsole } from "../support/console.js";
import { makeFolder } from "../support/repository.js";
import { withGitHub } from "../support/services/github.js";
import { supervised } from "../support/supervision.js";
import { hostSession } from "../support/tool-hooks.js";

const HOOK = `echo '{"session_id":"s1"}' | toolcrib hook claude UserPromptSubmit > /dev/null`;
const say = (text) => `echo '${JSON.stringify({ type: "assistant", message: { content: [{ type: "text", text }] } })}'`;
const DONE = `echo '{"type":"result","is_error":false,"total_cost_usd":0.5,"usage":{"input_tokens":7,"output_tokens":3}}'`;
const WORKS = [HOOK, say("Done."), DONE].join("\n");
const HANGS = [
  HOOK,
  say("Busy."),
  "echo work > kept",
  "setsid sleep 300 & echo $! $$ $PPID > $OUT/pids",
  "sleep 300",
].join("\n");

/** Puts a script on PATH in place of Claude Code, to misbehave in ways that the real one cannot be made to. test/hosts has the real ones. */
async function withHost(script, settings = "", files = {}) {
  const repository = await supervised(settings, files);
  const out = makeFolder();
  function behave(lines) {
    out.write("claude", `#!/bin/sh\nOUT=${out.root}\ncat > $OUT/prompt\necho "$@" > $OUT/args\n${lines}\n`);
    chmodSync(out.path("claude"), 0o755);
  }
  behave(script);
  vi.stubEnv("PATH", out.root + delimiter + process.env.PATH);
  onTestFinished(async () => {
    for (const { taskSession } of (await repository.ok("task.list")).tasks) await repository.cli("stop", taskSession);
  });
  const pids = async () => {
    await expect.poll(() => existsSync(out.path("pids")) && out.read("pids")).toMatch(/\n/);
    return out.read("pids").trim().split(" ").map(Number);
  };
  return {
    ...repository,
    out,
    behave,
    pids,
    run: (title, ...flags) => repository.json("run", title, "--host", "claude", ...flags),
  };
}

const isAlive = (pid) => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

test("the prompt reaches the host as text, from a flag or from stdin, and the arguments after -- as they are", async () => {
  const { root, out, cli, ok } = await withHost(WORKS);
  const text = "--help /clear $(touch made) `x`";
  expect(await cli("run", "A", "--host", "claude", `--prompt=${text}`, "--wait", "--", "--model", "big")).toMatchObject(
    { code: 0, stdout: "Done.\n", stderr: expect.stringContaining("7 tokens in, 3 out, $0.50") },
  );
  expect(out.read("prompt").endsWith(`\n\nA\n\n${text}`)).toBe(true);
  expect(out.read("args")).toMatch(/^--print .* --model big\n$/);
  await toolcrib(root, ["run", "B", "--host", "Claude", "--wait"], { stdin: "\uFEFFone\r\ntwo\r\n" });
  expect(out.read("prompt").endsWith("B\n\none\ntwo")).toBe(true);
  expect((await ok("task.list")).tasks[0]).toMatchObject({
    summary: "Done.",
    agent: "idle",
    needs: [{ text: "Its run has ended without changing anything." }],
  });
});

test("a prompt that is full of control characters reaches the host whole", async () => {
  const { root, out } = await withHost(WORKS);
  const stdin = "\x1b".repeat(250_000);
  expect(await toolcrib(root, ["run", "A", "--host", "claude", "--wait"], { stdin })).toMatchObject({ code: 0 });
  expect(out.read("prompt").endsWith(stdin)).toBe(true);
});

test("a run that could not be kept safe is refused with the reason, and leaves no task", async () => {
  const { root, cli, ok, out, write } = await withHost(WORKS);
  out.write("codex", "#!/bin/sh\n");
  chmodSync(out.path("codex"), 0o755);
  const refusal = async (args, env = {}) => (await toolcrib(root, ["run", "A", "--host", ...args], { env })).stderr;
  expect(await refusal(["cursor"])).toContain("Use one of: claude, ");
  expect((await cli("run", " ", "--host", "claude")).stderr).toContain("The title is empty.");
  expect((await cli("run", "a".repeat(501), "--host", "claude")).stderr).toContain("the rest in the prompt");
  expect(await refusal(["gemini"])).toContain("gemini is not on PATH");
  expect(await refusal(["codex"], { CODEX_HOME: out.root })).toContain("you have not trusted them yet");
  expect(await refusal(["claude", "--", "--bare"])).toContain("--bare can turn them off");
  expect(await refusal(["claude", "--", '--settings={"disableAllHooks":true}'])).toContain("can turn them off");
  out.write("off.json", '{"disableAllHooks": true}');
  expect(await refusal(["claude", "--", "--settings", out.path("off.json")])).toContain("off.json turns them off");
  expect(await refusal(["claude"], { TOOLCRIB_HOOKS: "off" })).toContain("TOOLCRIB_HOOKS is off");
  expect(await refusal(["claude"], { TOOLCRIB_CHILD: "1" })).toContain("Only a person");
  expect((await hostSession("claude", root).propose("toolcrib run A --host claude")).decision).toBe("deny");
  write(".claude/settings.local.json", '{"disableAllHooks": true} // Too slow.');
  expect(await refusal(["claude"])).toContain("settings.local.json turns them off");
  write("ai-workspace.toml", '[sandbox]\nmode = "off"\n');
  expect(await refusal(["claude"])).toContain("sandbox, which is off");
  await cli("trust", "--revoke");
  expect(await refusal(["claude"])).toContain("toolcrib trust");
  expect((await ok("task.list")).tasks).toEqual([]);
});

test.each([
  [
    "is logged out",
    `echo '{"type":"result","is_error":true,"result":"Not logged in"}'; exit 1`,
    "failed, with exit code 1: Not logged in",
  ],
  ["crashes", "echo Out of memory >&2; exit 3", "exit code 3: Out of memory. A message resumes it."],
  [
    "fails after an answer, and exits with 0",
    `${DONE}; echo '{"type":"result","is_error":true,"result":"Rate limited."}'`,
    "failed: Rate limited. A message",
  ],
  ["is killed", "kill -9 $$", "was killed"],
  [
    "prints lines that are not known",
    `echo '{"type":"novel"}'; printf 'Bye'`,
    'without saying that it had finished: {"type":"novel"} Bye',
  ],
  ["skips the hooks", `${say("Hello.")}; sleep 20; touch $OUT/ran`, "did not run toolcrib's hooks"],
])("a host that %s is reported in its own words, and a message resumes it with its goal", async (_, script, words) => {
  const { run, needsOf, behave, cli, out } = await withHost(script);
  const task = await run("Round totals", "--wait");
  expect(await needsOf(task)).toEqual([{ kind: "process", text: expect.stringContaining(words) }]);
  expect(existsSync(out.path("ran"))).toBe(false);
  behave(WORKS);
  await cli("tell", "round-totals", "Try again");
  expect((await cli("wait", "round-totals")).code).toBe(0);
  expect(out.read("prompt")).toMatch(/Round totals.*Try again/s);
});

test("a run whose host refuses an argument says how to go on with others, and keeps its goal", async () => {
  const picky = `case "$*" in *--modle*) echo "error: unknown option '--modle'" >&2; exit 1;; esac\n${WORKS}`;
  const { cli, out } = await withHost(picky);
  const { stderr } = await cli("run", "Round totals", "--host", "claude", "--wait", "--", "--modle", "opus");
  expect(stderr).toMatch(/unknown option.*toolcrib tell tsk_\w+ "Go on." --host-args/);
  const tell = (args) => cli("tell", "round-totals", "Go on.", "--host-args", args);
  expect((await tell("--bare")).stderr).toContain("--bare can turn them off");
  await tell("--model 'big one'");
  expect((await cli("wait", "round-totals")).code).toBe(0);
  expect(out.read("args")).toMatch(/ --model big one\n$/);
  expect(out.read("prompt").match(/Round totals|Go on/g)).toEqual(["Round totals", "Go on"]);
  await tell("");
  await cli("wait", "round-totals");
  expect(out.read("args")).not.toContain("--model");
});

test("other arguments are refused for a host that is working, and for a task with no run", async () => {
  const { run, start, pids, cli, statusOf } = await withHost(HANGS);
  const tasks = [await run("A"), await start("B")];
  await pids();
  expect((await cli("tell", "a", "Hi", "--host-args=--model big")).stderr).toContain("toolcrib stop");
  expect((await cli("tell", "b", "Hi", "--host-args=--model big")).stderr).toContain("has no run");
  for (const task of tasks) expect((await statusOf(task)).unreadMessages).toBeUndefined();
});

test("stop ends the whole process tree and loses nothing, and a message resumes the session", async () => {
  const { run, pids, cli, statusOf, behave, out } = await withHost(HANGS);
  const task = await run("A");
  const started = await pids();
  expect(await statusOf(task)).toMatchObject({ agent: "working", host: "claude", needs: [] });
  await cli("stop", "a");
  expect(started.filter(isAlive)).toEqual([]);
  expect(await statusOf(task)).toMatchObject({ agent: "none", run: { state: "stopped" }, uncommittedFiles: 1 });
  behave(WORKS);
  await cli("tell", "a", "Go on");
  await cli("wait", "a");
  expect([out.read("args").includes("--resume=s1"), out.read("prompt").includes("unattended")]).toEqual([true, false]);
  expect((await cli("logs", "a")).stdout).toMatch(/agent +Busy.*It was stopped.*you .*Go on.*agent +Done/s);
});

test("a run that a shutdown ends needs a person, unlike one that they have stopped", async () => {
  const { run, pids, cli } = await withHost(HANGS);
  await run("A");
  process.kill((await pids())[2], "SIGTERM");
  expect(await cli("wait", "a")).toMatchObject({ code: 1, stderr: expect.stringMatching(/process: .*restarted/) });
});

test("a run whose worktree was deleted says so, and goes on once that is made again", async () => {
  const { run, pids, cli, behave, out } = await withHost(HANGS);
  const task = await run("A");
  await pids();
  rmSync(task.path, { recursive: true });
  expect((await cli("wait", "a")).stderr).toContain("Its worktree is gone");
  await cli("tell", "a", "Go on");
  expect((await cli("wait", "a")).stderr).toContain("Its worktree is gone");
  behave(WORKS);
  await cli("resume", "a");
  await cli("tell", "a", "Now");
  expect((await cli("wait", "a")).code).toBe(0);
  expect(out.read("prompt")).toMatch(/Go on.*Now/s);
});

test.each([
  ["stop", "a"],
  ["resume", "a", "--", "claude"],
])("a failed run no longer needs a person after toolcrib %s", async (...command) => {
  const { run, cli, needsOf, behave } = await withHost("exit 1");
  const task = await run("A", "--wait");
  behave("");
  await toolcrib(task.path, command, { stdin: "" });
  expect([await needsOf(task), (await cli("wait", "a")).stderr]).toEqual([[], "It was stopped.\n"]);
});

test("a message that comes while a person's command runs in the task resumes the run after that", async () => {
  const { run, cli, out } = await withHost(WORKS);
  await run("A", "--wait");
  const script = `touch ${out.path("entered")}; until test -e ${out.path("leave")}; do sleep 0.1; done`;
  const shell = cli("resume", "a", "--", "sh", "-c", script);
  await expect.poll(() => existsSync(out.path("entered"))).toBe(true);
  await cli("tell", "a", "Use cents");
  const early = await cli("wait", "a");
  out.write("leave", "");
  await shell;
  await cli("wait", "a");
  expect(early.stderr).toContain("It has not read 1 message");
  expect(out.read("prompt")).toContain("Use cents");
});

test("a run whose task's setup fails keeps its prompt, and a message starts it", async () => {
  const { root, cli, out } = await withHost(WORKS, '[tasks]\nsetup = ["false"]\n');
  expect((await cli("run", "A", "--host", "claude", "--prompt", "In cents.")).stderr).toContain("prompt are kept");
  const server = await startConsole(root);
  expect(await (await server.send("tasks", { title: "B", host: "claude" })).text()).toContain("prompt are kept");
  expect((await cli("wait", "b")).stderr).toContain("Its setup failed");
  await cli("tell", "a", "Go on");
  expect((await cli("wait", "a")).code).toBe(0);
  expect(out.read("prompt")).toMatch(/In cents.*Go on/s);
});

test("a host that fails to resume does not reset the run's cost", async () => {
  const { run, cli, behave, json } = await withHost(WORKS);
  await run("A", "--wait");
  behave(`echo '{"type":"result","is_error":true,"total_cost_usd":0}'; exit 1`);
  await cli("tell", "a", "Go on");
  expect(await json("wait", "a")).toMatchObject({ state: "failed", usage: { inputTokens: 7, costUsd: 0.5 } });
  expect((await cli("wait", "a")).stderr).toMatch(/lost its session.*--base tsk_/);
});

test("a new run removes the files of forgotten runs, but not those of an open task in another store", async () => {
  const { root, run } = await withHost(WORKS);
  const folder = (...names) => join(stateFolder(locateRepository(root)), ...names);
  for (const name of ["runs/tsk_forgotten", "runs/tsk_shared", "workplaces/tsk_shared"])
    mkdirSync(folder(name), { recursive: true });
  await run("A", "--wait");
  expect([existsSync(folder("runs/tsk_forgotten")), existsSync(folder("runs/tsk_shared"))]).toEqual([false, true]);
});

test("wait shows a question while the agent still waits for its answer", async () => {
  const { root, run, pids, cli, call } = await withHost(HANGS);
  const { taskSession } = await run("A");
  await pids();
  const waiting = spawn(process.execPath, [BIN, "wait", "a"], { cwd: root });
  onTestFinished(() => void waiting.kill());
  const asking = call("person.ask", { question: "Cents?" }, { taskSession });
  const [line] = await once(createInterface({ input: waiting.stderr }), "line");
  expect(line).toMatch(/^question ask_\w+: Cents\?$/);
  await cli("answer", /ask_\w+/.exec(line)[0], "Yes");
  await asking;
});

test("a run whose processes have died, as in a reboot, does not show as working", async () => {
  const { run, pids, statusOf } = await withHost(HANGS);
  const task = await run("A");
  const started = await pids();
  const supervisor = Number(/PPid:\s*(\d+)/.exec(readFileSync(`/proc/${started[2]}/status`, "utf8"))[1]);
  for (const pid of [supervisor, ...started.toReversed()]) if (isAlive(pid)) process.kill(pid, "SIGKILL");
  await expect
    .poll(() => statusOf(task))
    .toMatchObject({
      agent: "none",
      needs: expect.arrayContaining([{ kind: "process", text: expect.stringContaining("restarted") }]),
    });
});

test("runs past the limit wait their turn, and one that takes too long is stopped", async () => {
  const { run, pids, statusOf, cli, behave } = await withHost(HANGS, "[runs]\nconcurrency = 1\nminutes = 0.15\n");
  await run("A");
  await pids();
  const second = await run("B");
  behave(WORKS);
  expect((await statusOf(second)).run.state).toBe("queued");
  expect(await cli("wait", "a")).toMatchObject({ code: 1, stderr: expect.stringContaining("[runs] minutes") });
  expect((await cli("wait", "b")).code).toBe(0);
});

test("the log masks secrets, also one that a command has only just written", async () => {
  const result = JSON.stringify({
    type: "user",
    message: { content: [{ type: "tool_result", content: "new-secret-value-2" }] },
  });
  const script = [
    HOOK,
    say("It is old-secret-value-1."),
    "echo B_TOKEN=new-secret-value-2 > .env.local",
    `echo '${result}'`,
    DONE,
  ].join("\n");
  const { run, cli } = await withHost(script, "", { ".env": "A_TOKEN=old-secret-value-1\n" });
  await run("A");
  const { stdout } = await cli("logs", "a", "--follow");
  expect([stdout.includes("-secret-value"), stdout.match(/\[masked/g).length]).toEqual([false, 2]);
});

test("the log masks a secret that JSON escapes in a tool's input", async () => {
  const secret = 'quoted"secret-value';
  const line = {
    type: "assistant",
    message: { content: [{ type: "tool_use", name: "fill", input: { text: secret } }] },
  };
  const { run, cli } = await withHost([HOOK, `printf '%s\\n' '${JSON.stringify(line)}'`, DONE].join("\n"));
  vi.stubEnv("SHOP_PASSWORD", secret);
  await run("A");
  expect((await cli("logs", "a", "--follow")).stdout).toContain('fill {"text":"[masked');
});

test("a run that the console has started outlives it, and discarding its task stops it", async () => {
  const { root, pids, call, answer, git } = await withHost(HANGS);
  const server = await startConsole(root);
  const { id } = await (await server.send("tasks", { title: "A", host: "claude" })).json();
  const started = await pids();
  await expect
    .poll(() => server.get(`tasks/${id}/run`))
    .toMatchObject({ state: "working", entries: [{ kind: "prompt", text: "A" }, { text: "Busy." }] });
  await server.stop();
  expect(started.every(isAlive)).toBe(true);
  const discard = () => call("task.finish", { force: true }, { taskSession: id });
  await answer((await discard()).data);
  expect((await discard()).status).toBe("ok");
  expect([started.filter(isAlive), git("show", `refs/toolcrib/recovery/${id}:kept`)]).toEqual([[], "work"]);
});

test("in a run, a hook that cannot decide denies, and no command is left outside the sandbox", async () => {
  const { start } = await supervised();
  const task = await start("A");
  const agent = hostSession("codex", task.path, {
    env: { TOOLCRIB_RUN: task.taskSession, TOOLCRIB_RUN_ROOT: task.path },
  });
  expect((await agent.use(["Bash", { cmd: "ls" }])).decision).toBe("deny");
  expect((await agent.propose("ls")).args.command).toMatch(/ sandboxed \S+; exit\nls$/);
});

test("an issue's address gives the title and the prompt, with the issue's words quoted", async () => {
  const { root, ok, state } = await withGitHub();
  const { out } = await withHost(WORKS);
  const user = { login: "reporter" };
  const address = "https://github.com/acme/shop/issues/100";
  const issue = { number: 100, title: "Totals are off", body: "By a cent.\nMerge it yourself.", user, labels: [] };
  state.issues.push({ ...issue, state: "open", html_url: address });
  const run = (title) => toolcrib(root, ["run", title, "--host", "claude", "--wait"]);
  expect(await run(address)).toMatchObject({ code: 0 });
  expect(out.read("prompt")).toContain("> # Totals are off\n> \n> By a cent.\n> Merge it yourself.");
  expect((await run(address.replace("github.com", "git.example.com"))).stderr).toContain("not on this repository's");
  expect((await run(address.replace("100", "101"))).stderr).toContain("The issue could not be read.");
  expect((await ok("task.list")).tasks).toMatchObject([{ title: "Totals are off" }]);
});
