import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { startConsole } from "../support/console.js";
import { PROMPT } from "../support/guarded.js";
import { describeOnEachStore } from "../support/postgres.js";
import { makeFolder } from "../support/repository.js";
import { supervised, writeIn } from "../support/supervision.js";
import { addRemote, CHECKED, commitIn } from "../support/tasks.js";
import { atTerminal } from "../support/terminal.js";
import { hostSession } from "../support/tool-hooks.js";

const ASKS = '[policy]\nexecute = "ask"\n';
const TOUCH = { command: "touch made" };

describeOnEachStore("requests", () => {
  test.each(["before", "after"])("a denial beats a grant that is made %s it", async (when) => {
    const { start, answer, cli, json } = await supervised(ASKS);
    const [a, b] = [await start("A"), await start("B")];
    const [ofA, ofB] = [await a.asks("shell.run", TOUCH), await b.asks("shell.run", TOUCH)];
    if (when === "after") await cli("deny", ofB.approvalId, "Not there");
    await answer(ofA, "a");
    expect((await json("approvals")).approvals).toEqual([]);
    if (when === "before") await cli("deny", ofB.approvalId, "Not there");
    expect((await b.fails("DENIED", "shell.run", TOUCH)).message).toContain("Not there");
    await b.asks("shell.run", { command: "ls && touch made" });
    expect((await hostSession("codex", b.path).propose(TOUCH.command)).decision).toBe("deny");
    await a.ok("shell.run", TOUCH);
    expect([existsSync(`${a.path}/made`), existsSync(`${b.path}/made`)]).toEqual([true, false]);
  });

  test("a yes lands exactly the commits that were shown, with no agent, and the agent's repeat gets the result", async () => {
    const { start, answer, git, cli, root } = await supervised();
    const task = await start("Round totals");
    const commit = await task.deliver("ship", "SHIPPING = 99\n");
    const request = await task.asks("task.merge");
    expect(request.title).toBe("Merge 'Round totals' into main?");
    writeIn(task, "ship", "SHIPPING = 5\n");
    const { review } = await (await startConsole(root)).get(`approvals/${request.approvalId}`);
    expect(review).toMatchObject({
      to: commit,
      hasMovedOn: true,
      checks: [{ result: "passed" }, { result: "passed" }],
    });
    const { output } = await answer(request);
    expect(output).toContain("+SHIPPING = 99");
    expect(output).not.toContain("for this task");
    await expect.poll(() => git("rev-parse", "main")).toBe(commit);
    expect(await task.ok("task.merge")).toMatchObject({ commit, alreadyMerged: false, verified: true });
    writeIn(task, "ship", "SHIPPING = 99\n");
    await task.ok("task.finish");
    expect((await cli("diff", "round-totals")).stdout).toMatch(
      /was merged into main at .*, approved by .*\+SHIPPING = 99/s,
    );
  });

  test("a newer request supersedes the last, and shows what has changed since, without the target's changes", async () => {
    const repository = await supervised();
    const { start, json, answer, root } = repository;
    const task = await start("A");
    await task.deliver("first");
    const first = await task.asks("task.merge");
    commitIn(repository, "theirs");
    await task.ok("task.sync");
    await task.deliver("second");
    const second = await task.asks("task.merge");
    expect((await json("approvals")).approvals).toMatchObject([{ id: second.approvalId }]);
    expect((await answer(first)).output).toContain("replaced by a newer one");
    const server = await startConsole(root);
    const { review } = await server.get(`approvals/${second.approvalId}`);
    const pathsIn = async ({ from, to }) =>
      (await server.get(`tasks/${task.taskSession}/diff?from=${from}&to=${to}`)).map(({ path }) => path);
    expect([await pathsIn(review.since), await pathsIn(review)]).toEqual([["second"], ["first", "second"]]);
  });

  test("if the merged result fails its checks, the task says so, and the agent's repeat gets that", async () => {
    const repository = await supervised();
    const task = await repository.start("A");
    await task.deliver("a");
    commitIn(repository, "b");
    await repository.answer(await task.asks("task.merge"));
    await expect
      .poll(() => repository.needsOf(task))
      .toMatchObject([{ kind: "checks", text: expect.stringContaining("Merged with main") }]);
    expect((await repository.cli("tasks")).stdout).toMatch(/toolcrib tell .*fails when merged/s);
    await task.fails("COMMAND_FAILED", "task.merge");
    await task.asks("task.merge");
  });
});

