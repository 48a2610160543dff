import { chmodSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { PROJECT, toolcrib } from "../support/command.js";
import { makeFolder } from "../support/repository.js";
import { snapshotOf } from "../support/snapshot.js";
import { commitIn, withTasks } from "../support/tasks.js";
import { withServers } from "../support/upstream.js";
import { open, openRepository } from "../support/workspace.js";

const UNASKED = '[policy]\nexecute = "allow"\ndestructive = "allow"\n[sandbox]\nmode = "off"\n';
const newest = async ({ ok }) => (await ok("checkpoint.list")).checkpoints[0];

describe("in a task", () => {
  test.each(["rm -rf src", "sed -i.bak s/e/x/ src/*.js", "rm -rf src && echo file > src", "chmod -R 700 src"])(
    "%s is undone, with the same bytes, modes and links",
    async (command) => {
      const task = await (await withTasks(UNASKED, { "src/old.js": "tracked\n", ".gitignore": "*.db\n" })).start("A");
      await task.ok("fs.write", { path: "src/feature.js", content: "feature\r\n" });
      writeFileSync(join(task.path, "src/results.db"), Buffer.from([0, 255, 1]), { mode: 0o600 });
      writeFileSync(join(task.path, "src/line\nbreak é"), "", { mode: 0o755 });
      symlinkSync("../nowhere", join(task.path, "src/link"));
      const before = snapshotOf(task.path);

      const { traceId } = await task.call("shell.run", { command });
      const after = snapshotOf(task.path);
      expect(after).not.toEqual(before);
      expect(await newest(task)).toMatchObject({
        traceId,
        tool: "shell.run",
        files: expect.arrayContaining(["src/feature.js"]),
      });
      const { undo } = await task.ok("checkpoint.restore", { before: traceId });
      expect(snapshotOf(task.path)).toEqual(before);
      await task.ok("checkpoint.restore", { id: undo });
      expect(snapshotOf(task.path)).toEqual(after);
    },
  );

  test("a restore takes back a host's own edits too, but no ignored file that no call changed", async () => {
    const task = await (await withTasks(UNASKED, { ".gitignore": ".env\n" })).start("A");
    writeFileSync(join(task.path, ".env"), "first");
    await task.ok("shell.run", { command: "echo a > a" });
    const { id } = await newest(task);
    writeFileSync(join(task.path, "README.md"), "edited directly");
    writeFileSync(join(task.path, ".env"), "a person's key");
    const { files, warnings } = await task.ok("checkpoint.restore", { id });
    expect(files).toEqual(["README.md", "a"]);
    expect(warnings.join()).toContain("Left alone, since no undone call changed them: .env");
    expect(snapshotOf(task.path)[".env"]).toContain("a person's key");
  });

  test("a command is undone by its trace id even if an overlapping one was the first to see its changes", async () => {
    const task = await (await withTasks(UNASKED, { a: "precious" })).start("A");
    const gates = makeFolder().root;
    const wait = (gate) => `until [ -e ${gates}/${gate} ]; do sleep 0.02; done`;
    const first = task.ok("shell.run", { command: `touch ${gates}/started; ${wait("deleted")}` });
    await expect.poll(() => readdirSync(gates)).toContain("started");
    const second = task.call("shell.run", { command: `rm a; touch ${gates}/deleted; ${wait("ended")}` });
    await first;
    writeFileSync(join(gates, "ended"), "");
    expect((await task.ok("checkpoint.restore", { before: (await second).traceId })).files).toEqual(["a"]);
  });

  test("a restore to a file tool's checkpoint names the direct edits that it takes back", async () => {
    const task = await (await withTasks(UNASKED)).start("A");
    await task.ok("fs.write", { path: "a", content: "one" });
    writeFileSync(join(task.path, "direct"), "before");
    const { traceId } = await task.call("fs.write", { path: "a", content: "two" });
    await expect
      .poll(() => {
        writeFileSync(join(task.path, "direct"), "after");
        return statSync(join(task.path, "direct")).ctimeMs - statSync(join(task.path, "a")).ctimeMs;
      })
      .toBeGreaterThan(20);
    const { warnings, undo } = await task.ok("checkpoint.restore", { before: traceId });
    expect(warnings.join()).toContain("in direct, and some may be older than the checkpoint");
    await task.ok("checkpoint.restore", { id: undo });
    expect(snapshotOf(task.path).direct).toContain("after");
  });

  test("a file that has grown too large to keep comes back once it is moved away", async () => {
    const task = await (await withTasks(`${UNASKED}[checkpoints]\nfile_megabytes = 1\n`)).start("A");
    await task.ok("fs.write", { path: "notes", content: "precious" });
    const { traceId } = await task.call("shell.run", { command: "head -c 2000000 /dev/zero > notes" });
    expect((await task.ok("checkpoint.restore", { before: traceId })).warnings[0]).toContain("move the file away");
    rmSync(join(task.path, "notes"));
    await task.ok("checkpoint.restore", { before: traceId });
    expect(snapshotOf(task.path).notes).toContain("precious");
  });

  test("checkpoints outlive the task, and bring its work into another checkout", async () => {
    const repository = await withTasks(UNASKED);
    const task = await repository.start("Lost work");
    await task.ok("fs.write", { path: "feature.js", content: "good" });
    await task.ok("fs.write", { path: "test.js", content: "test" });
    await task.ok("shell.run", { command: "rm feature.js test.js" });
    await task.ok("task.finish");

    const { checkpoints } = JSON.parse((await repository.cli("checkpoints", "--task", "lost-work", "--json")).stdout);
    expect(checkpoints.map(({ tool }) => tool)).toEqual(["shell.run", "fs.write", "fs.write"]);
    expect((await repository.ok("checkpoint.diff", { id: checkpoints[0].id })).text).toContain("-good");
    expect((await repository.cli("undo", "--task", "lost-work")).stdout).toContain("Restored 2 files");
    expect([repository.read("feature.js"), repository.read("test.js")]).toEqual(["good", "test"]);
  });

  test("a finished task's files do not replace another checkout's own, unless they are named", async () => {
    const repository = await withTasks(`${UNASKED}[tasks]\ncopy = [".env"]\n`, {
      a: "a",
      b: "b",
      ".gitignore": ".env\n",
    });
    const { ok, write, read } = repository;
    write(".env", "main's");
    const task = await repository.start("A");
    await task.ok("shell.run", { command: "printf task | tee a b" });
    writeFileSync(join(task.path, ".env"), "the task's");
    await task.ok("shell.run", { command: "printf a > a; printf b > b" });
    const { id } = await newest(task);
    await task.ok("task.finish");

    write("b", "the person's");
    const { warnings } = await ok("checkpoint.restore", { id }, { taskSession: "none" });
    expect(["a", "b", ".env"].map((path) => read(path))).toEqual(["task", "the person's", "main's"]);
    expect(warnings.join()).toMatch(/its own version: (b, \.env|\.env, b)\./);
    await ok("checkpoint.restore", { id, paths: ["b"] }, { taskSession: "none" });
    expect(read("b")).toBe("task");
  });

  test("uncommitted work comes back after its worktree was deleted", async () => {
    const repository = await withTasks(UNASKED);
    const task = await repository.start("A");
    await task.ok("fs.write", { path: "feature.js", content: "good" });
    const before = snapshotOf(task.path);
    rmSync(task.path, { recursive: true });
    await repository.ok("task.resume", { id: task.taskSession });
    await task.ok("checkpoint.restore", { id: (await newest(task)).id });
    expect(snapshotOf(task.path)).toEqual(before);
  });

  test("a task's checkpoint is restored only in that task, and the command line finds it", async () => {
    const repository = await withTasks(UNASKED, { "src/a": "a", "src/b": "b" });
    const task = await repository.start("A");
    await task.ok("shell.run", { command: "rm -r src" });
    const { id } = await newest(task);
    const refusal = await repository.fails("CONFLICT", "checkpoint.restore", { id }, { taskSession: "none" });
    expect(refusal.next).toContain(task.taskSession);
    expect((await toolcrib(repository.path("src"), ["undo", id, "--path", "a"])).code).toBe(0);
    expect(readdirSync(join(task.path, "src"))).toEqual(["a"]);
  });
});

describe("in the main checkout", () => {
  test("what a person has changed since in other files stays, unless it is named", async () => {
    const { ok, call, write, read, exists, path } = await withTasks(UNASKED, { a: "a", b: "b", c: "c" });
    const { traceId } = await call("shell.run", { command: "echo bad > a" });
    write("b", "the person's");
    write("notes", "new");
    rmSync(path("c"));
    await ok("shell.run", { command: "echo bad > d; rm notes" });

    expect((await ok("checkpoint.restore", { before: traceId })).files).toEqual(["a", "d", "notes"]);
    expect([read("a"), read("b"), read("notes"), exists("c"), exists("d")]).toEqual([
      "a",
      "the person's",
      "new",
      false,
      false,
    ]);
    expect((await ok("checkpoint.restore", { before: traceId, paths: ["c"] })).files).toEqual(["c"]);
  });

  test("a person's later edit of the same file is named, and comes back when the restore is undone", async () => {
    const { ok, call, write, read } = await openRepository({ a: "one" });
    const { traceId } = await call("fs.edit", { path: "a", old: "one", new: "two" });
    write("a", "two, and more");
    const { warnings, undo } = await ok("checkpoint.restore", { before: traceId });
    expect([read("a"), warnings.join()]).toEqual(["one", expect.stringContaining("taken back too, in a")]);
    await ok("checkpoint.restore", { id: undo });
    expect(read("a")).toBe("two, and more");
  });

  test("a restore says that commits were made, and leaves them", async () => {
    const { ok, call, git, read } = await openRepository({ a: "one" });
    const { traceId } = await call("fs.edit", { path: "a", old: "one", new: "two" });
    const { commit } = await ok("git.commit", { message: "Two" });
    expect((await ok("checkpoint.restore", { before: traceId })).warnings[0]).toContain("gained 1 commit");
    expect([read("a"), git("rev-parse", "HEAD"), git("status", "--short")]).toEqual(["one", commit, " M a"]);
  });

  test("checkpoints leave no mark on git, survive its gc, and keep secrets out of it and of replies", async () => {
    const many = Object.fromEntries(Array.from({ length: 1100 }, (_, n) => [`lib/${n}`, `file ${n}`]));
    const repository = await withTasks(UNASKED, { ...many, ".gitignore": ".env\n" });
    const { ok, call, git, write, root, bytes } = repository;
    commitIn(repository, "late", "only in the last commit");
    write(".env", "KEY=hunter2-hunter2\n");
    write("staged", "staged");
    git("add", "staged");
    const state = () => [
      bytes(".git/index"),
      git("for-each-ref"),
      git("log", "--all", "--oneline"),
      git("count-objects"),
    ];
    const untouched = state();
    await ok("shell.run", { command: "touch first" });
    expect(state()).toEqual(untouched);

    git("reset", "--mixed", "--quiet", "HEAD^");
    const collect = () => [git("reflog", "expire", "--expire=now", "--all"), git("gc", "--quiet", "--prune=now")];
    collect();
    const before = snapshotOf(root);
    const { traceId } = await call("shell.run", {
      command: "rm -r lib late; find . -name '.en*' -exec mv {} moved ';'",
    });
    git("commit", "--quiet", "--all", "--amend", "--message=Without lib");
    collect();
    const diff = await call("checkpoint.diff", { id: (await newest(repository)).id });
    const restored = await call("checkpoint.restore", { before: traceId });
    expect(snapshotOf(root)).toEqual(before);
    const whole = await ok("artifact.read", { id: diff.truncated.artifactId, offset: 5000 });
    expect(JSON.stringify([diff, whole, restored])).not.toContain("hunter2");
    expect(diff.data.text).toContain("A secret file");
    expect(git("cat-file", "--batch-all-objects", "--batch")).not.toContain("hunter2");
  });

  test("a diff hides a copy of a secret file, even if the original changed in another call or not at all", async () => {
    const repository = await withTasks(UNASKED, { "backup.sh": "cp deploy.key copy", "clean.sh": "rm *.key" });
    const { ok, write } = repository;
    const newestDiff = async () => (await ok("checkpoint.diff", { id: (await newest(repository)).id })).text;
    write("deploy.key", "plain words");
    for (const command of ["sh backup.sh", "sh clean.sh", "rm copy"]) {
      await ok("shell.run", { command });
      expect(await newestDiff()).toContain("A secret file");
    }
  });

  test("a link that loops where a folder was stops neither later calls nor the undo", async () => {
    const { ok, call, read } = await withTasks(UNASKED, { "dir/deep/er/a": "precious" });
    const { traceId, warning } = await call("shell.run", { command: "rm -r dir; ln -s dir/deep dir" });
    expect(warning).toBeUndefined();
    await ok("shell.run", { command: "true" });
    const { undo } = await ok("checkpoint.restore", { before: traceId });
    expect(read("dir/deep/er/a")).toBe("precious");
    await ok("checkpoint.restore", { id: undo });
    await ok("git.commit", { message: "Loop" });
  });

  test("a restore never writes through a link that has taken a folder's place", async () => {
    const outside = makeFolder({ a: "outside" });
    const { ok, call, path } = await withTasks(UNASKED, { "src/a": "a" });
    const { traceId } = await call("shell.run", { command: "rm -r src" });
    symlinkSync(outside.root, path("src"));
    const { files, warnings } = await ok("checkpoint.restore", { before: traceId });
    expect([files, outside.read("a")]).toEqual([[], "outside"]);
    expect(warnings.join()).toContain("in the way");
  });

  test("restoring a file that governs agents asks", async () => {
    const { call, asks } = await withTasks(UNASKED, { ".mcp.json": "{}" });
    const { traceId } = await call("shell.run", { command: "find . -maxdepth 1 -name '*.json' -delete" });
    expect((await asks("checkpoint.restore", { before: traceId })).preview).toContain("Restore .mcp.json");
  });

  test("a batch is undone by its own trace id, and unknown ids are errors", async () => {
    const { ok, call, fails, exists } = await openRepository();
    const calls = ["a", "b"].map((path) => ({ tool: "fs.write", input: { path, content: "" } }));
    const { traceId } = await call("batch", { calls });
    await ok("checkpoint.restore", { before: traceId });
    expect([exists("a"), exists("b")]).toEqual([false, false]);
    await fails("NOT_FOUND", "checkpoint.restore", { id: "ckp_999" });
    await fails("NOT_FOUND", "checkpoint.diff", { id: "nonsense" });
    await fails("VALIDATION_ERROR", "checkpoint.restore", {});
    expect((await fails("NOT_FOUND", "fs.restore", { path: "a" })).next).toContain("checkpoint.restore");
  });

  test("it works in a folder that is not a repository", async () => {
    const { root, read, path } = makeFolder({ "deep/a": "one" });
    mkdirSync(path("node_modules/x"), { recursive: true });
    chmodSync(path("deep/a"), 0o640);
    const { ok, call } = await open(root);
    const before = snapshotOf(root);
    const { traceId } = await call("shell.run", { command: "rm -r deep" });
    await ok("checkpoint.restore", { before: traceId });
    expect([snapshotOf(root), read("deep/a")]).toEqual([before, "one"]);
  });
});

test("what a mounted server overwrites can be restored", async () => {
  const server = `${PROJECT}node_modules/@modelcontextprotocol/server-filesystem/dist/index.js`;
  const { ok, write, read, path } = await withServers({ files: { command: process.execPath, args: [server, "."] } });
  write("draft", "never committed");
  await ok("files.write_file", { path: path("draft"), content: "gone" });
  const [{ id, tool, files }] = (await ok("checkpoint.list")).checkpoints;
  expect([tool, files]).toEqual(["files.write_file", ["draft"]]);
  await ok("checkpoint.restore", { id });
  expect(read("draft")).toBe("never committed");
});

test("undo refuses a path that names nothing, and does not guess what a second undo means", async () => {
  const { ok, cli, read } = await withTasks(UNASKED, { "src/a.ts": "good" });
  await ok("fs.edit", { path: "src/a.ts", old: "good", new: "bad" });
  expect(await cli("undo", "--path", "src/*.ts")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("wildcards"),
  });
  expect((await cli("undo", "--path", "src")).code).toBe(0);
  expect(await cli("undo")).toMatchObject({ code: 1, stderr: expect.stringContaining("toolcrib undo ckp_2 takes") });
  expect(read("src/a.ts")).toBe("good");
});
