import { randomBytes } from "node:crypto";
import { readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { CheckpointDatabase } from "../../src/checkpoints/storage/database.js";
import { pruneIfDue } from "../../src/checkpoints/storage/retention.js";
import { noSmallDisk, onSmallDisk } from "../support/small-disk.js";
import { snapshotOf } from "../support/snapshot.js";
import { withTasks } from "../support/tasks.js";
import { openRepository } from "../support/workspace.js";

const UNASKED = '[policy]\nexecute = "allow"\ndestructive = "allow"\n[sandbox]\nmode = "off"\n';
const changedBy = async ({ ok }, command) => {
  await ok("shell.run", { command });
  return (await ok("checkpoint.list")).checkpoints[0]?.files;
};
const bytesIn = (folder) => readdirSync(folder).reduce((sum, name) => sum + statSync(`${folder}/${name}`).size, 0);

test("reads make no checkpoint, and a command that changes nothing lists none", async () => {
  const { ok, exists } = await withTasks(UNASKED);
  await ok("fs.read", { path: "README.md" });
  await ok("shell.run", { command: "ls" });
  expect(exists(".git/toolcrib/checkpoints")).toBe(false);
  await ok("shell.run", { command: "sh -c 'exit 0' > /dev/null; node --eval 0" });
  expect((await ok("checkpoint.list")).checkpoints).toEqual([]);
});

test("ignored dependencies and build output are left out, and sources under such a name are not", async () => {
  const files = { ".gitignore": "node_modules\n/dist\n*.db\n", "src/build/a": "", "skip/me": "" };
  const repository = await withTasks(`${UNASKED}[checkpoints]\nexclude = ["skip/"]\n`, files);
  const write =
    "for f in node_modules/x/a dist/a src/build/a target/a a.db skip/me; do mkdir -p $(dirname $f); date +%N > $f; done";
  expect(await changedBy(repository, write)).toEqual(["a.db", "src/build/a", "target/a"]);
  repository.write(".gitignore", "");
  expect(await changedBy(repository, "sh -c 'rm -r di?t'")).toEqual(["dist/a"]);
});

test("a file that a call names is kept even among dependencies", async () => {
  const repository = await withTasks(UNASKED, { ".gitignore": "node_modules\n" });
  const { ok, write, read } = repository;
  for (const name of ["a", "b"]) write(`node_modules/x/${name}`, "patched");
  const { traceId } = await repository.call("shell.run", { command: "echo > node_modules/x/a" });
  await ok("fs.edit", { path: "node_modules/x/b", old: "patched", new: "broken" });
  await ok("checkpoint.restore", { before: traceId });
  expect([read("node_modules/x/a"), read("node_modules/x/b")]).toEqual(["patched", "patched"]);
});

test("a large file is named once, and only a call that names it asks", async () => {
  const repository = await withTasks(`${UNASKED}[checkpoints]\nfile_megabytes = 1\n`, { ".gitignore": "data\n" });
  const { call, write, decision, ok, exists } = repository;
  write("data/set.bin", Buffer.alloc(2 * 1024 * 1024));
  const first = await call("shell.run", { command: "touch a" });
  expect(first.warning).toContain("do not keep data/set.bin");
  expect((await call("shell.run", { command: "touch b; ls . data" })).warning).toBeUndefined();

  const commands = ["rm data/set.bin", "rm -rf data", "echo > data/set.bin", "rm data/*", "dd if=a of=data/set.bin"];
  for (const command of commands) expect(await decision("shell.run", { command }), command).toBe("ask");
  expect(await decision("fs.write", { path: "data/set.bin", content: "" })).toBe("ask");
  for (const command of ["wc -c data/set.bin", "node . data"])
    expect(await decision("shell.run", { command })).toBe("allow");

  await ok("shell.run", { command: `node --eval 'fs.renameSync("data/set.bin", "moved")'` });
  expect((await ok("checkpoint.restore", { before: first.traceId })).warnings.join()).toContain("do not keep them");
  expect(exists("moved")).toBe(true);
});

test("a large untracked folder is left out alone, and deleting it or a nested repository asks", async () => {
  const repository = await withTasks(`${UNASKED}[checkpoints]\nmegabytes = 1\n`);
  const { call, write, decision, git } = repository;
  for (let n = 0; n < 8; n++) write(`study/data/${n}`, randomBytes(100_000));
  write("study/train.py", "script");
  git("init", "--quiet", "nested");
  expect((await call("shell.run", { command: "touch a" })).warning).toContain("do not keep study/data:");
  expect(await changedBy(repository, "rm study/train.py study/data/0")).toEqual(["study/data/0", "study/train.py"]);
  for (const command of ["rm -rf study", "rm -rf nested"]) expect(await decision("shell.run", { command })).toBe("ask");
});

test("in a large checkout, git's help finds every kind of change", async () => {
  const files = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`d${n % 10}/${n}`, `${n}`]));
  const repository = await withTasks(UNASKED, { ...files, empty: "", ".gitignore": "*.log\n" });
  const { ok, root, path, write } = repository;
  const indexes = () => readdirSync(path(".git/toolcrib/checkpoints")).filter((name) => name.endsWith(".index"));
  // A file enters the index only once it is two seconds old.
  do await ok("shell.run", { command: "node --eval 0" }).then(() => sleep(300));
  while (indexes().length === 0);
  const before = snapshotOf(root);
  const { atime, mtime } = statSync(path("d1/1"));
  write("d1/1", "x");
  utimesSync(path("d1/1"), atime, mtime);
  before["d1/1"] = before["d1/1"].replace(/1$/, "x");

  const command =
    "echo -n y > d1/1; chmod 600 d2/2; mv d3 d3x; ln -s d3x d3; rm d4/4; mkdir d4/4; touch d4/4/in d5/a.log; echo > empty";
  const { traceId } = await repository.call("shell.run", { command });
  await ok("checkpoint.restore", { before: traceId });
  expect(snapshotOf(root)).toEqual(before);

  writeFileSync(path(".git/toolcrib/checkpoints", indexes()[0]), "damaged");
  expect(await changedBy(repository, "sh -c 'rm d6/6'")).toEqual(["d6/6"]);
});

