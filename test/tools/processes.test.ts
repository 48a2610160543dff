import { spawn } from "node:child_process";
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { probeSandbox } from "../../src/policy/sandbox/probe.js";
import { isRunning, parentOf } from "../support/command.js";
import { rule } from "../support/guarded.js";
import { connect } from "../support/mcp.js";
import { isListening, pageAt, pidIn, SERVER } from "../support/servers.js";
import { withTasks } from "../support/tasks.js";

const PORT = '[tasks]\nenv = { PORT = "{port}" }\n';
const UNCONFINED = `${PORT}[policy]\nexecute = "allow"\n[sandbox]\nmode = "off"\n`;
const FILES = {
  "server.js": SERVER,
  "page.txt": "main",
  "package.json": JSON.stringify({ scripts: { dev: "node server.js", show: "echo" } }),
};
const onLinux = test.runIf(process.platform === "linux");

async function inTask(settings = UNCONFINED) {
  const repository = await withTasks(settings, FILES);
  const task = await repository.start("Serve");
  const folder = (name) => repository.path(".git/toolcrib/workplaces", task.taskSession, "processes", name);
  /** Starts a command that prints a process id, and returns that. */
  async function run(name, command) {
    await task.ok("process.start", { name, command });
    return pidIn((await task.ok("process.wait", { name, pattern: "pid \\d+" })).line);
  }
  return { repository, task, folder, run, port: task.ports[0] };
}

test("a script serves on the task's port with no question, is listed, and ends with the task", async () => {
  const { repository, task, port } = await inTask(PORT);
  await task.ok("process.start", { name: "web", script: "dev" });
  expect(await task.ok("process.wait", { name: "web", port })).toMatchObject({ ready: true, port });
  expect(await pageAt(port)).toBe("main");
  await task.fails("CONFLICT", "process.start", { name: "Web", script: "dev" });
  expect((await repository.ok("process.list", { all: true })).processes).toMatchObject([
    { name: "web", state: "running", command: "npm run dev --", taskSession: task.taskSession },
  ]);
  await repository.fails("TASK_SESSION_REQUIRED", "process.stop", { name: "web" });
  await repository.fails("NOT_FOUND", "process.stop", { name: "web" }, { taskSession: "none" });
  const pid = pidIn((await task.ok("process.wait", { name: "web", pattern: "pid \\d+" })).line);
  expect((await task.ok("process.logs", { name: "web" })).text).toContain(`pid ${pid}`);

  await task.ok("fs.write", { path: "new", content: "" });
  await task.fails("CONFLICT", "task.finish");
  expect(await pageAt(port)).toBe("main");
  await task.ok("fs.trash", { path: "new" });
  await task.ok("task.finish");
  expect(await isListening(port)).toBe(false);
});

test("a script takes the task's port in its arguments, and a wrong name gets the right ones", async () => {
  const { task, port } = await inTask(PORT);
  await task.ok("process.start", { name: "a", script: "show", args: ["--port", "{port}", "$(id)"] });
  await task.ok("process.wait", { name: "a", pattern: `^--port ${port} \\$\\(id\\)$` });
  expect((await task.fails("NOT_FOUND", "process.start", { name: "a", script: "dve" })).message).toContain('"dev"');
  await task.fails("VALIDATION_ERROR", "process.start", { name: "a" });
  await task.fails("VALIDATION_ERROR", "process.start", { name: "../a", script: "dev" });
});

test("it outlives a portal that is killed, and another portal reads and stops it", async () => {
  const { repository, task, port } = await inTask();
  const session = { taskSession: task.taskSession };
  const portal = await connect(repository.root);
  await portal.call("process.start", { name: "web", command: "node server.js" }, session);
  const pid = pidIn((await portal.call("process.wait", { name: "web", pattern: "ready" }, session)).data.line);
  process.kill(portal.transport.pid, "SIGKILL");
  await expect.poll(() => portal.transport.pid).toBeNull();
  expect(await pageAt(port)).toBe("main");
  expect(await task.ok("process.stop", { name: "web" })).toMatchObject({ state: "stopped" });
  expect([isRunning(pid), (await task.ok("process.logs", { name: "web" })).text]).toEqual([
    false,
    `pid ${pid} is ready\n`,
  ]);
});

