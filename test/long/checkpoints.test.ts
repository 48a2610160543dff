import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isTemporary } from "../../src/base/files/atomic.js";
import { connect } from "../support/mcp.js";
import { snapshotOf } from "../support/snapshot.js";
import { commitIn, withTasks } from "../support/tasks.js";

const UNASKED = '[policy]\nexecute = "allow"\ndestructive = "allow"\n[sandbox]\nmode = "off"\n';
const FILES = { ".gitignore": "*.db\n", a: "a\n", "dir/b": "b\n", "dir/deep/c": "c\n" };

const path = fc.constantFrom("a", "dir", "dir/b", "dir/deep", "dir/deep/c", "new", "new/é x", "dir/data.db");
const text = fc.string({ maxLength: 20 });
const quoted = path.map((name) => `'${name}'`);
const shell = (...parts) =>
  fc
    .tuple(...parts.map((part) => (typeof part === "string" ? fc.constant(part) : part)))
    .map((words) => ["shell.run", { command: words.join(" ") }]);
const tool = (name, input) => fc.tuple(fc.constant(name), fc.record(input, { noNullPrototype: true }));

/** A call, which may well fail: most of the paths exist only sometimes. */
const anyCall = fc.oneof(
  tool("fs.write", { path, content: text }),
  tool("fs.edit", { path, old: fc.constant("\n"), new: text }),
  tool("fs.move", { from: path, to: path }),
  tool("fs.trash", { path }),
  shell("rm -rf", quoted),
  shell("head -c 50 /dev/urandom >>", quoted),
  shell("find", quoted, "-type f -exec chmod", fc.constantFrom("600", "755", "644"), "{} +"),
  shell("rm -rf", quoted, "; ln -s", fc.constantFrom("a", "nowhere", "dir/deep"), quoted),
  shell("cp -R", quoted, quoted),
  shell("git stash --include-untracked --quiet"),
  tool("git.commit", { message: fc.constant("Commit") }),
  tool("task.sync", { rebase: fc.boolean() }),
);

test("after random edits, commands, commits and syncs, any checkpoint restores the same bytes, modes and links", async () => {
  const repository = await withTasks(UNASKED, FILES);
  const steps = fc.array(anyCall, { minLength: 8, maxLength: 25 });
  let restores = 0;
  const property = fc.asyncProperty(steps, fc.array(fc.nat(), { minLength: 3, maxLength: 3 }), async (calls, picks) => {
    const task = await repository.start("A");
    const before = new Map();
    async function call(name, input) {
      const files = snapshotOf(task.path);
      const envelope = await task.call(name, input);
      expect(envelope.error?.code).not.toBe("INTERNAL");
      before.set(envelope.traceId, files);
      return envelope;
    }
    for (const [name, input] of calls) {
      if (name === "task.sync") {
        await call("git.commit", { message: "Before the sync" });
        commitIn(repository, before.size % 2 ? "a" : "theirs", `${task.taskSession} ${before.size}\n`);
      }
      await call(name, input);
    }
    for (const pick of picks) {
      const { checkpoints } = await task.ok("checkpoint.list", { limit: 100 });
      if (checkpoints.length === 0) break;
      const { id, traceId } = checkpoints[pick % checkpoints.length];
      expect((await call("checkpoint.restore", { id })).status).toBe("ok");
      expect(snapshotOf(task.path)).toEqual(before.get(traceId));
      restores++;
    }
  });
  await fc.assert(property, { numRuns: 40, seed: 17 });
  expect(restores).toBeGreaterThan(100);
}, 240_000);

