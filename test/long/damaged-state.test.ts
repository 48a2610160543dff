import { readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { PROJECT, toolcrib } from "../support/command.js";
import { makeRepository } from "../support/repository.js";
import { open, openTrusted } from "../support/workspace.js";

const STATE = ".git/toolcrib";
const STORE = `${STATE}/store.db`;
const PAGE = 4096;

describe("a store", () => {
  /** A repository whose store, which no process has open, has a note. */
  async function used() {
    const repository = makeRepository({ a: "1" });
    await toolcrib(repository.root, ["call", "context.save", '{"text": "Kept."}']);
    for (const suffix of ["-wal", "-shm"]) rmSync(repository.path(STORE + suffix), { force: true });
    return repository;
  }

  test.for([
    ["a header of garbage", (bytes) => bytes.fill("garbage", 0, 100)],
    ["damaged pages", (bytes) => bytes.fill("garbage", PAGE, 8 * PAGE)],
    ["its end cut off", (bytes) => bytes.subarray(0, 10 * PAGE)],
  ])("with %s refuses changes and says why, until it is moved aside", async ([, damage]) => {
    const { root, path, bytes, write, exists } = await used();
    write(STORE, damage(bytes(STORE)));
    const { ok, fails } = await open(root);
    await ok("fs.read", { path: "a" });
    const { message, next } = await fails("UNAVAILABLE", "fs.write", { path: "b", content: "" });
    expect([message, next, exists("b")]).toEqual([
      expect.stringMatching(/store\.db.*(malformed|not a database)/),
      expect.stringContaining("moving it aside"),
      false,
    ]);
    renameSync(path(STORE), path("aside.db"));
    await ok("fs.write", { path: "b", content: "" });
    const { stdout } = await toolcrib(root, ["traces", "--tool", "fs.write", "--status", "ok", "--json"]);
    expect(JSON.parse(stdout).traces).toHaveLength(1);
  });

  test("with a log of garbage opens, with all that had left the log", async () => {
    const { root, write } = await used();
    for (const suffix of ["-wal", "-shm"]) write(STORE + suffix, "garbage".repeat(10_000));
    const { ok } = await open(root);
    expect((await ok("context.list")).notes).toMatchObject([{ text: "Kept." }]);
    await ok("fs.write", { path: "b", content: "" });
  });

  test("that is deleted under a portal is made anew for all, and task.adopt takes a worktree back", async () => {
    const { root, path, ok } = await openTrusted({ a: "1" });
    const task = await ok("task.start", { title: "Work" });
    await ok("fs.write", { path: "a", content: "2" }, { taskSession: task.taskSession });
    rmSync(path(STORE));
    await toolcrib(root, ["call", "context.save", '{"text": "From another process."}']);
    expect((await ok("context.list")).notes).toMatchObject([{ text: "From another process." }]);
    const { taskSession } = await ok("task.adopt", { path: task.path });
    expect((await ok("fs.read", { path: "a" }, { taskSession })).text).toBe("1\t2");
  });
});

test("an artifact that was cut short is not served, and saving it again mends it", async () => {
  const { ok, fails, write } = await openTrusted();
  const { hash } = await ok("artifact.save", { name: "proof", text: "All of it." });
  write(`${STATE}/artifacts/${hash.slice(0, 2)}/${hash}`, "All");
  expect((await fails("NOT_FOUND", "artifact.read", { id: "proof" })).message).toContain("damaged");
  await ok("artifact.save", { name: "proof", text: "All of it." });
  expect((await ok("artifact.read", { id: "proof" })).text).toBe("All of it.");
});

test("damage to the other files of the state folder stops nothing", async () => {
  const server = { kind: "mcp", name: "memory", scope: "shared", command: process.execPath };
  const args = [`${PROJECT}node_modules/@modelcontextprotocol/server-memory/dist/index.js`];
  const { root, path, read, write, ...first } = await openTrusted({
    a: "1",
    "agent-tools.yaml": "git:\n  command: git\n",
    ".toolcrib/manifests/manifest.config.json": JSON.stringify({ sources: ["builtin", "cli", { ...server, args }] }),
  });
  const task = { taskSession: (await first.ok("task.start", { title: "Work" })).taskSession };
  await first.ok("fs.trash", { path: "a" }, task);
  await first.ok("memory.read_graph", {}, task);
  await first.workspace.close();
  await toolcrib(root, ["hook", "claude"]);
  // Without its `clone-id`, a repository is rightly no longer trusted. Without its checkpoints, changes are refused.
  const files = readdirSync(path(STATE), { recursive: true })
    .filter(
      (file) => !/^(store\.db|checkpoints.checkpoints\.db|clone-id)/.test(file) && statSync(path(STATE, file)).isFile(),
    )
    .map((file) => [file, read(`${STATE}/${file}`)]);
  const kinds = new Set(files.map(([file]) => file.split("/")[0]));
  expect([...kinds]).toEqual(
    expect.arrayContaining(["cache", "locks", "servers", "tasks.json", "trash", "workplaces"]),
  );

  const withoutLists = (text) =>
    text.startsWith("{") ? JSON.stringify(JSON.parse(text), (_key, item) => (Array.isArray(item) ? 7 : item)) : "null";
  for (const damage of [(text) => `${text.slice(0, text.length / 2)}\0garbage`, withoutLists]) {
    for (const [file, text] of files) write(`${STATE}/${file}`, damage(text));
    expect((await toolcrib(root, ["hook", "claude"])).stdout).toContain("available-tools");
    const { ok, workspace } = await open(root);
    expect(await workspace.getSteering()).toContain(task.taskSession);
    await ok("fs.write", { path: "b", content: "" }, task);
    for (const tool of ["memory.read_graph", "process.list", "task.list"]) await ok(tool, {}, task);
    await workspace.close();
  }
});

test("a worktree that is deleted by hand is named as gone, and comes back with its commits", async () => {
  const { ok, fails, git } = await openTrusted();
  const { taskSession, path } = await ok("task.start", { title: "Work" });
  await ok("fs.write", { path: "a", content: "1" }, { taskSession });
  await ok("git.commit", { message: "Write a" }, { taskSession });
  for (const forgotten of [false, true]) {
    rmSync(path, { recursive: true });
    if (forgotten) git("worktree", "prune");
    const { next } = await fails("NOT_FOUND", "fs.write", { path: "b", content: "" }, { taskSession });
    expect(next).toContain("task.resume");
    expect((await ok("task.list")).tasks).toMatchObject([{ taskSession, state: "no worktree" }]);
    await ok("task.resume", {}, { taskSession });
    expect((await ok("fs.read", { path: "a" }, { taskSession })).text).toBe("1\t1");
  }
});
