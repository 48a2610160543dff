import { expect, onTestFinished, test, vi } from "vitest";
import { toolcrib } from "../support/command.js";
import { PROMPT } from "../support/guarded.js";
import { createToken, serveHttp } from "../support/http.js";
import { makeFolder } from "../support/repository.js";
import { supervised, writeIn } from "../support/supervision.js";
import { commitIn } from "../support/tasks.js";
import { atTerminal } from "../support/terminal.js";
import { hostSession } from "../support/tool-hooks.js";

const kindsOf = (needs) => needs.map(({ kind }) => kind);

test("a conflict is a need until the task has moved on, and no task in one looks verified", async () => {
  const repository = await supervised();
  const { start, needsOf, cli } = repository;
  const task = await start("A");
  await task.deliver("README.md", "ours\n");
  expect(await needsOf(task)).toEqual([{ kind: "review", text: "Ready for review: 1 changed file." }]);
  commitIn(repository, "README.md", "theirs\n");
  await task.fails("CONFLICT", "task.merge");
  expect(await needsOf(task)).toEqual([{ kind: "conflict", text: "The task conflicts with main in README.md." }]);
  expect((await cli("tasks")).stdout).not.toContain("passed");
  await task.fails("CONFLICT", "task.sync");
  expect(await needsOf(task)).toEqual([{ kind: "conflict", text: expect.stringContaining("conflicts in 1 file") }]);
  writeIn(task, "README.md", "both\n");
  await task.ok("task.sync");
  expect(kindsOf(await needsOf(task))).toEqual(["review"]);
});

test.each([
  [
    "an edit in their checkout",
    /overwrite README.md\. Commit or stash it, then merge again\./,
    ({ write }) => write("README.md", "The person's edit.\n"),
    ({ git }) => git("stash"),
  ],
  [
    "a signing program that fails",
    /sign/,
    (repository) => {
      commitIn(repository, "other");
      repository.git("config", "commit.gpgSign", "true");
      repository.git("config", "gpg.program", "false");
    },
    ({ git }) => git("config", "commit.gpgSign", "false"),
  ],
])("if %s blocks an approved merge, the person is told to mend that and merge", async (_, words, block, mend) => {
  const repository = await supervised();
  const { root, start, answer, needsOf, cli, read } = repository;
  const task = await start("A");
  await task.deliver("README.md", "merged\n");
  const request = await task.asks("task.merge");
  block(repository);
  await answer(request);
  await expect.poll(() => needsOf(task)).toMatchObject([{ text: expect.stringMatching(words) }]);
  await expect.poll(async () => (await cli("tasks")).stdout).toContain(`toolcrib merge ${task.taskSession}`);
  expect((await cli("tasks")).stdout).not.toContain("toolcrib tell");
  mend(repository);
  await atTerminal(root, ["merge", "a"], { answers: [[PROMPT, "y"]] });
  expect([read("README.md"), await needsOf(task)]).toEqual(["merged\n", []]);
});

test("failing checks need a person only once the agent has stopped", async () => {
  const { start, statusOf } = await supervised();
  const task = await start("A");
  const agent = hostSession("claude", task.path);
  await agent.fire("prompt");
  writeIn(task, "a", "broken");
  await task.fails("COMMAND_FAILED", "verify");
  expect(await statusOf(task)).toMatchObject({ agent: "working", host: "claude", needs: [] });
  await agent.fire("stop");
  expect(await statusOf(task)).toMatchObject({
    agent: "idle",
    needs: [{ kind: "checks", id: expect.stringMatching(/^art_/) }],
  });
});

test("a crashed process is a need until somebody stops it", async () => {
  const { start, needsOf, cli } = await supervised('[policy]\nexecute = "allow"\n');
  const task = await start("A");
  await task.ok("process.start", { name: "done", command: "sleep 0.5" });
  await task.ok("process.start", { name: "web", command: "sleep 1; exit 3" });
  await expect
    .poll(() => needsOf(task))
    .toEqual([{ kind: "process", id: "web", text: "web crashed, with exit code 3." }]);
  await cli("stop", "a", "--process", "web");
  expect(await needsOf(task)).toEqual([]);
});

test("a renamed file counts once, and each later edit is seen", async () => {
  const { start, statusOf } = await supervised();
  const task = await start("A");
  await task.ok("fs.move", { from: "README.md", to: "READ.md" });
  await task.ok("verify");
  expect(await statusOf(task)).toMatchObject({ changedFiles: 1, uncommittedFiles: 1, verification: { current: true } });
  writeIn(task, "READ.md", "all new");
  expect(await statusOf(task)).toMatchObject({ changedFiles: 2, verification: { current: false } });
});

test("--all, and a folder outside git, cover every repository in use, and an id works anywhere", async () => {
  vi.stubEnv("XDG_STATE_HOME", makeFolder().root);
  const [one, two] = [await supervised(), await supervised()];
  await one.start("Quiet");
  const task = await two.start("Asking");
  await task.deliver("a");
  const { approvalId } = await task.asks("task.merge");
  const outside = makeFolder().root;
  const expected = [
    { title: "Asking", repository: two.root, agent: "none", needs: [{ kind: "approval", id: approvalId }] },
    { title: "Quiet", repository: one.root, needs: [] },
  ];
  expect((await one.json("tasks")).tasks).toMatchObject(expected.slice(1));
  expect((await one.json("tasks", "--all")).tasks).toMatchObject(expected);
  expect(JSON.parse((await toolcrib(outside, ["tasks", "--json"])).stdout).tasks).toMatchObject(expected);
  expect((await toolcrib(outside, ["diff", task.taskSession])).stdout).toContain("+++ b/a");
  expect((await one.cli("deny", approvalId)).code).toBe(0);

  // A team's token is for its own repository.
  const [server, token] = await Promise.all([serveHttp(one.root), createToken(one.root, "ana", { approver: true })]);
  onTestFinished(server.kill);
  const get = (path) =>
    fetch(`${server.url}/console/${path}`, { headers: { authorization: `Bearer ${token}`, "x-repository": "all" } });
  expect([(await (await get("work")).json()).tasks.length, (await get(`tasks/${task.taskSession}`)).status]).toEqual([
    1, 404,
  ]);
});
