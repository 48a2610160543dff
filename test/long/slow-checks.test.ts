import { expect, test, vi } from "vitest";
import { connect } from "../support/mcp.js";
import { makeFolder } from "../support/repository.js";
import { addRemote, withStream } from "../support/tasks.js";

/** Checks that count their runs. A held one goes on until it is let go. */
function counter() {
  const folder = makeFolder({ runs: "" });
  // A verification's lock is chosen by a short hash of its checks. With a random path in them, two would now and then share one.
  vi.stubEnv("COUNTER", folder.root);
  const check = (name) => `echo ${name} >> $COUNTER/runs`;
  return {
    check,
    /** Starts a stream whose checks may write the count. */
    withCounter: (settings, files = {}) => withStream(`${settings}\n[sandbox]\nwritable = ["${folder.root}"]\n`, files),
    held: (name) => `${check(name)}; until [ -e $COUNTER/go ]; do sleep 0.05; done`,
    letGo: () => folder.write("go", ""),
    runs: () => folder.read("runs").split("\n").filter(Boolean),
  };
}

const IMPATIENT = "[limits]\nrunning_after_seconds = 0.5\n";

test("the quick checks are enough for a push, and a merge says that it needs all", async () => {
  const repository = await withStream('[verify]\ncommands = ["true"]\nquick = [":"]\n[policy]\npublish = "allow"');
  addRemote(repository);
  const task = await repository.start("A");
  await task.ok("fs.write", { path: "a", content: "" });
  await task.ok("git.commit", { message: "a" });
  await task.ok("verify", { quick: true });
  await task.ok("task.push");
  expect((await task.fails("EVIDENCE_REQUIRED", "task.merge")).message).toContain("Only the quick checks");
  expect((await repository.cli("tasks")).stdout).toContain("quick passed");
  await task.ok("verify");
  await task.ok("task.merge");
});

test("a check is not run again while its paths are unchanged, in any task or merge", async () => {
  const { check, runs, withCounter } = counter();
  const { start } = await withCounter(
    `[verify]\ncommands = [
      { command = "${check("api")}; ! grep -r broken api", paths = ["api", "!*.md"] },
      { command = "${check("web")}", paths = ["web/**"] },
    ]`,
    { "api/a.py": "", "web/a.ts": "" },
  );
  const a = await start("A");
  const b = await start("B");
  await a.deliver("web/a.ts");
  await a.deliver("api/README.md");
  expect(runs()).toEqual(["api", "web"]);
  await b.ok("fs.write", { path: "api/new.py", content: "broken" });
  for (const _ of [1, 2]) await b.fails("COMMAND_FAILED", "verify");
  await b.ok("fs.write", { path: "api/new.py", content: "" });
  await b.deliver("api/new.py");
  expect(runs().slice(2)).toEqual(["api", "api", "api", "web"]);
  for (const task of [a, b]) await task.ok("task.merge");
  expect((await a.ok("verify")).checks).toMatchObject([{ reused: true }, { reused: true }]);
  expect(runs()).toHaveLength(6);
  await a.ok("verify", { fresh: true });
  expect(runs()).toHaveLength(8);
});

test("paths that match nothing, or a pass that may rest on an ignored file, spare no run", async () => {
  const { check, runs, withCounter } = counter();
  const { start } = await withCounter(
    `[verify]\ncommands = [{ command = "${check("slip")}", paths = ["README.md", "aip"] }, { command = "test -e local", paths = ["README.md"] }]`,
    { ".gitignore": "local\n" },
  );
  const a = await start("A");
  const b = await start("B");
  await a.ok("fs.write", { path: "local", content: "" });
  expect((await a.ok("verify")).warnings).toEqual([expect.stringContaining("No file matches")]);
  await b.fails("COMMAND_FAILED", "verify");
  expect(runs()).toEqual(["slip", "slip"]);
});