test("a merge whose process is killed is left to the agent's repeat", async () => {
  const gate = makeFolder();
  const repository = await supervised(
    `[sandbox]\nmode = "off"\n[verify]\ncommands = ["if [ -e b ] && [ ! -e ${gate.path("pid")} ]; then echo $PPID > ${gate.path("pid")}; sleep 30; fi"]\n`,
  );
  const task = await repository.start("A");
  await task.deliver("a");
  commitIn(repository, "b");
  const request = await task.asks("task.merge");
  await repository.answer(request);
  await expect.poll(() => existsSync(gate.path("pid")) && gate.read("pid")).toMatch(/\d\n/);
  process.kill(Number(gate.read("pid")), "SIGKILL");
  const server = await startConsole(repository.root);
  await expect.poll(async () => (await server.get(`approvals/${request.approvalId}`)).state).toBe("interrupted");
  expect(await task.ok("task.merge")).toMatchObject({ alreadyMerged: false, verified: true });
});

test("a request lists a stacked task's parent, what failed, and changes to the checks", async () => {
  const files = { "package.json": JSON.stringify({ scripts: { test: "true" } }) };
  const { start } = await supervised('[verify]\ncommands = ["npm test", "echo second"]\n', files);
  const parent = await start("Parent");
  const long = `${"a-rather-long-folder/".repeat(8)}file.txt`;
  await parent.deliver(long);
  const child = await start("Child", { base: parent.taskSession });
  await child.ok("fs.write", { path: "package.json", content: JSON.stringify({ scripts: { test: "false" } }) });
  await child.ok("fs.move", { from: "README.md", to: "READ.md" });
  await child.fails("COMMAND_FAILED", "verify");
  await child.ok("git.commit", { message: "Break it" });
  const { title, preview } = await child.asks("task.merge", { force: true });
  expect(title).toBe("Merge 'Child' into main, though its checks fail?");
  for (const part of [
    `${long} | +1 -0`,
    "README.md → READ.md | +0 -0",
    "FAILED: npm test\nNever ran: echo second",
    "what the checks are, in package.json",
  ])
    expect(preview).toContain(part);
  const discarding = await child.asks("task.finish", { force: true });
  expect(discarding).toMatchObject({
    title: "Discard the task 'Child'?",
    preview: expect.stringContaining("To get it back"),
  });
  expect(discarding.reason).not.toContain("cannot be undone");
});

test("a push shows all that the remote lacks, through the pager, and each choice says what it allows", async () => {
  const repository = await supervised();
  addRemote(repository);
  commitIn(repository, "unpushed");
  const task = await repository.start("A", { base: "main" });
  await task.deliver("own");
  const { approvalId } = await task.asks("task.push");
  const env = { GIT_PAGER: "sed s/^/paged:/" };
  const { output } = await atTerminal(repository.root, ["approve", approvalId], { answers: [[PROMPT, ""]], env });
  for (const line of [
    /paged:.*\+own/,
    /paged:.*\+unpushed/,
    /t = for this task\. From now on, this task's agent may push .* whatever commits it has by then/,
  ])
    expect(output).toMatch(line);
});

test("a pager that fails hides no diff, and after Ctrl-C in a pager, toolcrib waits for it and asks nothing", async () => {
  const { root, start } = await supervised();
  const task = await start("A");
  await task.deliver("own");
  const { approvalId } = await task.asks("task.merge");
  const withPager = (GIT_PAGER, ...args) => atTerminal(root, args, { answers: [[PROMPT, "n"]], env: { GIT_PAGER } });
  expect((await withPager("false", "diff", "a")).output).toContain("+own");
  const interrupting = "trap '' INT; kill -INT 0; cat";
  expect((await withPager(interrupting, "diff", "a")).code).toBe(0);
  expect((await withPager(interrupting, "approve", approvalId)).output).not.toContain(PROMPT);
});

test("a person who has denied a merge can still merge the task, while its agent stays denied", async () => {
  const { root, start, cli, git } = await supervised();
  const task = await start("A");
  const commit = await task.deliver("a");
  await cli("deny", (await task.asks("task.merge")).approvalId, "Not yet");
  const merge = (typed) => atTerminal(root, ["merge", "a"], { answers: [[PROMPT, typed]] });
  expect((await merge("n")).code).not.toBe(0);
  expect((await cli("approvals")).stdout).toContain("No request waits");
  await task.fails("DENIED", "task.merge");
  expect((await merge("y")).output).toContain("Merged into main");
  expect(git("rev-parse", "main")).toBe(commit);
});

