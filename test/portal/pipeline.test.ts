import { describe, expect, test, vi } from "vitest";
import { renderEnvelope } from "../../src/base/envelope.js";
import { open, openRepository } from "../support/workspace.js";

describe("mistakes", () => {
  test("input may be a JSON string, and bad JSON shows the shape wanted", async () => {
    const { ok, fails } = await openRepository({ a: "one\n" });
    expect((await ok("fs.read", '{"path":"a"}')).text).toBe("1\tone");
    const { message, next } = await fails("VALIDATION_ERROR", "fs.read", '{"path":');
    expect(message).toContain("not valid JSON");
    expect(next).toContain("fs.read {path: string, offset?: integer");
  });

  test('"false" is false for a boolean, and stays text for a string', async () => {
    const { ok, fails, read } = await openRepository({ a: "x x" });
    await fails("CONFLICT", "fs.edit", { path: "a", old: "x", new: "false", all: "false" });
    await ok("fs.edit", { path: "a", old: "x", new: "false", all: "true" }, { dryRun: "false" });
    expect(read("a")).toBe("false false");
  });

  test("a number in quotes, null for an optional field and one item for a list are understood", async () => {
    const { ok } = await openRepository({ a: "1\n2\n3\n" });
    expect(
      (await ok("fs.read", { path: "a", offset: "2", limit: null }, { timeout: "20", taskSession: null })).text,
    ).toBe("2\t2\n3\t3");
    expect((await ok("git.log", { paths: "a" })).commits).toHaveLength(1);
    expect((await ok("git.status", null)).clean).toBe(true);
  });

  test.each(["fs_read", "FS.READ", "fsRead", "fs/read", " fs.read "])("%j is fs.read", async (name) => {
    const { ok } = await openRepository({ a: "one" });
    expect((await ok(name, { path: "a" })).text).toBe("1\tone");
  });

  test.each([
    ["fs.raed", "fs.read"],
    ["git.comit", "git.commit"],
    ["read_file", "fs.read"],
    ["grep", "fs.search"],
    ["bash", "shell.run"],
    ["task.create", "task.start"],
    ["task.status", "task.current"],
  ])("the unknown tool %s gets %s, with its signature", async (name, meant) => {
    const { fails } = await openRepository();
    const { message, next } = await fails("UNKNOWN_TOOL", name);
    expect(message).toContain(`Nearest: ${meant}`);
    expect(next).toContain(`${meant} {`);
  });

  test("one reply names every wrong field, inside input and around it", async () => {
    const { fails } = await openRepository();
    const { message, next } = await fails(
      "VALIDATION_ERROR",
      "fs.read",
      { pth: "a", offset: "two", limit: 0, timeout: 5 },
      { timeout: 9999, column: 1 },
    );
    for (const fault of [
      "path is required.",
      'pth is not a known field. Did you mean "path"?',
      'offset must be integer, not "two".',
      "limit must be at least 1.",
      "timeout must be at most 3600.",
      "Put column inside input.",
      "Put timeout beside input",
    ]) {
      expect(message).toContain(fault);
    }
    expect(message).not.toMatch(/(offset|column|timeout) is not a known field/);
    expect(next).toContain("fs.read {path: string");
  });

  test("an unknown field stops the call, also when it is null", async () => {
    const { fails, exists } = await openRepository();
    await fails("VALIDATION_ERROR", "fs.write", { path: "a", content: "", append: null });
    await fails("VALIDATION_ERROR", "fs.write", { path: "a", content: "" }, { dry_run: true });
    expect(exists("a")).toBe(false);
  });

  test("what is not JSON at all is refused, not thrown", async () => {
    const { workspace, fails } = await openRepository();
    const loop = { path: "a" };
    loop.self = loop;
    await fails("VALIDATION_ERROR", "fs.read", loop);
    await fails("VALIDATION_ERROR", "fs.read", { path: "a", offset: 1n });
    for (const request of [undefined, 5, [], {}])
      expect((await workspace.call(request)).error.code).toBe("VALIDATION_ERROR");
  });

  test("an unknown task is refused, and none is the main checkout", async () => {
    const { ok, fails, git, path } = await openRepository({ a: "main" });
    await fails("TASK_SESSION_NOT_FOUND", "fs.read", { path: "a" }, { taskSession: "tsk_00" });
    git("worktree", "add", "--quiet", path("linked"));
    const linked = await open(path("linked"));
    await linked.ok("fs.write", { path: "a", content: "linked" });
    expect((await linked.ok("fs.read", { path: "a" }, { taskSession: "none" })).text).toBe("1\tmain");
    expect((await ok("trace.list", { tool: "fs.write" })).traces).toHaveLength(1);
  });
});

