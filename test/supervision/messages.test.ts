import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openPortal } from "../../src/portal/portal.js";
import { toolcrib } from "../support/command.js";
import { connect } from "../support/mcp.js";
import { describeOnEachStore } from "../support/postgres.js";
import { supervised, writeIn } from "../support/supervision.js";
import { CHECKED } from "../support/tasks.js";
import { atTerminal } from "../support/terminal.js";
import { hostSession } from "../support/tool-hooks.js";

describeOnEachStore("messages", () => {
  test("the agent gets each message once, with its line, and no call of a person's takes it", async () => {
    const { start, cli, statusOf } = await supervised();
    const task = await start("Round totals");
    const other = await start("Other");
    await cli("tell", "round-totals", "Say", "$(two)", "--at", "README.md:2");
    await cli("tell", task.taskSession, "And hurry");
    await cli("verify", "round-totals");
    await cli("resume", "round-totals");
    expect((await other.call("fs.list")).messages).toBeUndefined();
    expect(await statusOf(task)).toMatchObject({ unreadMessages: 2 });
    const replies = await Promise.all([task.call("fs.list"), task.call("batch", { calls: [{ tool: "fs.list" }] })]);
    expect(replies.flatMap(({ messages = [] }) => messages)).toMatchObject([
      { text: "Say $(two)", path: "README.md", line: 2, code: "two" },
      { text: "And hurry" },
    ]);
    expect((await task.call("fs.list")).messages).toBeUndefined();
    expect((await statusOf(task)).unreadMessages).toBeUndefined();
  });

  test("a merge is refused while one is unread, and the refusal brings it", async () => {
    const { start, cli } = await supervised();
    const task = await start("A");
    await task.deliver("a");
    await cli("tell", "a", "Wait");
    expect(await task.call("task.merge")).toMatchObject({ error: { code: "CONFLICT" }, messages: [{ text: "Wait" }] });
    await task.asks("task.merge");
  });

  test("a question waits for its answer, which comes once", async () => {
    const { start, cli, needsOf, statusOf } = await supervised();
    const task = await start("A");
    const asking = task.call("person.ask", { question: "Which?", options: ["This", "That"] });
    await expect.poll(() => needsOf(task)).toMatchObject([{ kind: "question", text: "Which?" }]);
    await expect.poll(async () => (await statusOf(task)).agent).toBe("waiting");
    const [{ id }] = await needsOf(task);
    expect((await cli("tasks")).stdout).toContain(`question: Which? (This / That)\n      toolcrib answer ${id} TEXT`);
    await cli("answer", id, "Neither", "one");
    expect(await asking).toMatchObject({ status: "ok", data: { answer: "Neither one" } });
    expect([(await asking).messages, (await task.call("fs.list")).messages]).toEqual([undefined, undefined]);
    expect((await cli("answer", id, "Again")).stderr).toContain("has answered it already");
  });

  test("if the agent has stopped waiting, the next one gets the answer on resuming", async () => {
    const { start, cli, call, needsOf } = await supervised();
    const task = await start("A");
    const gaveUp = await call("person.ask", { question: "Which?" }, { taskSession: "a", timeout: 0.5 });
    await cli("answer", gaveUp.data.questionId, "That");
    expect(await needsOf(task)).toEqual([]);
    expect((await call("task.resume", { id: "a" })).messages).toMatchObject([{ text: "That", answers: "Which?" }]);
  });

  test("hooks bring a message after a tool, on a prompt, and at the end of a turn, which then goes on", async () => {
    const { start, cli, statusOf } = await supervised();
    const task = await start("A");
    const agent = hostSession("claude", task.path);
    const read = agent.format.read("README.md");
    await cli("tell", "a", "First");
    expect((await agent.fire("prompt")).hookSpecificOutput.additionalContext).toContain("First");
    await cli("tell", "a", "Second", "--at", "README.md:1");
    expect((await agent.fire("after", read)).hookSpecificOutput.additionalContext).toContain(
      "On README.md:1\n| one\nSecond",
    );
    expect(await agent.fire("after", read)).toEqual({});
    await cli("tell", "a", "Third");
    expect(await agent.fire("stop")).toEqual({ decision: "block", reason: expect.stringContaining("Third") });
    expect((await statusOf(task)).agent).toBe("working");
    expect(await agent.fire("stop")).toEqual({});
    expect((await statusOf(task)).agent).toBe("idle");
  });
});

