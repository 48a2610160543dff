import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { locateRepository } from "../../src/base/git/repository.js";
import { sharingOf } from "../../src/portal/services/team-store.js";
import { Locks } from "../../src/store/locks.js";
import { createStore } from "../../src/store/store.js";
import { toolcrib } from "../support/command.js";
import { guarded } from "../support/guarded.js";
import { describeOnPostgres, useDatabase } from "../support/postgres.js";
import { makeRepository } from "../support/repository.js";
import { atTerminal } from "../support/terminal.js";
import { openRepository } from "../support/workspace.js";

describe("a failed call's trace", () => {
  async function traced(files = {}) {
    const repository = await openRepository(files);
    const traceOf = async (...request) =>
      repository.ok("trace.get", { id: (await repository.call(...request)).traceId });
    return { ...repository, traceOf };
  }

  test("has the end of stdout and stderr, and names the artifacts that hold the whole", async () => {
    const { traceOf, ok, root } = await traced({ "fail.sh": "seq 50000; seq 100000 150000 >&2; exit 3" });
    const { id, text, result, artifacts } = await traceOf("shell.run", { command: "sh fail.sh" });
    expect(text).toMatch(/^…\n49\d{3}\n.*\n50000\n…\n149\d{3}\n.*\n150000$/s);
    expect(text.length).toBeLessThan(4100);
    expect(result).toEqual({ exitCode: 3, stderrArtifactId: artifacts[1].id });
    expect((await ok("artifact.read", { id: artifacts[0].id })).text).toMatch(/^1\n2\n/);

    expect(JSON.parse((await toolcrib(root, ["traces", id])).stdout)).toMatchObject({ text, artifacts });
    const { output } = await atTerminal(root, ["traces", id]);
    expect(output).toContain("│ 149999\n│ 150000\n");
    expect(output).toContain(`toolcrib call artifact.read '{"id":"${artifacts[1].id}"}'`);
  });

  test("has what a command printed before its time ran out", async () => {
    const { traceOf } = await traced({ "slow.sh": "echo started; sleep 30" });
    const trace = await traceOf("shell.run", { command: "sh slow.sh" }, { timeout: 2 });
    expect(trace).toMatchObject({ errorCode: "TIMEOUT", text: "started" });
  });

  test("does not hold a secret file that a person let the command print", async () => {
    const { asks, answer, call, ok } = await guarded("", {
      ".env": "PLAIN=hidden-value\n",
      "fail.sh": "echo why >&2; exit 1",
    });
    const input = { command: "cat .env; sh fail.sh" };
    await answer(await asks("shell.run", input));
    const { traceId, data } = await call("shell.run", input);
    expect(data.text).toContain("hidden-value");
    expect((await ok("trace.get", { id: traceId })).text).toBe("why");
  });

  test("holds no secret, nothing that a read or a successful command printed, and no line of a file", async () => {
    vi.stubEnv("DEPLOY_TOKEN", "configured-value-123");
    const token = `ghp_${"a1".repeat(18)}`;
    const { traceOf, workspace, bytes } = await traced({
      "leak.sh": `echo configured-value-123 ${token}; printf '\\033[1mpassword\\033[0m=hunter22\\n' >&2; exit 1`,
      "fine.sh": "echo all-is-well",
      config: "first\nin-a-file\n",
    });
    const mask = "[masked by ".concat("toolcrib]");
    expect((await traceOf("shell.run", { command: "sh leak.sh" })).text).toBe(`${mask} ${mask}\npassword=${mask}`);
    expect((await traceOf("shell.run", { command: "sh fine.sh" })).text).toBeUndefined();
    expect((await traceOf("shell.run", { command: "cat config missing" })).text).toMatch(/^cat: missing: [^\n]+$/);
    expect((await traceOf("fs.edit", { path: "config", old: "in-a-pile", new: "x" })).errorMessage).toMatch(
      /The nearest lines: 1, 2 \(a trace does not keep their text\)\.$/,
    );
    await workspace.close();
    const stored = bytes(".git/toolcrib/store.db").toString("latin1");
    for (const secret of ["configured-value-123", token, "hunter22", "all-is-well", "in-a-file"])
      expect(stored).not.toContain(secret);
  });
});

describe("filters and counts, on SQLite", filtersAndCounts);
describeOnPostgres("filters and counts, on PostgreSQL", () => {
  beforeEach(async () => void (await useDatabase()));
  filtersAndCounts();
});

function filtersAndCounts() {
  const traceOf = (id, tool, more = {}) => ({
    ...{ id, tool, caller: "", input: "{}", status: "ok", startedAt: Date.now() - 1000, durationMs: 40 },
    ...more,
  });
  function openStore({ root, path } = makeRepository()) {
    const locks = new Locks(path(".git/toolcrib"));
    const store = createStore(path(".git/toolcrib"), locks, sharingOf(locateRepository(root)));
    const close = vi.fn(() => store.close().finally(() => locks.close()));
    onTestFinished(() => close.mock.calls.length || close());
    return { traces: store.traces, close };
  }

  test("the tool filter ignores letter case, and picks the same calls for the list and the counts", async () => {
    const { traces } = openStore();
    const many = Array.from({ length: 60 }, (_, index) => `many.t${index}`);
    for (const tool of ["", "Bash", "fs.read", "FS.Read", "fs.reader", "fs_x", "Über", ...many])
      traces.queue(traceOf(`id-${tool}`, tool));
    for (const [tool, expected] of Object.entries({
      bash: ["Bash"],
      "fs.READ": ["FS.Read", "fs.read"],
      "Fs.*": ["FS.Read", "fs.read", "fs.reader"],
      "üB*": ["Über"],
      "MANY.*": many.toSorted(),
      "fs%": [],
    })) {
      const namesIn = (rows) => rows.map((row) => row.tool).sort();
      const { tools, periods } = await traces.usage({ by: "hour", since: 0, tool });
      expect(namesIn(await traces.list({ tool, limit: 100 }))).toEqual(expected);
      expect(namesIn(tools)).toEqual(expected);
      expect(periods.reduce((sum, { calls }) => sum + calls, 0)).toBe(expected.length);
    }
  });

  test("an interrupted call is counted once, and adds no made-up duration", async () => {
    const repository = makeRepository();
    const dying = openStore(repository);
    const { traces } = openStore(repository);
    const running = { status: "running", durationMs: null };
    await dying.traces.write(traceOf("a", "t", running));
    await dying.traces.write(traceOf("b", "lost", running));
    await dying.traces.write(traceOf("old", "t", { ...running, startedAt: Date.now() - 3_600_000 }));
    await dying.close();
    traces.queue(traceOf("closed-by-a-hook", "t", { status: "interrupted" }));
    const usage = () => traces.usage({ by: "minute", since: Date.now() - 120_000 });
    await expect
      .poll(async () => (await usage()).tools)
      .toEqual([
        { tool: "t", calls: 2, errors: 0, interrupted: 2, p50Ms: 40, p95Ms: 40 },
        { tool: "lost", calls: 1, errors: 0, interrupted: 1, p50Ms: null, p95Ms: null },
      ]);
    expect((await usage()).periods.reduce((sum, { interrupted }) => sum + interrupted, 0)).toBe(3);
  });
}
