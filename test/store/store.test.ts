import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { locateRepository } from "../../src/base/git/repository.js";
import { sharingOf } from "../../src/portal/services/team-store.js";
import { Locks } from "../../src/store/locks.js";
import { createStore } from "../../src/store/store.js";
import { connect } from "../support/mcp.js";
import { describeOnPostgres, queryPostgres, useDatabase } from "../support/postgres.js";
import { makeRepository } from "../support/repository.js";
import { withTasks } from "../support/tasks.js";
import { open, openRepository } from "../support/workspace.js";

const DAY = 24 * 3600 * 1000;
const TRACE = {
  tool: "t",
  effect: null,
  task: null,
  caller: "",
  input: "{}",
  result: null,
  status: "ok",
  errorCode: null,
  errorMessage: null,
  artifactId: null,
  durationMs: 0,
};

function storeOf(repository = makeRepository()) {
  const folder = repository.path(".git/toolcrib");
  const locks = new Locks(folder);
  const store = createStore(folder, locks, sharingOf(locateRepository(repository.root)));
  const close = vi.fn(() => store.close().finally(() => locks.close()));
  onTestFinished(() => close.mock.calls.length || close());
  return { store, folder, close, another: () => storeOf(repository) };
}

describe("the store, on SQLite", () =>
  suite(async (folder) => {
    const entries = readdirSync(join(folder, "artifacts"), { recursive: true, withFileTypes: true });
    return entries.filter((entry) => entry.isFile()).length;
  }));

describeOnPostgres("the store, on PostgreSQL", () => {
  let url = "";
  beforeEach(async () => {
    url = await useDatabase();
  });
  suite(async () => {
    const [{ nspname }] = await queryPostgres(url, "select nspname from pg_namespace where nspname like 'toolcrib%'");
    return (await queryPostgres(url, `select distinct hash from ${nspname}.contents`)).length;
  });
});

