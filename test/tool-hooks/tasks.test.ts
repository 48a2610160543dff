import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { BIN } from "../support/command.js";
import { makeFolder } from "../support/repository.js";
import { hooked, hostSession, NO_OPINION, refused } from "../support/tool-hooks.js";

test("a session that runs in a task changes neither the main checkout nor another task", async () => {
  const { start, path, root } = await hooked("claude");
  const [own, other] = [await start("Own"), await start("Other")];
  const agent = hostSession("claude", own.path);
  expect(await agent.write(path("a/b.txt"))).toEqual(refused(`main checkout.*Use ${own.path}/a/b.txt`));
  expect(await agent.write(`${other.path}/b.txt`)).toEqual(refused(other.taskSession));
  for (const command of [
    `cd ${root} && npm install`,
    `git -C ${root} commit -am x`,
    `echo a > ${root}/b`,
    `cp a ${root}`,
  ])
    expect(await agent.propose(command), command).toEqual(refused(/main checkout/));
  for (const command of [`cat ${root}/README.md`, `git -C ${root} log`, `cp ${root}/README.md copy`, "npm install"])
    expect(await agent.propose(command), command).toEqual(NO_OPINION);
  expect(await agent.write(`${own.path}/b.txt`)).toEqual(NO_OPINION);
});

test("a session that starts a task through call is in it until it is finished, and no other session is", async () => {
  const { agent, call, inTask, path, root } = await hooked("claude");
  const envelope = await call("task.start", { title: "Own" });
  await agent.use(["mcp__toolcrib__call", { tool: "task.start" }], () => [{ text: JSON.stringify(envelope) }]);
  expect(await agent.write(path("a"))).toEqual(refused(/main checkout/));
  expect(await agent.propose("npm install")).toEqual(refused(`cd ${envelope.data.path}`));
  expect(await agent.propose(`cd ${envelope.data.path} && npm install`)).toEqual(NO_OPINION);
  expect(await hostSession("claude", root, { session: "two" }).write(path("a"))).toEqual(NO_OPINION);
  await inTask(envelope.data).ok("task.finish");
  expect(await agent.write(path("a"))).toEqual(NO_OPINION);
});

test("where tasks are required, a host's own tools only read the main checkout", async () => {
  const { agent, path, start } = await hooked("claude", "[tasks]\nrequired = true\n");
  const task = await start("Own");
  expect(await agent.propose(`mv ${task.path}/README.md ${path("a")}`)).toEqual(refused(/task\.start/));
  expect(await agent.write(path("a"))).toEqual(refused(/task\.start/));
  expect(await agent.propose("touch a")).toEqual(refused(/task\.start/));
  expect(await agent.propose("git status")).toEqual(NO_OPINION);
});

test("undo reverts a host's calls one at a time, and leaves what a person has written since the turn", async () => {
  const { agent, cli, read, write, ok } = await hooked("claude");
  await agent.run("echo first > README.md");
  await agent.run("echo second > README.md");
  await agent.fire("stop");
  write("mine.txt", "mine");
  expect((await ok("checkpoint.list")).checkpoints.map(({ files }) => files)).toEqual([["README.md"], ["README.md"]]);
  await cli("undo");
  expect([read("README.md"), read("mine.txt")]).toEqual(["first\n", "mine"]);
});

test("git.commit takes what a host's tools wrote, and leaves a person's file", async () => {
  const { agent, write, path, ok } = await hooked("claude");
  write("mine.txt", "mine");
  await agent.use(agent.format.write(path("a.txt"), "a"), () => writeFileSync(path("a.txt"), "a"));
  await agent.run("echo b > b.txt");
  expect(await ok("git.commit", { message: "Write" })).toMatchObject({
    files: ["a.txt", "b.txt"],
    leftOut: ["mine.txt"],
  });
});

test("a failed command is traced with its task and its exit code", async () => {
  const { start, traces } = await hooked("claude");
  const { path, taskSession } = await start("Own");
  const agent = hostSession("gemini", path);
  await agent.use(agent.format.shell("make"), () => ({ llmContent: "Output: no\nExit Code: 2" }));
  expect((await traces()).at(-1)).toMatchObject({ taskSession, caller: "host:gemini", errorCode: "COMMAND_FAILED" });
});

test("a task's agent is working, waiting, idle or gone", async () => {
  const { start, json } = await hooked("claude");
  const agent = hostSession("claude", (await start("Own")).path);
  const state = async () => (await json("tasks")).tasks[0].agent;
  const states = [await state()];
  for (const step of [
    () => agent.fire("prompt"),
    () => agent.propose("git push"),
    () => agent.propose("ls"),
    () => agent.fire("stop"),
    () => agent.fire("end"),
  ]) {
    await step();
    states.push(await state());
  }
  expect(states).toEqual(["none", "working", "waiting", "working", "idle", "none"]);
});