test("whenever the portal is killed, every state that it acknowledged can be restored", async () => {
  const repository = await withTasks(UNASKED, FILES);
  const task = await repository.start("A");
  const session = { taskSession: task.taskSession };
  const calls = fc.sample(anyCall, { numRuns: 5000, seed: 17 }).filter(([name]) => !/^(git|task)\./.test(name));
  const acknowledged = [];
  // A write that is killed can leave its temporary file, which checkpoints and commits ignore.
  const snapshot = () =>
    Object.fromEntries(Object.entries(snapshotOf(task.path)).filter(([name]) => !isTemporary(name)));
  for (const delay of fc.sample(fc.integer({ min: 0, max: 60 }), { numRuns: 25, seed: 17 })) {
    const { call, transport } = await connect(repository.root);
    await call("fs.write", { path: "round", content: `${acknowledged.length}` }, session);
    let killing = Promise.resolve(false);
    let files = snapshot();
    for (let count = 0; ; count++) {
      if (count === 8) killing = sleep(delay).then(() => process.kill(transport.pid, "SIGKILL"));
      const [name, input] = calls.pop();
      if (input.command?.startsWith("git")) continue;
      const envelope = await call(name, input, session).catch(() => undefined);
      if (!envelope) break;
      const before = files;
      files = snapshot();
      if (!isDeepStrictEqual(before, files)) acknowledged.push({ files: before, traceId: envelope.traceId });
    }
    await killing;
    // The call that was killed either changed nothing, or has a checkpoint of its own.
    const [newest] = (await task.ok("checkpoint.list")).checkpoints;
    if (!isDeepStrictEqual(snapshot(), files)) acknowledged.push({ files, traceId: newest.traceId });
  }
  expect(acknowledged.length).toBeGreaterThan(50);
  for (const { traceId, files } of acknowledged) {
    await task.ok("checkpoint.restore", { before: traceId });
    expect(snapshot()).toEqual(files);
  }
}, 240_000);

test("a patch of 400 files that is killed halfway is undone by the next call, which says so", async () => {
  const names = Array.from({ length: 400 }, (_, n) => `src/${n}`);
  const repository = await withTasks(UNASKED, Object.fromEntries(names.map((name) => [name, "old\n"])));
  const patch = names.map((name) => `--- a/${name}\n+++ b/${name}\n@@ -1 +1 @@\n-old\n+new\n`).join("");
  const preload = repository.path(".git/kill.cjs");
  repository.write(
    ".git/kill.cjs",
    `const fs = require("node:fs"), rename = fs.renameSync;
     fs.renameSync = (from, to) => (to.endsWith("/src/200") ? process.kill(process.pid, "SIGKILL") : rename(from, to));`,
  );
  const { call } = await connect(repository.root, { env: { NODE_OPTIONS: `--require ${preload}` } });
  await expect(call("fs.patch", { patch })).rejects.toThrow();
  const contents = () =>
    new Set(readdirSync(repository.path("src")).map((name) => readFileSync(repository.path("src", name), "utf8")));
  expect([repository.read("src/0"), repository.read("src/399")]).toEqual(["new\n", "old\n"]);
  repository.write("src/1", "a person's edit since\n");

  expect((await repository.call("git.status")).warning).toContain("fs.patch of 400 files was interrupted");
  expect(contents()).toEqual(new Set(["old\n", "a person's edit since\n"]));
  expect(readdirSync(repository.path("src"))).toHaveLength(400);
  expect((await repository.call("git.status")).warning).toBeUndefined();
});

test("what a killed command did is undone in the main checkout, and a person's later edit is not", async () => {
  const repository = await withTasks(UNASKED, FILES);
  const { call, transport } = await connect(repository.root);
  const running = call("shell.run", { command: "rm -r dir; echo bad > a; sleep 60" }).catch(() => {});
  await expect.poll(() => repository.read("a")).toBe("bad\n");
  process.kill(transport.pid, "SIGKILL");
  await running;
  // Changes up to half a second after a call's last sign of life count as its own.
  await sleep(600);
  repository.write("notes", "the person's");
  expect((await repository.cli("undo")).code).toBe(0);
  expect(repository.git("status", "--short")).toBe("?? notes");
});