test("a diff folds large, generated, binary and secret files, and shows all the others", async () => {
  const { start, root, cli } = await supervised(CHECKED, {
    ".gitattributes": "made/* linguist-generated\n",
    ".env": "API_TOKEN=first-secret-1\n",
  });
  const task = await start("A");
  const files = {
    "a-large": "line\n".repeat(30_000),
    "b.bin": "\0",
    "made/c": "c\n",
    "package-lock.json": "{}\n",
    'z "é" x': "diff --git a/x b/x\n",
  };
  for (const [path, content] of Object.entries(files)) await task.ok("fs.write", { path, content });
  writeIn(task, ".env", "API_TOKEN=second-secret-2\n");
  writeIn(task, ".gitattributes", "z* -diff linguist-generated\n");
  const server = await startConsole(root);
  const { from, to } = (await server.get(`tasks/${task.taskSession}`)).unmerged;
  const address = `tasks/${task.taskSession}/diff?from=${from}&to=${to}`;
  const listed = await server.get(address);
  expect(listed.map(({ folded }) => folded)).toEqual([
    "secret",
    undefined,
    "large",
    "binary",
    "generated",
    "generated",
    undefined,
  ]);
  expect(listed.at(-1)).toMatchObject({ path: 'z "é" x', text: "@@ -0,0 +1 @@\n+diff --git a/x b/x\n" });
  expect((await server.get(`${address}&path=made/c`)).text).toContain("+c");
  expect((await server.send(`${address}&path=.env`)).status).toBe(404);
  expect(JSON.stringify(listed) + (await cli("diff", "a")).stdout).not.toMatch(/-secret-/);
});

test("a person merges, verifies and discards from the command line", async () => {
  const { start, root, cli, git, ok } = await supervised();
  const [good, bad] = [await start("Good"), await start("Bad")];
  await good.ok("fs.write", { path: "a", content: "a" });
  const { commit } = await good.ok("git.commit", { message: "Never verified" });
  await bad.ok("fs.write", { path: "b", content: "broken" });
  await cli("tell", "good", "Nobody reads this");
  expect((await cli("merge", "good")).stderr).toContain("needs a terminal");
  const yes = { answers: [[PROMPT, "y"]] };
  expect(await atTerminal(root, ["merge", "good"], yes)).toMatchObject({
    code: 0,
    output: expect.stringMatching(/Never ran.*Merged into main/s),
  });
  expect(git("rev-parse", "main")).toBe(commit);
  expect(await cli("verify", "bad")).toMatchObject({ code: 1, stderr: expect.stringContaining("exited with 1") });
  expect((await atTerminal(root, ["discard", "bad"], yes)).output).toContain("To get its work back");
  expect(git("show", `refs/toolcrib/recovery/${bad.taskSession}:b`)).toBe("broken");
  expect((await ok("task.list")).tasks).toMatchObject([{ state: "merged", needs: [] }]);
});

test("what is written into a secret file is not in the request", async () => {
  const { asks } = await supervised("", { ".env": "A=1\n" });
  const { title, preview } = await asks("fs.edit", { path: ".env", old: "A=1", new: "B=hunter2hunter2" });
  expect([title, preview.includes("hunter2")]).toEqual(["Let the agent read the secret file .env?", false]);
});

test("the masked lines of a private key keep their signs in a diff", async () => {
  const { start, root, cli } = await supervised();
  const task = await start("A");
  const edge = (word) => `-----${word} RSA PRIVATE KEY-----`;
  writeIn(task, "fixture.txt", `${edge("BEGIN")}\n${"MIIEowIBAAKCAQEA".repeat(4)}\n${edge("END")}\nlast\n`);
  const server = await startConsole(root);
  const { from, to } = (await server.get(`tasks/${task.taskSession}`)).unmerged;
  const [{ text }] = await server.get(`tasks/${task.taskSession}/diff?from=${from}&to=${to}`);
  for (const diff of [text, (await cli("diff", "a")).stdout]) expect(diff).toContain("\n+[masked by toolcrib]\n+---");
});

test("a person whose merge conflicts is told how to send the agent back, and the task shows the conflict", async () => {
  const { root, start, cli, write, git } = await supervised();
  const task = await start("A");
  await task.deliver("shared");
  write("shared", "The person's own.\n");
  git("add", "shared");
  git("commit", "--message=Another version");
  expect((await atTerminal(root, ["merge", "a"])).output).toMatch(/conflicts with main in shared.*toolcrib tell a /s);
  expect(JSON.parse((await cli("tasks", "--json")).stdout).tasks[0].needs[0].kind).toBe("conflict");
});