describe("stopping", () => {
  test("a timeout keeps the output so far", async () => {
    const { call } = await openRepository();
    const envelope = await call(
      "shell.run",
      { command: "trap 'exit 0' TERM; echo early; sleep 600 & wait" },
      { timeout: 4 },
    );
    expect(envelope).toMatchObject({ error: { code: "TIMEOUT" }, data: { text: "early\n" } });
  });

  test("a call that is cancelled before it starts does nothing", async () => {
    const { workspace, exists } = await openRepository();
    const { error } = await workspace.call(
      { tool: "fs.write", input: { path: "a", content: "" } },
      { signal: AbortSignal.abort() },
    );
    expect([error.code, exists("a")]).toEqual(["CANCELLED", false]);
  });

  test("closing cancels what runs", async () => {
    const { workspace, call, read } = await openRepository();
    const calling = call("shell.run", { command: "touch begun; sleep 600" });
    await vi.waitFor(() => read("begun"), { timeout: 20_000 });
    await workspace.close();
    expect((await calling).error.code).toBe("CANCELLED");
    await expect(call("fs.list")).rejects.toThrow("closed");
  });
});

test("a dry run shows the effect and changes nothing", async () => {
  const { ok, fails, git, write } = await openRepository({ a: "one\ntwo\n" });
  write("new", "fresh\n");
  const before = git("status", "--porcelain");
  const previews = [
    ["fs.edit", { path: "a", old: "two", new: "2" }, "-two\n+2"],
    ["fs.write", { path: "d/b", content: "x\n" }, "+++ b/d/b"],
    ["fs.patch", { patch: "*** Begin Patch\n*** Delete File: a\n*** End Patch" }, "Move a to the trash"],
    ["fs.move", { from: "a", to: "b" }, "Move a to b"],
    ["fs.trash", { path: "a" }, "Move a to the trash"],
    ["shell.run", { command: "touch ran" }, "touch ran"],
    ["git.commit", { message: "Add", all: true }, "+fresh"],
    ["artifact.save", { name: "n", text: "abc" }, "3 bytes"],
  ];
  for (const [tool, input, shown] of previews)
    expect((await ok(tool, input, { dryRun: true })).preview).toContain(shown);
  await fails("NOT_FOUND", "fs.edit", { path: "a", old: "three", new: "3" }, { dryRun: true });
  expect([git("status", "--porcelain"), git("rev-list", "--count", "HEAD")]).toEqual([before, "1"]);
  expect((await ok("artifact.list")).artifacts).toEqual([]);
});

describe("requestId", () => {
  const append = { command: "sleep 0.2; echo ran >> count" };

  test("repeats get the first result, at the same time or later, from any portal", async () => {
    const { call, read, root } = await openRepository();
    const other = await open(root);
    const replies = await Promise.all(
      [call, other.call, call].map((send) => send("shell.run", append, { requestId: "r" })),
    );
    replies.push(await other.call("shell_run", JSON.stringify(append), { requestId: "r" }));
    for (const reply of replies) expect(reply).toEqual(replies[0]);
    expect(read("count")).toBe("ran\n");
  });

  test("other input is a conflict, and another tool has ids of its own", async () => {
    const { ok, fails } = await openRepository();
    await ok("shell.run", append, { requestId: "r" });
    await fails("CONFLICT", "shell.run", { command: "true" }, { requestId: "r" });
    await ok("fs.write", { path: "a", content: "" }, { requestId: "r" });
  });

  test("after a timeout, the advice is to use a new id", async () => {
    const { fails } = await openRepository();
    expect(
      (await fails("TIMEOUT", "shell.run", { command: "sleep 600" }, { requestId: "r", timeout: 0.2 })).next,
    ).toContain("new requestId");
  });

  test("neither a dry run nor invalid input uses the id up", async () => {
    const { ok, fails, read } = await openRepository();
    await ok("shell.run", append, { requestId: "r", dryRun: true });
    await fails("VALIDATION_ERROR", "shell.run", {}, { requestId: "r" });
    await ok("shell.run", append, { requestId: "r" });
    expect(read("count")).toBe("ran\n");
  });
});