describe("over MCP", () => {
  test("a message ends a wait, and is in no stored reply", async () => {
    const { root, start, cli } = await supervised();
    const task = await start("A");
    await task.deliver("a");
    const { call } = await connect(root);
    const inTask = { taskSession: "a" };
    const { data } = await call("task.merge", {}, inTask);
    const waiting = call("approval.wait", { id: data.approvalId }, inTask);
    await expect.poll(async () => (await cli("traces", "--status", "running")).stdout).toContain("approval.wait");
    await cli("tell", "a", "Not yet");
    expect(await waiting).toMatchObject({ status: "running", messages: [{ text: "Not yet" }] });
    await cli("tell", "a", "Once");
    const repeated = () => call("fs.write", { path: "b", content: "" }, { ...inTask, requestId: "r" });
    expect([(await repeated()).messages?.length, (await repeated()).messages]).toEqual([1, undefined]);
  });

  test("a wait that names no task gets the messages of the task that it waits for, and an answer once", async () => {
    const { root, start, cli, needsOf } = await supervised(`${CHECKED}[limits]\nrunning_after_seconds = 5\n`);
    const task = await start("A");
    await task.deliver("a");
    const { call } = await connect(root);
    const { approvalId } = await task.asks("task.merge");
    await cli("tell", "a", "Not yet");
    expect(await call("approval.wait", { id: approvalId })).toMatchObject({ messages: [{ text: "Not yet" }] });
    const { traceId } = await call("person.ask", { question: "Which?" }, { taskSession: "a" });
    await cli("answer", (await needsOf(task)).find(({ kind }) => kind === "question").id, "That");
    expect(await call("call.wait", { traceId })).toMatchObject({ data: { answer: "That" } });
    expect((await task.call("fs.list")).messages).toBeUndefined();
  });

  test("long messages and a long result share one reply's size, and the rest follows", async () => {
    const { root, start, cli } = await supervised(CHECKED, { long: "a line of text\n".repeat(1900) });
    await start("A");
    for (const letter of "xyz") await cli("tell", "a", letter.repeat(5900));
    const { raw } = await connect(root);
    const texts = [];
    for (let reply = 0; reply < 3; reply++)
      texts.push((await raw({ tool: "fs.read", input: { path: "long" }, taskSession: "a" })).content[0].text);
    expect(Math.max(...texts.map((text) => Buffer.byteLength(text)))).toBeLessThanOrEqual(20_000);
    expect(texts.flatMap((text) => JSON.parse(text.split("\n")[0]).messages.map((message) => message.text[0]))).toEqual(
      ["x", "y", "z"],
    );
  });
});

test("a call at a terminal, such as the one that toolcrib tasks suggests, takes no message", async () => {
  const { root, start, cli } = await supervised();
  const task = await start("A");
  await cli("tell", "a", "For the agent");
  expect((await atTerminal(root, ["call", "process.list", "--task", "a"])).output).not.toContain("For the agent");
  expect((await task.call("fs.list")).messages).toMatchObject([{ text: "For the agent" }]);
});

test("a call that is cancelled too late to stop its tool takes no message", async () => {
  const { root, start, cli } = await supervised();
  const task = await start("A");
  await cli("tell", "a", "Keep this");
  const portal = openPortal(root);
  onTestFinished(() => portal.close());
  const stop = new AbortController();
  const write = portal.store.traces.write;
  vi.spyOn(portal.store.traces, "write").mockImplementation((trace) => {
    if (trace.status === "ok") stop.abort();
    return write(trace);
  });
  const request = { tool: "fs.write", input: { path: "a", content: "" }, taskSession: "a" };
  expect(await portal.call(request, { caller: "test", signal: stop.signal })).toMatchObject({ status: "ok" });
  expect((await task.call("fs.list")).messages).toMatchObject([{ text: "Keep this" }]);
});