test("when a host is killed, its agent is gone and its open call is interrupted", async () => {
  const { start, json, traces } = await hooked("claude");
  const { path } = await start("Own");
  const input = JSON.stringify({ session_id: "one", tool_name: "Bash", tool_input: { command: "make" } });
  const script = `require("child_process").execFileSync(process.execPath, [${JSON.stringify(BIN)}, "hook", "claude", "PreToolUse"], { input: process.argv[1] }); console.log(); setInterval(() => {}, 1000)`;
  const host = spawn(process.execPath, ["-e", script, input], { cwd: path });
  onTestFinished(() => void host.kill());
  await once(host.stdout, "data");
  expect((await json("tasks")).tasks).toMatchObject([{ agent: "working", host: "claude" }]);
  host.kill("SIGKILL");
  await once(host, "close");
  expect((await json("tasks")).tasks).toMatchObject([{ agent: "none" }]);
  expect((await traces()).find(({ tool }) => tool === "shell.run").status).toBe("interrupted");
});

test("undo removes a file that a host's first call has written, even among dependencies", async () => {
  const { agent, cli, path, write } = await hooked("claude", "", { ".gitignore": "node_modules\n" });
  write("node_modules/a/index.js", "");
  for (const file of [path("a.txt"), path("node_modules/a/b.js")]) {
    await agent.use(agent.format.write(file, "a"), () => writeFileSync(file, "a"));
    await cli("undo");
    expect(existsSync(file)).toBe(false);
  }
});

test("git may discard a task's own files unasked, and no others", async () => {
  const { start, root } = await hooked("claude");
  const { path } = await start("Own");
  const other = makeFolder().root;
  const agent = hostSession("claude", path);
  expect(await agent.propose("git reset --hard")).toEqual(NO_OPINION);
  for (const command of [`git -C ${other} reset --hard`, `cd ${other} && git clean -fdx`, "cd $A && git checkout ."])
    expect((await agent.propose(command)).decision, command).toBe("ask");
  const both = `cd ${path} && git reset --hard && cd ${root} && git reset --hard`;
  expect((await hostSession("claude", root, { session: "two" }).propose(both)).decision).toBe("ask");
});

test("a command that begins with cd into the task is in the task to its end", async () => {
  const { agent, call, root } = await hooked("claude");
  const envelope = await call("task.start", { title: "Own" });
  await agent.use(["mcp__toolcrib__call", { tool: "task.start" }], () => [{ text: JSON.stringify(envelope) }]);
  const { path } = envelope.data;
  for (const command of [
    `cd ${path} && make; make check`,
    `cd "${path}" || exit 1\nmake`,
    `cd ${path} && cat > a.py <<'END'\nprint(1)\nEND\npython3 a.py`,
    `cd ${path} && $PYTHON a.py`,
    `pushd ${path} > /dev/null && make && popd`,
    `TASK=${path}; cd "$TASK" && git checkout -- .`,
  ])
    expect(await agent.propose(command), command).toEqual(NO_OPINION);
  for (const command of [`cd ${path}/missing; make`, `cd ${path}; cd ${root}; make`, `(cd ${path} && make); make`])
    expect(await agent.propose(command), command).toEqual(refused(/main checkout/));
});

describe.each([
  ["its own prompt", "make", true],
  ["toolcrib's question", "git push", false],
])("while a host shows %s", (_name, command, firesPermission) => {
  async function waiting() {
    const repository = await hooked("claude", '[policy]\nexecute = "allow"\n');
    const { agent } = repository;
    await agent.run("echo agent > agent.txt");
    const call = [agent.format.shell(command), { id: "asked" }];
    await agent.fire("before", ...call);
    if (firesPermission) await agent.fire("PermissionRequest", ...call);
    // A file's time may lag behind the clock by a few milliseconds.
    const askedAt = Date.now();
    await expect.poll(Date.now).toBeGreaterThan(askedAt + 50);
    return { ...repository, finish: () => agent.fire("after", ...call) };
  }

  test("a person's edit stays theirs if the command never runs", async () => {
    const { agent, write, ok } = await waiting();
    write("mine.txt", "mine");
    await agent.fire("prompt");
    expect((await ok("checkpoint.list")).checkpoints).toMatchObject([{ files: ["agent.txt"] }]);
    expect((await ok("git.commit", { message: "Write" })).leftOut).toEqual(["mine.txt"]);
  });

  test("a command that then runs can be undone, even if another call has seen its first changes", async () => {
    const { write, ok, finish, cli, exists } = await waiting();
    write("early.txt", "");
    await ok("shell.run", { command: "node --eval 0" });
    write("late.txt", "");
    await finish();
    expect((await cli("undo")).code).toBe(0);
    expect(["early.txt", "late.txt", "agent.txt"].map((name) => exists(name))).toEqual([false, false, true]);
  });
});

test("a host's shell in a task may not use the stash that it shares with the person", async () => {
  const { start, agent: inMain } = await hooked("claude");
  const agent = hostSession("claude", (await start("Own")).path, { session: "two" });
  expect(await agent.propose("git stash; make; git stash pop")).toEqual(refused(/shared.*shell\.run/s));
  expect(await agent.propose("git stash list")).toEqual(NO_OPINION);
  expect(await inMain.propose("git stash")).toEqual(NO_OPINION);
});