test("a checkout whose index cannot be written still gets its checkpoints", async () => {
  const files = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`d/${n}`, `${n}`]));
  const repository = await withTasks(UNASKED, files);
  const madeAt = Date.now();
  repository.write(".git/toolcrib/checkpoints/checkpoints.db.1.index/in the way", "");
  await expect.poll(() => Date.now() - madeAt).toBeGreaterThan(3000);
  for (const path of ["d/1", "d/2"]) expect(await changedBy(repository, `sh -c 'rm ${path}'`)).toEqual([path]);
});

test("one-line edits of a large file take little room, and each can be restored", async () => {
  const lines = Array.from({ length: 2000 }, (_, n) => `line ${n} ${randomBytes(30).toString("hex")}\n`);
  const { ok, read, path, workspace } = await openRepository({ a: lines.join("") });
  const versions = [];
  for (let n = 0; n < 150; n++) {
    versions.push(read("a"));
    await ok("fs.edit", { path: "a", old: `line ${(n * 37) % 2000} `, new: `edited ${n} ` });
  }
  const { checkpoints } = await ok("checkpoint.list", { limit: 150 });
  for (const n of [149, 101, 100, 0]) {
    await ok("checkpoint.restore", { id: checkpoints[149 - n].id });
    expect(read("a")).toBe(versions[n]);
  }
  await workspace.close();
  expect(statSync(path(".git/toolcrib/checkpoints/checkpoints.db")).size).toBeLessThan(1_000_000);
});

test("retention drops the oldest checkpoints by size and by age, and what is left still restores", async () => {
  const repository = await withTasks(`${UNASKED}[checkpoints]\nmegabytes = 1\n`);
  const { ok, call, fails, path, bytes } = repository;
  const fill = "node --eval 'fs.writeFileSync(`a`, crypto.randomBytes(300_000))'";
  const first = await call("shell.run", { command: fill });
  let last = Buffer.alloc(0);
  for (let n = 0; n < 12; n++) {
    last = bytes("a");
    await ok("shell.run", { command: fill });
  }
  const { checkpoints } = await ok("checkpoint.list");
  expect(checkpoints.length).toBeLessThan(6);
  expect(bytesIn(path(".git/toolcrib/checkpoints"))).toBeLessThan(2_500_000);
  await fails("NOT_FOUND", "checkpoint.restore", { before: first.traceId });
  await ok("checkpoint.restore", { id: checkpoints[0].id });
  expect(bytes("a")).toEqual(last);

  const db = await CheckpointDatabase.open(path(".git/toolcrib"));
  await pruneIfDue(db, { days: 30, megabytes: 1000 }, Date.now() + 31 * 24 * 3600 * 1000);
  db.close();
  expect((await ok("checkpoint.list")).checkpoints.map(({ tool }) => tool)).toEqual(["checkpoint.restore"]);
});

test("if the database is damaged, changes are refused and reads go on", async () => {
  const { ok, fails, write, read, path } = await openRepository({ a: "one" });
  write(".git/toolcrib/checkpoints/checkpoints.db", "not a database ".repeat(100));
  const { message, next } = await fails("UNAVAILABLE", "fs.write", { path: "a", content: "two" });
  expect([message, next]).toEqual([expect.stringContaining("no checkpoint"), expect.stringContaining("aside")]);
  await fails("UNAVAILABLE", "shell.run", { command: "rm a" });
  await ok("fs.read", { path: "a" });
  expect(read("a")).toBe("one");
  rmSync(path(".git/toolcrib/checkpoints"), { recursive: true });
  await ok("fs.trash", { path: "a" });
});

test.skipIf(noSmallDisk)("on a full disk, a command that could destroy something is refused", async () => {
  const disk = await onSmallDisk({ a: "a" });
  const { call } = await disk.portal();
  expect((await call("shell.run", { command: "touch first" })).status).toBe("ok");
  writeFileSync(disk.path("work"), randomBytes(1_500_000));
  disk.fill(700_000);
  const { error } = await call("shell.run", { command: "rm work" });
  expect(error).toMatchObject({ code: "UNAVAILABLE", message: expect.stringContaining("no checkpoint") });
  expect(statSync(disk.path("work")).size).toBe(1_500_000);
  disk.free();
  expect((await call("shell.run", { command: "rm work" })).status).toBe("ok");
});