test("a failure gives the output, whether it comes at once, during a wait or as a timeout", async () => {
  const { repository, task, port } = await inTask();
  await task.ok("process.start", {
    name: "late",
    command: "until [ -e go ]; do sleep 0.05; done; echo broke >&2; exit 3",
  });
  const slow = await repository.call(
    "process.wait",
    { name: "late", port },
    { taskSession: task.taskSession, timeout: 0.2 },
  );
  expect([slow.error.code, slow.data.state]).toEqual(["TIMEOUT", "running"]);
  const waiting = task.call("process.wait", { name: "late", pattern: "ready (" });
  await task.ok("fs.write", { path: "go", content: "" });
  expect(await waiting).toMatchObject({ error: { code: "COMMAND_FAILED" }, data: { exitCode: 3, text: "broke\n" } });
  const started = await task.call("process.start", { name: "typo", command: "nodee server.js" });
  const failed = started.error ? started : await task.call("process.wait", { name: "typo" });
  expect(failed.data).toMatchObject({ exitCode: 127, text: expect.stringContaining("not found") });
});

test("a pattern that never ends is refused, and blocks nothing", async () => {
  const { task } = await inTask();
  await task.ok("process.start", { name: "a", command: `echo ${"a".repeat(60)}!; cat` });
  await task.fails("VALIDATION_ERROR", "process.wait", { name: "a", pattern: "^(a+)+$" });
  expect((await task.ok("process.list")).processes).toMatchObject([{ state: "running" }]);
});

test("a log can be followed, stays bounded, and holds no secret", async () => {
  vi.stubEnv("API_TOKEN", "s3cr3t-value-123");
  const { task, folder } = await inTask();
  const step = (file) => `until [ -e ${file} ]; do sleep 0.05; done`;
  const flood = "yes 0123456789012345678901234567890123456789 | head -n 150000";
  await task.ok("process.start", {
    name: "a",
    command: `echo $API_TOKEN; ${step("one")}; echo two; ${step("two")}; ${flood}; echo end; cat`,
  });
  const { cursor } = await task.ok("process.wait", { name: "a", pattern: "masked" });
  expect(readFileSync(join(folder("a"), "0.log"), "utf8")).not.toContain("s3cr3t");
  const following = task.ok("process.logs", { name: "a", after: cursor, wait: 30 });
  await task.ok("fs.write", { path: "one", content: "" });
  expect(await following).toMatchObject({ text: "two\n", cursor: cursor + 4 });

  await task.ok("fs.write", { path: "two", content: "" });
  await task.ok("process.wait", { name: "a", pattern: "^end$" });
  const sizes = readdirSync(folder("a")).map((name) => statSync(join(folder("a"), name)).size);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(2.3 * 2 ** 20);
  expect((await task.ok("process.logs", { name: "a", lines: 2 })).text).toMatch(/^\d{40}\nend\n$/);
  const behind = await task.call("process.logs", { name: "a", after: cursor, lines: 10_000 });
  expect([behind.truncated, behind.data.more, behind.data.skippedBytes > 3e6]).toEqual([undefined, true, true]);
});

onLinux("stopping ends a child that ignores SIGTERM, and one that has left the group", async () => {
  const { task, run } = await inTask();
  const stray = await run("a", "setsid sleep 600 & echo pid $!; cat");
  const deaf = await run("b", "(trap '' TERM; exec sleep 600) & echo pid $!; cat");
  await task.ok("task.finish");
  await expect.poll(() => [stray, deaf].filter(isRunning)).toEqual([]);
});

test("when its supervisor is killed it ends too, and nothing that is stored can lead to a signal", async () => {
  const { task, run, folder } = await inTask();
  const pid = await run("web", "exec node server.js");
  process.kill(parentOf(pid), "SIGKILL");
  await expect.poll(() => isRunning(pid)).toBe(false);
  expect((await task.ok("process.list")).processes).toMatchObject([{ state: "lost" }]);

  // Whichever id the system reuses, the record holds none.
  const bystander = spawn("sleep", ["600"], { detached: true });
  onTestFinished(() => void bystander.kill());
  const record = JSON.parse(readFileSync(join(folder("web"), "process.json"), "utf8"));
  expect(Object.keys(record).filter((key) => typeof record[key] === "number")).toEqual(["startedAt"]);
  writeFileSync(join(folder("web"), "process.json"), JSON.stringify({ ...record, supervisor: String(bystander.pid) }));
  await task.ok("process.stop", { name: "web" });
  await run("web", "exec node server.js");
  await task.ok("task.finish");
  expect(isRunning(bystander.pid)).toBe(true);
});