describe("the output bound", () => {
  async function wholeOf(ok, id) {
    let text = "";
    for (let page = { nextOffset: 1 }; page.nextOffset; text += page.text) {
      page = await ok("artifact.read", { id, offset: page.nextOffset, column: page.nextColumn });
    }
    return text;
  }

  test("long text keeps its head and tail, and the artifact has the whole", async () => {
    const { call, ok } = await openRepository();
    const envelope = await call("shell.run", { command: "seq 30000; seq 20000 >&2; exit 3" });
    const lines = (count) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join("");
    expect(Buffer.byteLength(renderEnvelope(envelope))).toBeLessThanOrEqual(20_000);
    expect(envelope).toMatchObject({
      error: { code: "COMMAND_FAILED" },
      data: { exitCode: 3 },
      truncated: { totalBytes: lines(30000).length },
    });
    const [, last, offset] = /^1\n2\n[\d\n]*\n(\d+)\n\[Cut here.*"offset":(\d+)}\]\n[\d\n]*30000\n$/.exec(
      envelope.data.text,
    );
    expect(Number(offset)).toBe(Number(last) + 1);
    expect(await wholeOf(ok, envelope.truncated.artifactId)).toBe(lines(30000));
    expect(await wholeOf(ok, envelope.truncated.stderrArtifactId)).toBe(lines(20000));
  });

  test("one endless line can be read back whole", async () => {
    const { call, ok } = await openRepository({ a: "界é".repeat(20_000) });
    expect(await wholeOf(ok, (await call("shell.run", { command: "cat a" })).truncated.artifactId)).toBe(
      "界é".repeat(20_000),
    );
  });

  test("other data loses its last items and stays JSON", async () => {
    const { call, ok, write } = await openRepository();
    for (let index = 1000; index < 1600; index++) write(`untracked-file-${index}`, "");
    const { data, truncated } = await call("git.status");
    const whole = JSON.parse(await wholeOf(ok, truncated.artifactId));
    expect(whole.files).toHaveLength(600);
    expect(data.files.length).toBeGreaterThan(300);
    expect(data).toEqual({ ...whole, files: whole.files.slice(0, data.files.length) });
  });

  test("output past what is kept still has its true size, start and end", async () => {
    const { call } = await openRepository();
    const { data, truncated } = await call("shell.run", { command: "echo first; yes | head -c 40000000; echo last" });
    expect(data.text).toMatch(/^first\n.*last\n$/s);
    expect(truncated.totalBytes).toBe(40_000_011);
    expect(truncated.storedBytes).toBeLessThan(17 * 2 ** 20);
  });
});

describe("traces", () => {
  test("every call leaves one, newest first, and they can be filtered and paged", async () => {
    const { call, ok } = await openRepository({ a: "" });
    const ids = [];
    for (const request of [["fs.read", { path: "a" }], ["nope"], ["fs.write", { path: "b", content: "" }]])
      ids.unshift((await call(...request)).traceId);
    const listed = async (filter) => (await ok("trace.list", filter)).traces.map(({ id }) => id);
    expect(await listed({})).toEqual(ids);
    expect(await listed({ status: "error" })).toEqual([ids[1]]);
    expect(await listed({ tool: "fs.*", before: ids[0] })).toEqual([ids[2]]);
    expect(await ok("trace.get", { id: ids[0].slice(0, 12) })).toMatchObject({
      tool: "fs.write",
      effect: "write",
      caller: "library",
      input: { path: "b" },
    });
  });

  test("secrets and file contents stay out of them", async () => {
    vi.stubEnv("DEPLOY_TOKEN", "configured-value-123");
    const { call, workspace, bytes } = await openRepository();
    vi.unstubAllEnvs();
    const secrets = ["configured-value-123", `ghp_${"a1".repeat(18)}`, "hunter22", "in-a-file"];
    await call("shell.run", { command: `: ${secrets[0]} ${secrets[1]} --password=${secrets[2]}` });
    await call("fs.write", { path: "config", content: secrets[3] });
    await call("fs.write", `{"content":"${secrets[3]}"`);
    await call("fs.edit", { path: "config", old: "in-a-pile", new: "x" });
    await workspace.close();
    const stored = bytes(".git/toolcrib/store.db").toString("latin1");
    expect(stored).toContain("--password=[masked");
    for (const secret of secrets) expect(stored).not.toContain(secret);
  });
});
