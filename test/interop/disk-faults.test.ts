import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { beforeEach, describe, expect, test } from "vitest";
import { BIN } from "../support/command.js";
import { connect } from "../support/mcp.js";
import { makeRepository } from "../support/repository.js";
import { noSmallDisk, onSmallDisk } from "../support/small-disk.js";

const KIB = 1024;
/** Text that git cannot compress much. */
const noise = (bytes) => randomBytes(bytes / 2).toString("hex");
const FREE_SPACE = { code: "UNAVAILABLE", next: expect.stringContaining("free some disk space") };
const OK = { status: "ok" };
const MAIN = { taskSession: "none" };

describe("on a disk of its own", () => {
  beforeEach(({ skip }) => skip(Boolean(noSmallDisk), noSmallDisk || undefined));

  const LARGE = noise(400 * KIB);

  test("a merge that fills the disk leaves the main checkout as it was, and works once there is room", async () => {
    const disk = await onSmallDisk({ a: "one\n", "ai-workspace.toml": '[policy]\npublish = "allow"\n' });
    const { call } = await disk.portal();
    const session = { taskSession: (await call("task.start", { title: "Work" })).data.taskSession };
    await call("fs.write", { path: "a", content: LARGE }, session);
    await call("git.commit", { message: "Grow a" }, session);
    await disk.tracesStored(call);
    disk.fill(250 * KIB);
    const { error } = await call("task.merge", {}, session);
    expect(error).toMatchObject({ ...FREE_SPACE, message: expect.stringContaining("Nothing was merged") });
    disk.free();
    expect(disk.git("status", "--porcelain")).toBe("");
    expect(await call("task.merge", {}, session)).toMatchObject(OK);
  });

  test.for([250, 700])("a rebase that fills the disk loses no commit, with %i KiB free", async (room) => {
    const disk = await onSmallDisk({ a: "one\n" });
    const { call } = await disk.portal();
    const { taskSession, path, branch } = (await call("task.start", { title: "Work" })).data;
    await call("fs.write", { path: "own", content: LARGE }, { taskSession });
    await call("git.commit", { message: "Add own" }, { taskSession });
    writeFileSync(disk.path("a"), noise(800 * KIB));
    disk.git("commit", "--all", "--message=Grow a");
    await disk.tracesStored(call);
    disk.fill(room * KIB);
    const { error } = await call("task.sync", { rebase: true }, { taskSession });
    expect(error).toMatchObject({ ...FREE_SPACE, message: expect.stringContaining("The rebase was undone") });
    disk.free();
    expect(disk.git("-C", path, "status", "--porcelain")).toBe("");
    expect(await call("task.sync", { rebase: true }, { taskSession })).toMatchObject(OK);
    expect(disk.git("log", "-2", "--format=%s", branch).split("\n").slice(0, 2)).toEqual(["Add own", "Grow a"]);
  });

  test("a rebase that has no room for the index loses no commit", async () => {
    const many = Array.from({ length: 2500 }, (_, index) => [`many/${"long".repeat(40)}${index}`, ""]);
    const disk = await onSmallDisk({ a: "one\n", ...Object.fromEntries(many) });
    const { call } = await disk.portal();
    const { taskSession, branch } = (await call("task.start", { title: "Work" })).data;
    const startedAt = Date.now();
    const sync = (input) => call("task.sync", input, { taskSession });
    await call("fs.write", { path: "own", content: "own" }, { taskSession });
    await call("git.commit", { message: "Add own" }, { taskSession });
    writeFileSync(disk.path("a"), "two\n");
    disk.git("commit", "--all", "--message=Change a");
    await disk.tracesStored(call);
    // Once the task's files are this old, the checkpoint tries to write an index of them too, which does not fit either.
    await expect.poll(() => Date.now() - startedAt).toBeGreaterThan(3000);
    disk.fill(350 * KIB);
    const { error } = await sync({ rebase: true });
    expect(error.message).toMatch(/^The rebase .*undone.*Out of diskspace/s);
    disk.free();
    // Whether the undoing needs room for an index too depends on the times of the files.
    if (error.next.includes('{"abort":true}')) expect(await sync({ abort: true })).toMatchObject(OK);
    expect(await sync({ rebase: true })).toMatchObject({ ...OK, data: { by: "rebase" } });
    expect(disk.git("log", "-2", "--format=%s", branch)).toBe("Add own\nChange a");
  });

  const patch = `*** Begin Patch\n*** Update File: a\n-one\n+two\n*** Add File: new/b\n+${LARGE}\n*** End Patch`;

  test.for([
    ["fs.write", { path: "a", content: LARGE }],
    ["fs.patch", { patch }],
    ["git.commit", { message: "Add c", all: true }],
    ["artifact.save", { name: "proof", text: LARGE }],
    ["task.start", { title: "Work" }],
  ])("%s on a full disk changes nothing, says so, and works once there is room", async ([tool, input]) => {
    const disk = await onSmallDisk({ a: "one\n", large: LARGE });
    writeFileSync(disk.path("c"), noise(400 * KIB));
    const { call } = await disk.portal();
    const state = async () => [
      ...[["status", "--porcelain"], ["for-each-ref"], ["worktree", "list"]].map((args) => disk.git(...args)),
      (await call("artifact.list")).data,
      (await call("task.list")).data,
    ];
    const before = await state();
    // With no room the call's trace cannot be written, and with a little its own work cannot.
    for (const spare of [0, 150 * KIB]) {
      await disk.tracesStored(call);
      disk.fill(spare);
      expect((await call(tool, input, MAIN)).error).toMatchObject(FREE_SPACE);
      disk.free();
      expect([await state(), disk.temporaryFiles()]).toEqual([before, []]);
    }
    expect(await call(tool, input, MAIN)).toMatchObject(OK);
    expect((await call("trace.list", { tool })).data.traces.map(({ status }) => status)).toEqual([
      "ok",
      "error",
      "error",
    ]);
  });

  test("content whose record does not fit is not left behind", async () => {
    const disk = await onSmallDisk();
    const { call } = await disk.portal();
    await disk.tracesStored(call);
    disk.fill(LARGE.length);
    // A read, so that nothing is written before its output is.
    const { truncated } = await call("shell.run", { command: `seq -f %015g ${LARGE.length / 16}` });
    expect(truncated).toMatchObject({ artifactId: null, totalBytes: LARGE.length });
    const kept = readdirSync(disk.path(".git/toolcrib/artifacts"), { recursive: true, withFileTypes: true });
    expect(kept.map((entry) => entry.isFile())).toEqual([false]);
  });

  test("a call that fills the disk still answers, and its result and trace are kept once there is room", async () => {
    const disk = await onSmallDisk();
    const { call } = await disk.portal();
    const input = { command: "seq 20000; head -c 9000000 /dev/zero > ../filler; true" };
    const first = await call("shell.run", input, { requestId: "once" });
    expect(first).toMatchObject({ ...OK, truncated: { artifactId: null } });
    expect(first.data.text).toMatch(/^1\n.*could not be stored.*\n20000\n$/s);
    expect(await call("shell.run", input, { requestId: "once", timeout: 5 })).toEqual(first);
    disk.free();
    const other = await disk.portal();
    expect(await other.call("call.wait", { traceId: first.traceId }, { timeout: 10 })).toEqual(first);
    await expect.poll(async () => (await other.call("trace.get", { id: first.traceId })).data).toMatchObject(OK);
  });

  test("init on a full disk harms no file, and a second run completes it", async () => {
    const disk = await onSmallDisk({ "CLAUDE.md": "Ours.\n" });
    for (const spare of [0, 16 * KIB]) {
      disk.fill(spare);
      expect(await disk.toolcrib("init", "--host", "claude")).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("ENOSPC"),
      });
      disk.free();
      expect(readFileSync(disk.path("CLAUDE.md"), "utf8")).toMatch(/^Ours\.\n(\n<!--.*toolcrib:end -->\n)?$/s);
    }
    expect((await disk.toolcrib("init", "--host", "claude")).code).toBe(0);
    expect([JSON.parse(readFileSync(disk.path(".mcp.json"))), disk.temporaryFiles()]).toMatchObject([
      { mcpServers: { toolcrib: {} } },
      [],
    ]);
  });

  test("with a read-only store, reads go on and changes are refused, until it can be written again", async () => {
    const disk = await onSmallDisk({ a: "1" });
    await disk.toolcrib("call", "context.save", '{"text": "Kept."}');
    const state = `${disk.root}/.git/toolcrib`;
    disk.inside("mount", "--bind", "-o", "ro", state, state);
    const { call, steering } = await disk.portal();
    expect(await steering()).toContain("fs.read");
    expect(await call("fs.read", { path: "a" })).toMatchObject(OK);
    expect((await call("fs.write", { path: "b", content: "" })).error).toMatchObject({
      code: "UNAVAILABLE",
      message: expect.stringContaining("store.db"),
      next: expect.stringMatching(/^(?!.*aside).*can be written/),
    });
    disk.inside("mount", "-o", "remount,bind,rw", state);
    expect(await call("fs.write", { path: "b", content: "" })).toMatchObject({ ...OK, data: { created: true } });
    expect((await call("context.list")).data.notes).toMatchObject([{ text: "Kept." }]);
    expect((await call("trace.list", { tool: "fs.read" })).data.traces).toHaveLength(1);
  });
});

test("a write past the system's limit on file size is refused, and the file stays as it was", async () => {
  const { root, read, git } = makeRepository({ a: "1" });
  const { call } = await connect(root, {
    command: ["sh", "-c", 'ulimit -f 2048; exec "$@"', "sh", process.execPath, BIN],
  });
  const { error } = await call("fs.write", { path: "a", content: "x".repeat(3000 * KIB) });
  expect(error).toMatchObject({ code: "TOO_LARGE", next: expect.stringContaining("ulimit -f") });
  expect([read("a"), git("status", "--porcelain")]).toEqual(["1", ""]);
  expect(await call("fs.write", { path: "a", content: "2" })).toMatchObject(OK);
});
