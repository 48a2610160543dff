import { describe, expect, test } from "vitest";
import { connect } from "../support/mcp.js";
import { withTasks } from "../support/tasks.js";
import { unruly, withServers } from "../support/upstream.js";

const read = (path) => ({ tool: "fs.read", input: { path } });
const write = (path) => ({ tool: "fs.write", input: { path, content: path } });
const ASKS = { tool: "fs.read", input: { path: ".env" } };
const statuses = ({ results }) => results.map(({ status, error }) => error?.code ?? status);

describe("batch", () => {
  test("runs in order and in the task, gives an envelope for each call, and traces them as its children", async () => {
    const { start, exists, ok } = await withTasks();
    const task = await start("A");
    const { data, traceId } = await task.call("batch", {
      calls: [
        write("a"),
        read("b"),
        { tool: "fs.read", inptu: {} },
        read("a"),
        { tool: "batch", input: { calls: [read("a")] } },
      ],
    });
    expect(statuses(data)).toEqual(["ok", "NOT_FOUND", "VALIDATION_ERROR", "ok", "VALIDATION_ERROR"]);
    expect([data.results[3].taskSession, exists("a")]).toEqual([task.taskSession, false]);
    expect((await ok("trace.get", { id: traceId })).children.map(({ id }) => id)).toEqual(
      data.results.map((result) => result.traceId),
    );
    expect(statuses(await task.ok("batch", { calls: [read("b"), write("c")], stopOnError: true }))).toEqual([
      "NOT_FOUND",
      "CANCELLED",
    ]);
    expect(statuses(await ok("batch", { calls: [write("a")] }))).toEqual(["TASK_SESSION_REQUIRED"]);
  });

  test("runs calls side by side on request", async () => {
    const { ok } = await withTasks('[policy]\nexecute = "allow"');
    const meet = (own, other) => ({
      tool: "shell.run",
      input: { command: `touch ${own}; until [ -e ${other} ]; do sleep 0.05; done` },
    });
    expect(statuses(await ok("batch", { calls: [meet("a", "b"), meet("b", "a")], parallel: true }))).toEqual([
      "ok",
      "ok",
    ]);
  });

  test("stops at a call that needs approval, and a dry run changes nothing", async () => {
    const { ok, asks, exists } = await withTasks("", { ".env": "" });
    const calls = [write("a"), ASKS, write("b")];
    expect((await ok("batch", { calls }, { dryRun: true })).preview).toMatch(/1\. fs.write: allow.*2\. fs.read: ask/s);
    expect(exists("a")).toBe(false);
    const data = await asks("batch", { calls });
    expect([statuses(data), exists("a"), exists("b")]).toEqual([["ok", "approval_required", "CANCELLED"], true, false]);
    expect(data.approvalId).toBe(data.results[1].data.approvalId);
    expect(data.completed).toMatchObject([{ tool: "fs.write", effect: "write" }]);
    expect(data.next).toContain("1 may have changed something: fs.write");
  });

  test.each([3, 50])("keeps %i large results within one budget, each with the rest in an artifact", async (count) => {
    const { root } = await withTasks("", { big: 'a "line"\n'.repeat(1500) });
    const { raw, call } = await connect(root);
    const [{ text }] = (
      await raw({ tool: "batch", input: { calls: [read("README.md"), ...Array(count - 1).fill(read("big"))] } })
    ).content;
    const { results } = JSON.parse(text).data;
    expect([Buffer.byteLength(text) <= 20_000, results.length, results[0].data.text]).toEqual([
      true,
      count,
      expect.stringContaining("three"),
    ]);
    for (const { truncated } of results.slice(1))
      expect((await call("artifact.read", { id: truncated.artifactId, offset: 1000, limit: 1 })).data.text).toBe(
        '1000\ta "line"\n',
      );
  });

  test.each([
    [49, 0],
    [3, 7500],
    [3, 30_000],
  ])(
    "has an envelope for each call where %i large ones precede a request with %i bytes of preview",
    async (count, size) => {
      const { root } = await withTasks('[policy]\ndestructive = "ask"', { big: 'a "line"\n'.repeat(1500) });
      const { raw } = await connect(root);
      const asking = { tool: "shell.run", input: { command: `git reset --hard # ${"x".repeat(size)}` } };
      const [{ text }] = (await raw({ tool: "batch", input: { calls: [...Array(count).fill(read("big")), asking] } }))
        .content;
      const { data } = JSON.parse(text);
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(20_000);
      expect(statuses(data)).toEqual([...Array(count).fill("ok"), "approval_required"]);
      expect(data.results.at(-1).data.approvalId).toBe(data.approvalId);
    },
  );

  test("says how much of a command's output could not be kept", async () => {
    const { call } = await connect((await withTasks()).root);
    const input = { command: "seq 1 3000000" };
    const { totalBytes, storedBytes } = (await call("shell.run", input)).truncated;
    expect(storedBytes).toBeLessThan(totalBytes);
    const { results } = (await call("batch", { calls: [{ tool: "shell.run", input }] })).data;
    expect(results[0].truncated).toMatchObject({ totalBytes, storedBytes });
  });
});

