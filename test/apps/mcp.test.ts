import { writeFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { isRunning } from "../support/command.js";
import { connect, envelopeOf, PROTOCOLS } from "../support/mcp.js";
import { makeFolder, makeRepository } from "../support/repository.js";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const IMPATIENT = { "ai-workspace.toml": "[limits]\nrunning_after_seconds = 0.3\n" };
const UNTIL_GO = "echo begun; until [ -e go ]; do sleep 0.02; done; echo finished";
const WITH_CHILD = "sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait";

const childOf = (repository) => vi.waitFor(() => repository.read("pid"), { timeout: 20_000 });

describe.each(Object.keys(PROTOCOLS))("protocol %s", (protocol) => {
  test("a client reads steering, searches, reads, edits and commits", async () => {
    const repository = makeRepository({ "src/a.ts": 'const greeting = "hi\\n";\n' });
    const { client, raw, call, steering } = await connect(repository.path("src"), { protocol });
    expect(client.getNegotiatedProtocolVersion()).toBe(protocol);

    const listing = await client.listTools();
    expect(listing.tools.map(({ name }) => name)).toEqual(["get_steering", "call"]);
    expect(JSON.stringify(listing).length).toBeLessThan(2000);
    expect(await steering()).toContain("fs.edit {path: string, old: string, new: string, all?: boolean}");
    expect((await call("fs.search", { pattern: "greeting" })).data.text).toMatch(/^src\/a.ts:1:const/);

    const read = await raw({ tool: "fs.read", input: { path: "src/a.ts" } });
    const [line, ...text] = read.content[0].text.split("\n");
    expect(read.content).toHaveLength(1);
    expect(read.structuredContent).toBeUndefined();
    expect(text).toEqual(['1\tconst greeting = "hi\\n";']);
    expect(JSON.parse(line)).toEqual({
      status: "ok",
      data: { totalLines: 1 },
      stderr: "",
      durationMs: expect.any(Number),
      traceId: expect.stringMatching(/^[0-9a-f]{32}$/),
      apiVersion: "1",
    });

    await call("fs.edit", { path: "src/a.ts", old: "hi", new: "hello" });
    const { data, traceId } = await call("git.commit", { message: "Greet properly" });
    expect(repository.git("show", `${data.commit}:src/a.ts`)).toContain("hello");
    expect((await call("trace.get", { id: traceId })).data.caller).toBe("mcp:test-client");
    expect((await raw({ tool: "fs.read", input: { path: "nope" } })).isError).toBe(true);
  });

  test("cancelling a call ends its process group", async () => {
    const repository = makeRepository();
    const { raw, call } = await connect(repository.root, { protocol });
    const cancel = new AbortController();
    const calling = raw({ tool: "shell.run", input: { command: WITH_CHILD } }, { signal: cancel.signal });
    const pid = await childOf(repository);
    cancel.abort();
    await expect(calling).rejects.toThrow();
    await expect.poll(() => isRunning(pid)).toBe(false);
    await expect
      .poll(async () => (await call("trace.list", { tool: "shell.run" })).data.traces[0].errorCode)
      .toBe("CANCELLED");
  });

  test("a long call reports progress", async () => {
    const repository = makeRepository();
    const { raw } = await connect(repository.root, { protocol });
    const messages = [];
    const onprogress = ({ message }) => messages.push(message) && message === "begun" && repository.write("go", "");
    expect(envelopeOf(await raw({ tool: "shell.run", input: { command: UNTIL_GO } }, { onprogress })).status).toBe(
      "ok",
    );
    expect(messages).toContain("begun");
  });

  test("a request past the size limit is refused, and the connection lives on", async () => {
    const { call } = await connect(makeRepository().root, { protocol });
    expect((await call("fs.write", { path: "a", content: "x".repeat(33 * 2 ** 20) })).error.code).toBe("TOO_LARGE");
    expect((await call("fs.write", { path: "a", content: "x".repeat(12 * 2 ** 20) })).status).toBe("ok");
  });
});

test("an image comes back as an image block", async () => {
  const { raw } = await connect(makeRepository({ "dot.dat": Buffer.from(PNG, "base64") }).root);
  const { content } = await raw({ tool: "fs.read", input: { path: "dot.dat" } });
  expect(content[1]).toEqual({ type: "image", mimeType: "image/png", data: PNG });
  expect(content[0].text).not.toContain(PNG);
});

test("the whole arguments may arrive as a JSON string", async () => {
  const { raw } = await connect(makeRepository({ a: "text" }).root);
  expect(envelopeOf(await raw('{"tool":"fs.read","input":{"path":"a"}}')).data.text).toBe("1\ttext");
  expect(envelopeOf(await raw("{broken")).error.next).toContain('{"tool": "NAME"');
});

test("a command that reads stdin never gets the protocol stream, and nor does a git hook", async () => {
  const repository = makeRepository();
  repository.write(".git/hooks/pre-commit", "#!/bin/sh\ncat > stolen\n", 0o755);
  repository.write("a", "1");
  const { call } = await connect(repository.root);
  const replies = await Promise.all([
    call("shell.run", { command: "cat; echo end" }),
    call("git.commit", { message: "A", all: true }),
    call("fs.read", { path: "a" }),
  ]);
  expect(replies.map(({ status }) => status)).toEqual(["ok", "ok", "ok"]);
  expect(replies[0].data.text).toBe("end\n");
  expect(repository.read("stolen")).toBe("");
});

test("a slow call blocks no other", async () => {
  const { call } = await connect(makeRepository().root);
  const slow = call("shell.run", { command: UNTIL_GO });
  expect((await call("fs.write", { path: "go", content: "" })).status).toBe("ok");
  expect((await slow).data.text).toBe("begun\nfinished\n");
});

test("a slow call answers running, and call.wait returns its envelope, in another portal too", async () => {
  const repository = makeRepository(IMPATIENT);
  const [first, second] = await Promise.all([connect(repository.root), connect(repository.root)]);
  const { status, traceId, data } = await first.call("shell.run", { command: UNTIL_GO }, { requestId: "r" });
  expect(status).toBe("running");
  expect(data.next).toContain(traceId);
  expect(await first.call("call.wait", { traceId })).toMatchObject({ status: "running", traceId });
  expect(await second.call("shell.run", { command: UNTIL_GO }, { requestId: "r" })).toMatchObject({
    status: "running",
    traceId,
  });
  repository.write("go", "");
  for (const { call } of [first, second]) {
    await expect
      .poll(() => call("call.wait", { traceId }))
      .toMatchObject({ status: "ok", traceId, data: { text: "begun\nfinished\n" } });
  }
  expect((await first.call("call.wait", { traceId: "f".repeat(32) })).error.code).toBe("NOT_FOUND");
});

test("a requestId holds for calls that answered running before they could claim it", async () => {
  const repository = makeRepository(IMPATIENT);
  const slow = makeFolder();
  // Policy asks git about the file that the command writes, and this git takes longer than the limit.
  writeFileSync(slow.path("git"), `#!/bin/sh\nsleep 0.4\nPATH=\${PATH#*:} exec git "$@"\n`, { mode: 0o755 });
  const env = { PATH: `${slow.root}:${process.env.PATH}` };
  const portals = await Promise.all([connect(repository.root, { env }), connect(repository.root, { env })]);
  async function append({ call }) {
    let reply = await call("shell.run", { command: "sleep 1; echo ran >> count" }, { requestId: "r" });
    const { traceId } = reply;
    while (reply.status === "running") reply = await call("call.wait", { traceId });
    return reply;
  }
  const replies = [...(await Promise.all(portals.map(append))), await append(portals[0])];
  expect(repository.read("count")).toBe("ran\n");
  expect(replies).toMatchObject(Array(3).fill({ status: "ok", traceId: replies[0].traceId }));
});

test("call.cancel stops a running call, which keeps its output so far", async () => {
  const { call } = await connect(makeRepository(IMPATIENT).root);
  const { traceId } = await call("shell.run", { command: UNTIL_GO });
  await expect.poll(async () => (await call("call.wait", { traceId })).data.progress).toBe("begun");
  await call("call.cancel", { traceId });
  await expect
    .poll(() => call("call.wait", { traceId }))
    .toMatchObject({ error: { code: "CANCELLED" }, data: { text: "begun\n" } });
});

test.each([
  ["closes stdin", ({ client }) => client.close(), "error"],
  ["sends SIGTERM", ({ transport }) => process.kill(transport.pid, "SIGTERM"), "error"],
  ["kills the portal outright", ({ transport }) => process.kill(transport.pid, "SIGKILL"), "interrupted"],
])("when the host %s, commands end and the trace says so", async (_how, leave, status) => {
  const repository = makeRepository();
  const portal = await connect(repository.root);
  portal.call("shell.run", { command: WITH_CHILD }).catch(() => {});
  const pid = await childOf(repository);
  // A child can run before its portal has had the turn in which it tells the reaper.
  await portal.client.listTools();
  await leave(portal);
  await expect.poll(() => isRunning(pid)).toBe(false);
  const { call } = await connect(repository.root);
  await expect.poll(async () => (await call("trace.list", { tool: "shell.run" })).data.traces[0].status).toBe(status);
});

test("a repeat of an interrupted request says that its outcome is unknown, and does not run", async () => {
  const repository = makeRepository();
  const request = ["shell.run", { command: `echo ran >> count; ${WITH_CHILD}` }, { requestId: "once" }];
  const doomed = await connect(repository.root);
  doomed.call(...request).catch(() => {});
  await childOf(repository);
  process.kill(doomed.transport.pid, "SIGKILL");
  const { call } = await connect(repository.root);
  expect((await call(...request)).error.message).toContain("outcome is unknown");
  expect(repository.read("count")).toBe("ran\n");
});
