import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { readBlocks } from "../../console/parts/diff-lines.js";
import { startConsole } from "../support/console.js";
import { guarded } from "../support/guarded.js";
import { makeFolder } from "../support/repository.js";
import { openTrusted } from "../support/workspace.js";

test("tasks show their diffs and overlaps without secrets; looking leaves no trace, and reads cost no git", async () => {
  const { root, ok, workspace } = await openTrusted({ "a.txt": "one\n", ".env": "PLAIN=1\n" });
  const gitLog = makeFolder({ log: "" }).path("log");
  const server = await startConsole(root, { DEPLOY_TOKEN: "correct-horse-battery", GIT_TRACE: gitLog });
  const first = await ok("task.start", { title: "First" });
  const second = await ok("task.start", { title: "Second" });
  writeFileSync(join(first.path, ".env"), "PLAIN=hidden-value\n");
  writeFileSync(join(first.path, "a.txt"), "correct-horse-battery \u202e\n");
  const { taskSession } = second;

  const { from, to } = (await server.get(`tasks/${first.taskSession}`)).unmerged;
  const [secret, file] = await server.get(`tasks/${first.taskSession}/diff?from=${from}&to=${to}`);
  expect(file.text).toContain("+[masked by toolcrib] \\u{202e}");
  expect([secret.folded, secret.text]).toEqual(["secret", undefined]);
  await expect.poll(async () => (await server.get("work")).isLoading).toBe(false);
  expect((await server.get("work")).tasks.map(({ overlaps }) => overlaps)).toEqual([[], []]);

  await ok("fs.write", { path: "a.txt", content: "two\n" }, { taskSession });
  await expect
    .poll(async () => (await server.get("work")).tasks[0].overlaps)
    .toEqual([{ file: "a.txt", tasks: [taskSession] }]);
  await ok("fs.read", { path: "a.txt" }, { taskSession });
  await ok("trace.list");
  writeFileSync(gitLog, "");
  await server.get("work");
  expect(readFileSync(gitLog, "utf8")).toBe("");

  expect((await server.get("tools?query=undo+a+delete")).tools[0]).toMatchObject({ name: "fs.restore", core: false });
  expect((await server.get("tools/linear.view")).lack).toEqual({
    message: "LINEAR_API_KEY is not set",
    next: expect.stringMatching(/^Set LINEAR_API_KEY /),
    isForAll: false,
  });
  const rules = (text) => text.slice(0, text.indexOf("## Repository"));
  const { text } = await server.get(`steering?task=${taskSession}`);
  expect(rules(text)).toBe(rules(await workspace.getSteering()));
  expect(text).toContain(second.path);
  expect(new Set((await ok("trace.list")).traces.map(({ tool }) => tool))).toEqual(
    new Set(["task.start", "fs.write", "fs.read", "trace.list"]),
  );
});

test("traces come in pages that miss none, bad input is named, and the stream ends with the server", async () => {
  const { root, ok } = await openTrusted({ "a.txt": "one\n" });
  const server = await startConsole(root);
  for (let count = 0; count < 70; count++) await ok("fs.read", { path: "a.txt" });
  await ok("trace.list");

  const newest = await server.get("traces?tool=fs.*");
  const rest = await server.get(`traces?tool=fs.*&before=${newest.older}`);
  expect(new Set([...newest.traces, ...rest.traces].map(({ id }) => id)).size).toBe(70);
  expect(rest.older).toBeNull();
  expect((await server.get("usage?tool=fs.read")).tools).toMatchObject([{ calls: 70, errors: 0 }]);

  const statusOf = async (path, body = undefined) => (await server.send(path, body)).status;
  for (const path of ["traces?before=x", "traces?status=fine", "usage?range=year"])
    expect(await statusOf(path)).toBe(400);
  for (const kind of ["traces", "tasks", "approvals", "artifacts", "tools"])
    expect(await statusOf(`${kind}/x`)).toBe(404);
  expect(await statusOf("approvals/x", { approve: "forever" })).toBe(400);
  expect((await fetch(`${server.address}view/${"0".repeat(32)}`)).status).toBe(404);
  expect((await fetch(`${server.address}assets/..%2Ftoolcrib.cjs`)).status).toBe(404);
  expect((await fetch(server.address)).headers.get("content-security-policy")).toContain("frame-ancestors 'none'");

  const events = (await server.send("events")).body.pipeThrough(new TextDecoderStream()).getReader();
  expect((await events.read()).value).toMatch(/^data: \{"revision"/);
  await server.stop();
  while (!(await events.read()).done);
});

test("of answers that come at the same moment, one counts", async () => {
  const { root, asks } = await guarded('[policy]\nexecute = "ask"\n');
  const servers = await Promise.all([startConsole(root), startConsole(root)]);
  const path = `approvals/${(await asks("shell.run", { command: "node --eval 0" })).approvalId}`;
  const replies = await Promise.all(
    servers.flatMap((server) => [server.send(path, { approve: "once" }), server.send(path, { deny: "No" })]),
  );
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
});

test("a request offers only the scopes it may have, and says when it has expired; a task says where it is", async () => {
  const { root, path, asks, ok, git } = await guarded('[policy]\nexecute = "ask"\n');
  const server = await startConsole(root);
  const run = { command: "node --eval 0" };
  const reset = { command: "git reset --hard" };
  const [grantable, grave] = [await asks("shell.run", run), await asks("shell.run", reset)].map(
    ({ approvalId }) => `approvals/${approvalId}`,
  );
  expect((await server.get(grave)).choices).toMatchObject([{ scope: "once" }]);
  expect((await server.send(grave, { approve: "always" })).status).toBe(409);
  expect(await (await server.send(grantable, { approve: "always" })).json()).toMatchObject({ state: "used" });
  expect((await server.get("traces?tool=approval.approved")).traces[0].caller).toContain("the console");

  const task = await ok("task.start", { title: "Far away" });
  git("worktree", "remove", task.path);
  git("branch", "-D", task.branch);
  const db = new DatabaseSync(path(".git/toolcrib/store.db"), { timeout: 5000 });
  db.exec("update approvals set expiresAt = 1; update tasks set machine = 'other', machineName = 'build-box'");
  db.close();
  expect((await server.get(grave)).state).toBe("expired");
  expect((await server.get("work")).tasks).toMatchObject([{ elsewhere: "build-box" }]);
  expect((await server.get(`tasks/${task.taskSession}`)).unmerged.unavailable).toContain("build-box");
});

test("no line of a file passes for a diff's header, and words around a diff are kept", () => {
  const text = "Careful\n--- a/x\n+++ b/x\n@@ -1,7 +1,7 @@\n--- a/y\n+++ b/y\n[5 empty lines]\n z\n\nIt runs outside.";
  expect(readBlocks(text)).toMatchObject([
    { lines: [{ text: "Careful" }] },
    { file: "x", lines: [{ kind: "hunk" }, { kind: "removed" }, { kind: "added" }, { kind: "note" }, { after: 7 }] },
    { lines: [{ text: "" }, { text: "It runs outside." }] },
  ]);
});