describe("code.run", () => {
  test("filters a large result down to a small answer, in TypeScript, with its calls as children", async () => {
    const { start, ok } = await withServers({ up: unruly().entry });
    const task = await start("A");
    const code = `interface Reply { data: { text: string } }
      const [big, here]: Reply[] = await Promise.all([call("up.big", { megabytes: 20 }), call("up.where")]);
      console.log("lines", { counted: true });
      return { lines: big.data.text.split("\\n").length, cwd: JSON.parse(here.data.text).cwd, failed: (await call("nothing")).status };`;
    const { data, stderr, traceId } = await task.call("code.run", { code });
    expect([data, stderr]).toEqual([
      { result: { lines: 209_721, cwd: task.path, failed: "error" }, calls: 3 },
      'lines {"counted":true}\n',
    ]);
    expect((await ok("trace.get", { id: traceId })).children).toHaveLength(3);
  });

  test("has no way out but call", async () => {
    const { ok } = await withTasks();
    const code = `const outer = call.constructor("return this")();
      return [...["process", "require", "fetch", "setTimeout", "std", "os"].map((name) => typeof outer[name]), await import("node:fs").catch(() => "undefined")];`;
    expect(new Set((await ok("code.run", { code })).result)).toEqual(new Set(["undefined"]));
  });

  test.each([
    ["const a = ;", "VALIDATION_ERROR", "does not parse"],
    ["let a = 1;\nnull.b;", "COMMAND_FAILED", "on line 2: TypeError"],
    ["const f = () => f() + 1; f();", "COMMAND_FAILED", "stack overflow"],
    ["await new Promise(() => {});", "COMMAND_FAILED", "nothing can settle"],
    ["const all = []; for (;;) all.push(new Uint8Array(1e6).fill(1));", "TOO_LARGE", "32 MiB"],
    ["const all = []; for (;;) all.push({ a: [all.length] });", "TOO_LARGE", "32 MiB"],
    ["for (;;) await call('fs.list').catch(() => {});", "TOO_LARGE", "more than 5 calls"],
    ["for (;;) call('fs.list');", "TOO_LARGE", "more than 5 calls"],
  ])("%j is %s", async (code, error, words) => {
    const { fails } = await withTasks("[code]\nmemory_megabytes = 32\ncalls = 5");
    expect((await fails(error, "code.run", { code })).message).toContain(words);
  });

  test("has 256 MiB by default", async () => {
    const { ok, fails } = await withTasks();
    const holding = (megabytes) => ({
      code: `return Array.from({ length: ${megabytes} }, () => new ArrayBuffer(2 ** 20)).length`,
    });
    expect((await ok("code.run", holding(200))).result).toBe(200);
    await fails("TOO_LARGE", "code.run", holding(270));
  });

  test("that never ends blocks no other call, and is stopped with what it has done", async () => {
    const { call, ok, exists } = await withTasks();
    const spinning = call(
      "code.run",
      { code: 'await call("fs.write", { path: "a", content: "" }); for (;;);' },
      { timeout: 8 },
    );
    await expect.poll(() => exists("a")).toBe(true);
    await ok("fs.read", { path: "a" });
    expect(await spinning).toMatchObject({
      error: { code: "TIMEOUT" },
      data: { completed: [{ tool: "fs.write", effect: "write" }] },
    });
  });

  test("stops at a call that needs approval, whatever it catches, and no host repeats what has run", async () => {
    const { root, exists, answer, ok } = await withTasks("", { ".env": "A=1" });
    const { call, client } = await connect(root, { options: { capabilities: { elicitation: {} } } });
    client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { decision: "once" } }));
    const step = (request) => `await call(${JSON.stringify(request)});`;
    const { status, data } = await call("code.run", {
      code: `${step(write("a"))} try { ${step(ASKS)} } finally { ${step(write("b"))} }`,
    });
    expect([status, data.completed, exists("b")]).toEqual([
      "approval_required",
      [expect.objectContaining({ tool: "fs.write" })],
      false,
    ]);
    await answer(data);
    expect((await ok("code.run", { code: `return ${step(ASKS)}` })).result.data.text).toContain("A=1");
  });
});