test("it ends when its worktree is deleted by hand", async () => {
  const { task, run } = await inTask();
  const pid = await run("web", "node server.js");
  rmSync(task.path, { recursive: true });
  await expect.poll(() => isRunning(pid)).toBe(false);
});

onLinux("its addresses are shown, and a port that another program has is not taken for it", async () => {
  const { repository, task, run, port } = await inTask();
  await run("web", "node server.js");
  expect(await task.ok("process.wait", { name: "web" })).toMatchObject({ port, addresses: [`localhost:${port}`] });
  expect((await repository.cli("tasks")).stdout).toContain(`web localhost:${port}`);
  expect(await repository.workspace.getSteering({ taskSession: task.taskSession })).toContain(`web localhost:${port}`);
  await task.ok("process.start", { name: "second", command: "until [ -e go ]; do sleep 0.05; done; node server.js" });
  const wait = () => task.call("process.wait", { name: "second", port });
  const { data, durationMs } = await wait();
  expect(data.warnings).toEqual([expect.stringContaining(`Another program has port ${port}`)]);
  expect(durationMs, "the time that it is given to fail").toBeGreaterThan(1000);
  await task.ok("fs.write", { path: "go", content: "" });
  await expect.poll(async () => (await wait()).data.text).toContain("EADDRINUSE");
});

test("it is no way around policy", async () => {
  const { repository, task } = await inTask(
    `${PORT}[sandbox]\nmode = "off"\n${rule("deny", "docker")}${rule("deny", undefined, "run.show")}`,
  );
  const decide = (input) =>
    repository.decision("process.start", { name: "a", ...input }, { taskSession: task.taskSession });
  const inputs = [
    { script: "dev" },
    { script: "show" },
    { command: "node server.js" },
    { command: "git log" },
    { command: "docker compose up" },
  ];
  expect(await Promise.all(inputs.map(decide))).toEqual(["allow", "deny", "ask", "ask", "deny"]);
  await task.ok("fs.edit", { path: "package.json", old: "node server.js", new: "npm publish" });
  expect(await decide({ script: "dev" })).toBe("ask");
});

describe.runIf((await probeSandbox()).on)("in the sandbox", () => {
  const get = (port) => `node -e 'fetch("http://127.0.0.1:${port}").then((reply) => reply.text()).then(console.log)'`;

  test("a command is reached on the task's port, by the machine and by the task's commands, across a restart", async () => {
    const { task, port } = await inTask(PORT);
    for (const page of ["one", "x".repeat(3e6)]) {
      await task.ok("fs.write", { path: "page.txt", content: page });
      expect(await task.ok("process.start", { name: "web", command: "node server.js" })).toMatchObject({
        sandboxed: true,
      });
      expect(await task.ok("process.wait", { name: "web" })).toMatchObject({ addresses: [`localhost:${port}`] });
      expect((await Promise.all([port, port, port].map(pageAt))).map((text) => text === page)).toEqual([
        true,
        true,
        true,
      ]);
      expect((await task.ok("shell.run", { command: `${get(port)} | wc -c` })).text.trim()).toBe(
        String(page.length + 1),
      );
      await task.ok("process.stop", { name: "web" });
      expect(await isListening(port)).toBe(false);
    }
  });

  test("it reaches a server of its task that starts later, and no other port or folder", async () => {
    const { repository, task, port } = await inTask(PORT);
    const other = createServer((socket) => socket.end("HTTP/1.0 200 OK\r\n\r\nother")).listen(0, "127.0.0.1");
    onTestFinished(() => void other.close());
    await expect.poll(() => other.listening).toBe(true);
    const tries = `${get(other.address().port)}; touch ${repository.path("escaped")}; echo tried`;
    await task.ok("process.start", {
      name: "client",
      command: `${tries}; until ${get(port)} 2>/dev/null; do sleep 0.1; done; cat`,
    });
    await task.ok("process.wait", { name: "client", pattern: "^tried" });
    await task.ok("process.start", { name: "web", script: "dev" });
    await task.ok("process.wait", { name: "client", pattern: "^main$" });
    expect((await task.ok("process.logs", { name: "client" })).text).toMatch(/ECONNREFUSED.*Read-only file system/s);
    await task.ok("task.finish");
  });
});