test("a message can be about a line that the task has removed, also with its whole file", async () => {
  const files = { old: "first\r\nsecond\r\n", moved: "Elsewhere.\n", ".env": "API_TOKEN=s3cr3t-value-123\n" };
  const { start, cli } = await supervised(CHECKED, files);
  const task = await start("A");
  for (const name of ["old", ".env"]) rmSync(join(task.path, name));
  renameSync(join(task.path, "moved"), join(task.path, "new"));
  writeIn(task, "README.md", "one\n");
  const tell = async (at) => (await cli("tell", "a", "Keep it", "--at", at)).stderr;
  for (const at of ["./old:2", "README.md:3", ".env:1"]) expect(await tell(at)).toBe("");
  expect(await tell("old:3")).toContain("only 2 lines");
  expect(await tell("moved:1")).toContain("renamed moved to new");
  const { messages } = await task.call("fs.list");
  expect(messages.map(({ path, line, code, isRemoved }) => [path, line, code, isRemoved])).toEqual([
    ["old", 2, "second", true],
    ["README.md", 3, "three", true],
    [".env", 1, undefined, true],
  ]);
});

test("a message that cannot be sent says why, and none quotes a secret", async () => {
  const { root, start, cli } = await supervised(CHECKED, { ".env": "API_TOKEN=s3cr3t-value-123\n" });
  const task = await start("A");
  for (const [args, why] of [
    [["nope", "Hi"], 'no task "nope"'],
    [["a", " "], "empty"],
    [["a", "x".repeat(7000)], "limit is 6000"],
    [["a", "Hi", "--at", "README.md"], "src/cart.ts:12"],
    [["a", "Hi", "--at", "README.md:9"], "only 3 lines"],
    [["a", "Hi", "--at", "gone:1"], "no file gone"],
    [["a", "Hi", "--at", "../x:1"], "OUTSIDE_WORKSPACE"],
  ])
    expect((await cli("tell", ...args)).stderr).toContain(why);
  for (const command of ["tell", "answer"]) {
    expect((await toolcrib(root, [command, "a", "Hi"], { env: { TOOLCRIB_CHILD: "1" } })).stderr).toContain(
      "Only a person",
    );
    for (const words of ["a Hi", "a -- Hi --help", "-- a --help"])
      expect((await hostSession("claude", root).propose(`toolcrib ${command} ${words}`)).decision).toBe("deny");
  }
  await cli("tell", "a", "Drop s3cr3t-value-123", "--at", ".env:1");
  const { messages } = await task.call("fs.list");
  expect(messages).toMatchObject([{ path: ".env", line: 1 }]);
  expect(JSON.stringify(messages)).not.toContain("s3cr3t");
});

test("the notification command fires for a question, and once when an agent stops with work to review", async () => {
  const { start, call, path } = await supervised(
    `[approvals]\nnotify = 'echo "$TOOLCRIB_NEED: $TOOLCRIB_APPROVAL_REASON" >> .git/told'\n`,
  );
  const told = () => (existsSync(path(".git/told")) ? readFileSync(path(".git/told"), "utf8") : "");
  const task = await start("Round totals");
  const agent = hostSession("claude", task.path);
  await agent.fire("stop");
  await task.deliver("a");
  await agent.fire("stop");
  await agent.fire("stop");
  await call("person.ask", { question: "Is `it` fine?" }, { taskSession: task.taskSession, timeout: 0.3 });
  await expect.poll(told).toBe("review: Round totals: Ready for review: 1 changed file.\nquestion: Is `it` fine?\n");
});