/** `contentsIn` counts the different contents that artifacts have. */
function suite(contentsIn) {
  test("eight processes create and write one store at once, and no record is lost", async () => {
    const repository = makeRepository();
    const portals = await Promise.all(Array.from({ length: 8 }, () => connect(repository.root)));
    const work = async ({ call, client }, index) => {
      const saves = Array.from({ length: 15 }, (_, round) =>
        call("artifact.save", { name: "shared", text: `${index} ${round}` }),
      );
      const reads = Array.from({ length: 15 }, () => call("tools.describe", { name: "fs.read" }));
      const replies = await Promise.all([...saves, ...reads]);
      await client.close();
      return replies;
    };
    const replies = (await Promise.all(portals.map(work))).flat();
    expect(replies.filter(({ status }) => status !== "ok")).toEqual([]);
    const { store } = storeOf(repository);
    const traces = await store.traces.list({ status: "ok", limit: 1000 });
    expect(traces.map(({ id }) => id).sort()).toEqual(replies.map(({ traceId }) => traceId).sort());
    expect((await store.artifacts.list({ limit: 1000 })).map(({ version }) => version).sort((a, b) => a - b)).toEqual(
      Array.from({ length: 120 }, (_, index) => index + 1),
    );
    expect((await store.traces.usage({ by: "hour", since: 0 })).tools).toMatchObject([{ calls: 120 }, { calls: 120 }]);
  });

  test("artifacts are versioned by name and stored by content", async () => {
    const { ok, fails, path } = await openRepository({ "report.txt": "first\n" });
    const one = await ok("artifact.save", { name: "report", path: "report.txt" });
    const two = await ok("artifact.save", { name: "report", text: "second\n" });
    const copy = await ok("artifact.save", { name: "copy", text: "first\n" });
    expect([one.version, two.version, copy.hash]).toEqual([1, 2, one.hash]);
    expect(await ok("artifact.save", { name: "report", text: "second\n" })).toEqual(two);
    expect(await contentsIn(path(".git/toolcrib"))).toBe(2);
    expect((await ok("artifact.list", { name: "report" })).artifacts.map(({ id }) => id)).toEqual([two.id, one.id]);
    expect((await ok("artifact.read", { id: "report" })).text).toBe("second\n");
    await ok("artifact.delete", { id: one.id });
    await fails("NOT_FOUND", "artifact.read", { id: one.id });
    expect((await ok("artifact.read", { id: copy.id })).text).toBe("first\n");
    await fails("VALIDATION_ERROR", "artifact.save", { name: "neither" });
  });

  test("retention drops what is old or in surplus, and keeps each name's latest version", async () => {
    const { store, folder } = storeOf();
    const now = Date.now();
    for (let age = 0; age < 5000; age++) store.traces.queue({ ...TRACE, id: `t${age}`, startedAt: now - age });
    await store.traces.flush();
    await store.outcomes.claim("call", { key: "key", inputHash: "" });
    // Versions that are saved within one millisecond still have an order.
    const clock = vi.spyOn(Date, "now").mockReturnValue(now);
    for (const [name, kind, text] of [
      ["a", "saved", "old"],
      ["a", "saved", "new"],
      ["o", "output", "12345"],
      ["o", "output", "67890"],
    ]) {
      await store.artifacts.save({ name, kind, task: null }, Buffer.from(text));
    }
    clock.mockRestore();
    const left = async () => ({
      traces: (await store.traces.list({ limit: 10_000 })).length,
      artifacts: (await store.artifacts.list({ limit: 10 })).map(({ name, version }) => name + version).sort(),
      files: await contentsIn(folder),
      outcome: Boolean(await store.outcomes.get("call")),
    });
    const retention = { days: 30, traces: 100, outputBytes: 8 };

    expect(await store.prune(retention, { now })).toBe(true);
    expect(await left()).toEqual({ traces: 100, artifacts: ["a1", "a2", "o2"], files: 3, outcome: true });
    expect(await store.prune(retention, { now: now + 1000 })).toBe(false);
    await store.prune(retention, { now: now + 31 * DAY });
    expect(await left()).toEqual({ traces: 0, artifacts: ["a2"], files: 1, outcome: false });
    expect(await store.traces.usage({ by: "hour", since: 0 })).toEqual({ tools: [], periods: [] });
  });

  test("retention drops a finished task, unless an open one builds on it", async () => {
    const repository = await withTasks('[policy]\ndestructive = "allow"\n');
    const [finished, parent] = [await repository.start("Finished"), await repository.start("Parent")];
    const child = await repository.start("Child", { base: parent.taskSession });
    const { store } = storeOf(repository);
    for (const { taskSession } of [finished, parent]) await store.tasks.update(taskSession, { status: "finished" });
    const kept = () =>
      Promise.all([finished, parent, child].map(async (task) => Boolean(await store.tasks.get(task.taskSession))));
    const retention = { days: 30, traces: 100, outputBytes: 8 };
    await store.prune(retention, { now: Date.now() + 29 * DAY });
    expect(await kept()).toEqual([true, true, true]);
    await store.prune(retention, { now: Date.now() + 31 * DAY });
    expect(await kept()).toEqual([false, true, true]);
  });

  test("a portal applies the retention by itself, to the trash too", async () => {
    const { ok, workspace, root } = await openRepository({ a: "" });
    await ok("fs.trash", { path: "a" });
    await workspace.close();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 31 * DAY });
    onTestFinished(() => vi.useRealTimers());
    const later = await open(root);
    await later.ok("fs.list");
    await expect
      .poll(async () => (await later.call("fs.restore", { path: "a" }, { dryRun: true })).error?.code)
      .toBe("NOT_FOUND");
    expect((await later.ok("trace.list", { tool: "fs.trash" })).traces).toEqual([]);
  });

  test("any bytes and any text come back as they were", async () => {
    const { store } = storeOf();
    for (const content of [Buffer.alloc(0), randomBytes(5_000_000)]) {
      const artifact = await store.artifacts.save({ name: "blob", kind: "saved", task: null }, content);
      expect(readFileSync(await store.artifacts.fileOf(artifact)).equals(content)).toBe(true);
    }
    const texts = fc.string({ unit: fc.constantFrom("\0", "\uffff", "0", "'", "\\", "$1", "é", "😀", "\r\n") });
    const keepsText = async (id, text) => {
      const note = { id, scope: "stream", subject: `${id}${text}`, title: text, text, task: null, createdAt: 1.5 };
      const before = await store.notes.version();
      await store.notes.add(note);
      expect(await store.notes.version()).not.toBe(before);
      expect(await store.notes.list([{ scope: "stream", subject: note.subject }])).toEqual([note]);
      expect([await store.notes.remove(id), await store.notes.remove(id)]).toEqual([true, false]);
    };
    await fc.assert(fc.asyncProperty(fc.uuid(), texts, keepsText), { numRuns: 60 });
  });

  test("every filter of traces gives what a scan would, page by page", async () => {
    const { store } = storeOf();
    const tools = ["fs.read", "fs.Z", "fs_x", "FS.a", "git.log", ...Array.from({ length: 60 }, (_, n) => `up.${n}`)];
    const all = Array.from({ length: 300 }, (_, n) => ({
      ...TRACE,
      id: `id${1000 + n}`,
      tool: tools[n % 2 ? n % 5 : n % tools.length],
      status: n % 7 ? "ok" : "error",
      task: n % 3 ? null : "tsk",
      parent: n % 11 ? null : "id1",
      startedAt: n >> 2,
    }));
    for (const trace of all) store.traces.queue(trace);
    const maybe = (...values) => fc.constantFrom(undefined, ...values);
    const filters = fc.record({
      tool: maybe("fs.read", "fs.*", "up.*", "*", "no*"),
      status: maybe("ok", "error"),
      task: maybe("tsk"),
      parent: maybe("id1", null),
      before: maybe(all[150]),
    });
    const agrees = async ({ tool, before, ...fields }) => {
      const fitting = all.filter(
        (trace) =>
          Object.entries(fields).every(([field, value]) => value === undefined || trace[field] === value) &&
          (!tool ||
            trace.tool === tool ||
            (tool.endsWith("*") && trace.tool.toLowerCase().startsWith(tool.slice(0, -1)))) &&
          (!before || trace.id < before.id),
      );
      const listed = await store.traces.list({ tool, before, ...fields, limit: 9 });
      expect(listed.map(({ id }) => id)).toEqual(
        fitting
          .map(({ id }) => id)
          .reverse()
          .slice(0, 9),
      );
    };
    await fc.assert(fc.asyncProperty(filters, agrees), { numRuns: 80 });
    expect([(await store.traces.get("id1299"))?.id, await store.traces.get("id129")]).toEqual(["id1299", undefined]);
  });

  test("usage counts each ended call once, and the revision follows other processes", async () => {
    const { store, another } = storeOf();
    const now = Date.now() - 2000;
    const other = another().store;
    const revisions = [await other.traces.revision()];
    await store.traces.write({ ...TRACE, id: "slow", status: "running", startedAt: now, durationMs: null });
    revisions.push(await other.traces.revision());
    await store.traces.write({ ...TRACE, id: "slow", status: "error", startedAt: now, durationMs: 900 });
    for (let n = 0; n < 9; n++) store.traces.queue({ ...TRACE, id: `quick${n}`, startedAt: now, durationMs: 10 });
    store.traces.queue({ ...TRACE, id: "old", tool: "old", startedAt: now - DAY });
    await store.traces.flush();
    expect(new Set([...revisions, await other.traces.revision()]).size).toBe(3);
    const { tools, periods } = await other.traces.usage({ by: "minute", since: now - 60_000 });
    expect(tools).toEqual([{ tool: "t", calls: 10, errors: 1, interrupted: 0, p50Ms: 10, p95Ms: 900 }]);
    expect(periods.reduce((sum, { calls }) => sum + calls, 0)).toBe(10);
  });

  test("of racing processes, one opens an approval, one uses it and one claims a request", async () => {
    const { store, another } = storeOf();
    const stores = [store, another().store, another().store];
    const request = {
      fingerprint: "f",
      subject: "s",
      title: "",
      details: {},
      tool: "t",
      effect: "publish",
      task: null,
      root: "/",
      caller: "",
      reason: "",
      preview: "",
      standing: null,
      createdAt: Date.now(),
      expiresAt: Date.now() + DAY,
    };
    await Promise.all(stores.map((each) => each.ready()));
    const opened = await Promise.all(stores.map((each, n) => each.approvals.open({ ...request, id: `apr${n}` })));
    expect(opened.filter(({ created }) => created)).toHaveLength(1);
    const [{ id }] = await store.approvals.pending();
    await store.approvals.change(id, ["pending"], { status: "approved" });
    expect((await Promise.all(stores.map((each) => each.approvals.use(id)))).sort()).toEqual([false, false, true]);
    const claims = stores.map((each, n) => each.outcomes.claim(`call${n}`, { key: "key", inputHash: "" }));
    expect((await Promise.all(claims)).filter((earlier) => !earlier)).toHaveLength(1);
  });

  test("of calls that were kept before they claimed a request, one gets it", async () => {
    const { store, another } = storeOf();
    const stores = [store, another().store, another().store];
    await Promise.all(stores.map((each, n) => each.outcomes.claim(`call${n}`)));
    const earlier = await Promise.all(
      stores.map((each, n) => each.outcomes.claim(`call${n}`, { key: "key", inputHash: "hash" })),
    );
    const winner = { traceId: `call${earlier.indexOf(undefined)}`, inputHash: "hash" };
    expect([...earlier.filter(Boolean), await store.outcomes.byRequest("key")]).toMatchObject(Array(3).fill(winner));
  });

  test("what a process leaves behind counts only while it lives", async () => {
    const { store, another } = storeOf();
    const other = another();
    await other.store.traces.write({ ...TRACE, id: "call", status: "running", startedAt: Date.now() });
    await other.store.outcomes.claim("call");
    await other.store.consoles.announce("http://127.0.0.1:1", false);
    const seen = async () => [
      (await store.traces.get("call")).status,
      (await store.outcomes.get("call")).interrupted,
      await store.consoles.find(),
    ];
    expect(await seen()).toEqual(["running", false, "http://127.0.0.1:1"]);
    await other.close();
    await expect.poll(seen).toEqual(["interrupted", true, undefined]);
  });

  test("a token's name is taken until it is removed", async () => {
    const { tokens } = storeOf().store;
    const token = { name: "ci", role: "agent", hash: "a", createdAt: 1 };
    expect([await tokens.add(token), await tokens.add({ ...token, hash: "b" })]).toEqual([true, false]);
    expect([await tokens.byHash("a"), await tokens.byHash("b"), await tokens.list()]).toEqual([
      expect.objectContaining(token),
      undefined,
      [expect.objectContaining(token)],
    ]);
    expect([await tokens.remove("ci"), await tokens.remove("ci"), await tokens.list()]).toEqual([true, false, []]);
  });
}