test.each([
  ["docs/a.md", 1],
  ["api/a.py", 2],
])("after an edit of %s during a slow check, verifying again makes %i runs in all", async (path, count) => {
  const { held, letGo, runs, withCounter } = counter();
  const { start } = await withCounter(`[verify]\ncommands = [{ command = "${held("api")}", paths = ["api"] }]`, {
    "api/a.py": "",
  });
  const task = await start("A");
  const verifying = task.fails("CONFLICT", "verify");
  await expect.poll(runs).toHaveLength(1);
  await task.ok("fs.write", { path, content: "edited" });
  await task.ok("fs.write", { path, content: "" });
  letGo();
  await verifying;
  await task.ok("verify");
  expect(runs()).toHaveLength(count);
});

test.each([
  ["true", { status: "ok" }],
  ["echo It broke; false", { error: { code: "COMMAND_FAILED" }, data: { text: expect.stringContaining("It broke") } }],
])("a second verify of the same files joins the running one, from another process too: %s", async (end, outcome) => {
  const { held, letGo, runs, withCounter } = counter();
  const { start, root } = await withCounter(`[verify]\ncommands = ["${held("all")}; ${end}"]\n${IMPATIENT}`);
  const task = await start("A");
  const portal = await connect(root);
  // Another task takes over a pass, and never a failure.
  const twin = outcome.error ? task : await start("B");
  const first = task.call("verify");
  await expect.poll(runs).toHaveLength(1);
  const second = await portal.call("verify", {}, { taskSession: twin.taskSession });
  const wait = () => portal.call("call.wait", { traceId: second.traceId });
  await expect.poll(async () => (await wait()).data.progress).toMatch(/^Joined/);
  letGo();
  expect(await first).toMatchObject(outcome);
  await expect.poll(wait).toMatchObject({ ...outcome, data: { ...outcome.data, joined: true } });
  expect([runs().length, (await twin.ok("task.current")).verification.current]).toEqual([1, true]);
});

test("the limit holds across processes, a queued run says so, and quick checks do not wait", async () => {
  const { held, letGo, runs, withCounter } = counter();
  const { start, root } = await withCounter(
    `[verify]\ncommands = ["${held("$(cat who)")}"]\nquick = ["true"]\nconcurrency = 1\n${IMPATIENT}`,
  );
  const a = await start("A");
  const b = await start("B");
  const doomed = await connect(root);
  const portal = await connect(root);
  await a.ok("fs.write", { path: "who", content: "a" });
  await b.ok("fs.write", { path: "who", content: "early" });
  await doomed.call("verify", {}, { taskSession: a.taskSession });
  await expect.poll(runs).toEqual(["a"]);
  const { traceId } = await portal.call("verify", {}, { taskSession: b.taskSession });
  const wait = () => portal.call("call.wait", { traceId });
  await expect.poll(async () => (await wait()).data.progress).toMatch(/^Queued/);
  await b.ok("fs.write", { path: "who", content: "b" });
  await b.ok("verify", { quick: true });
  expect(runs()).toEqual(["a"]);

  // A killed portal gives its turn up, and the queued run checks the files as they are by then.
  process.kill(doomed.transport.pid, "SIGKILL");
  await expect.poll(runs).toEqual(["a", "b"]);
  letGo();
  await expect.poll(wait).toMatchObject({ status: "ok", data: { passed: true, queuedMs: expect.any(Number) } });
});

test("a pass under one definition of a script is not reused for another", async () => {
  const scripts = (test) => JSON.stringify({ scripts: { test } });
  const { start } = await withStream(
    '[verify]\ncommands = [{ command = "npm test", paths = ["README.md"] }]\n[policy]\nexecute = "allow"',
    { "package.json": scripts("false") },
  );
  const task = await start("A");
  await task.ok("fs.write", { path: "package.json", content: scripts("true") });
  await task.ok("verify");
  await task.ok("fs.write", { path: "package.json", content: scripts("false") });
  await task.fails("COMMAND_FAILED", "verify");
});

test("a run that rests on a task's ignored file is not joined by another task", async () => {
  const { held, letGo, runs, withCounter } = counter();
  const { start } = await withCounter(`[verify]\ncommands = ["${held("all")}; test -e local"]`, {
    ".gitignore": "local\n",
  });
  const a = await start("A");
  const b = await start("B");
  await a.ok("fs.write", { path: "local", content: "" });
  const first = a.ok("verify");
  await expect.poll(runs).toHaveLength(1);
  const second = b.fails("COMMAND_FAILED", "verify");
  letGo();
  await Promise.all([first, second]);
});
