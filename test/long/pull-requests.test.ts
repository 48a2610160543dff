import fc from "fast-check";
import { expect, test } from "vitest";
import { newBody, revisedBody } from "../../src/tools/connectors/github/client/pull-body.js";
import { withGitHub } from "../support/services/github.js";
import { linearWith } from "../support/services/linear.js";
import { CHECKED, commitIn, withTasks } from "../support/tasks.js";

const ALLOW = `${CHECKED}[policy]\npublish = "allow"\ndestructive = "allow"\n`;
const TEMPLATE = "\uFEFF## Summary\r\n<!-- Say why. -->\r\n\r\n## Checklist\r\n- [ ] Docs\r\n";

test("a ticket goes through a task, a pull request, a review comment and a fix to an approved merge", async () => {
  const linear = await linearWith("Tax is wrong");
  const world = await withGitHub(CHECKED + linear.settings, { ".github/PULL_REQUEST_TEMPLATE.md": TEMPLATE });
  const { ok, start, answer, state, remote, teammate, addThread, cli, git } = world;
  const ticket = await ok("linear.view", { id: "ENG-1" });
  const task = await start(`${ticket.id} ${ticket.title}`, { branch: ticket.branch });
  async function approved(tool, input) {
    const request = await task.asks(tool, input);
    await answer(request);
    return { ...(await task.ok(tool, input)), preview: request.preview };
  }
  await task.fails("EVIDENCE_REQUIRED", "task.pr");
  const commit = await task.deliver("tax", "19");
  const pull = await approved("task.pr", { body: "The rate was stale." });
  expect([pull.created, pull.base, remote.git("rev-parse", "eng-1-fix")]).toEqual([true, "main", commit]);
  expect(state.pulls[0].body).toMatch(
    /^## Summary\n<!-- Say why. -->\n\n<!--.*\nThe rate was stale.\n.*\n\n## Checklist\n- \[ \] Docs\n.*## Task report.*Write tax.*Passed/s,
  );
  expect(pull.preview).toContain(state.pulls[0].body);
  expect((await ok("artifact.read", { id: pull.artifactId })).text).toContain(pull.url);

  state.pulls[0].body = `${state.pulls[0].body.replace("[ ]", "[x]")}\nShip on Monday.`.replaceAll("\n", "\r\n");
  addThread("tax", "It is 20.");
  state.runs.push({ name: "test", conclusion: "success" });
  expect((await cli("tasks")).stdout).toContain("#1 open, checks passed, 1 unresolved");
  const [{ thread }] = (await task.ok("github", { operation: "pr.reviews" })).threads;
  const merge = ["github", { operation: "pr.merge" }];
  await answer(await task.asks(...merge));
  await task.deliver("tax", "20");
  expect((await approved("task.pr")).created).toBe(false);
  expect(state.pulls[0].body).toMatch(/stale.*\[x\] Docs.*Write tax.*Write tax.*Ship on Monday.$/s);
  // The approval was of the head before the fix.
  await task.asks(...merge);
  expect(
    (await approved("github", { operation: "thread.reply", thread, body: "Mended.", resolve: true })).preview,
  ).toContain("It is 20.");
  await task.fails("CONFLICT", "task.finish");
  const merged = await approved(...merge);
  expect([merged.preview, remote.git("show", "main:tax")]).toEqual([expect.stringContaining(merged.headCommit), "20"]);

  // After this, git alone cannot tell that the squash has landed.
  commitIn(teammate, "tax", "21");
  teammate.git("push", "--quiet", "origin", "HEAD:main", ":eng-1-fix");
  expect((await task.ok("task.finish")).recoveryRef).toBeUndefined();
  expect(git("branch", "--list", "eng-1-fix")).toBe("");
});

test("a task's pull request goes against its stream, and the stream's against the default branch", async () => {
  const { ok, fails, start, state, remote } = await withGitHub(ALLOW);
  await ok("stream.start", { name: "s" });
  await fails("CONFLICT", "stream.pr", { name: "s" });
  const first = await start("One", { stream: "s" });
  const second = await start("Two", { stream: "s" });
  await first.deliver("one");
  await first.ok("task.merge");
  await first.ok("context.save", { text: "Prices are in cents.", scope: "stream" });
  await second.ok("verify");
  await second.fails("CONFLICT", "task.pr");
  await second.deliver("two");
  expect([await second.ok("task.pr", { draft: true }), remote.git("show", "stream/s:one")]).toMatchObject([
    { base: "stream/s", draft: true },
    "one",
  ]);
  expect(await second.ok("stream.pr", { title: "Billing" })).toMatchObject({
    number: 2,
    head: "stream/s",
    base: "main",
  });
  expect(state.pulls[1].body).toMatch(/in cents.*one/s);
  state.pulls[1].body = state.pulls[1].body.replace("cents", "pence");
  expect(await ok("stream.pr", { name: "s" })).toMatchObject({
    created: false,
    title: "Billing",
    warnings: [expect.stringContaining("edited")],
  });
  expect(state.pulls[1].body).toContain("pence");
  await ok("github.pr.merge", { number: 2 });
  remote.git("branch", "-D", "stream/s");
  expect((await fails("CONFLICT", "stream.pr", { name: "s" })).message).toContain("#2 is merged");
  state.pulls[0].state = "closed";
  expect(await second.ok("task.pr")).toMatchObject({ number: 3, warnings: [expect.stringContaining("#1")] });
});

test("task.start opens a pull request, work after its merge is kept, and being offline stops no listing", async () => {
  const { ok, fails, asks, answer, teammate, inTask, state, upsets } = await withGitHub(ALLOW);
  for (const head of ["theirs", "fork"]) {
    teammate.git("switch", "--quiet", "-c", head, "origin/main");
    commitIn(teammate, head);
    teammate.git("push", "--quiet", "origin", head);
    await ok("github.pr.create", { title: `By ${head}`, head, body: "Their words." });
  }
  Object.assign(state.pulls[1].head, { ref: "main", repo: { full_name: "stranger/shop" } });
  await fails("VALIDATION_ERROR", "task.start", { pr: "https://github.com/other/shop/pull/1" });
  await fails("VALIDATION_ERROR", "task.start", {});
  const task = inTask(await ok("task.start", { pr: "https://github.com/acme/shop/pull/1/files" }));
  await task.deliver("more");
  expect([await task.ok("task.pr"), state.pulls[0].body]).toMatchObject([
    { number: 1, head: "theirs" },
    expect.stringMatching(/^Their words.*Task report/s),
  ]);
  state.pushedMeanwhile = true;
  await task.fails("CONFLICT", "github.pr.merge");
  state.pushedMeanwhile = false;
  await task.deliver("later");
  expect((await task.ok("github.pr.merge")).warnings).toEqual([expect.stringContaining("not pushed")]);
  expect((await task.fails("CONFLICT", "task.finish")).message).toContain("1 commit not merged");

  await answer(await asks("task.start", { pr: 2 }));
  const fork = inTask(await ok("task.start", { pr: 2 }));
  expect([fork.branch, (await fork.ok("fs.read", { path: "fork" })).text]).toEqual([
    "pr/2",
    expect.stringContaining("fork"),
  ]);
  await fork.deliver("mine");
  expect((await fork.fails("CONFLICT", "task.pr")).message).toContain("fork");
  await fork.fails("CONFLICT", "task.finish");
  upsets.push(...Array(6).fill({ hangUp: true }));
  expect(await ok("task.list", { pullRequests: true })).toMatchObject({
    tasks: [{}, {}],
    warnings: [expect.stringContaining("did not answer")],
  });
});

test("a preview shows all that is pushed or removed, and a namesake of a pull request's branch is refused", async () => {
  const world = await withGitHub(ALLOW, { "docs/pull_request_template.md": TEMPLATE });
  const { start, ok, fails, state, git, teammate } = world;
  commitIn(world, "private");
  const task = await start("One", { base: "main" });
  await task.deliver("one");
  expect((await ok("task.pr", {}, { dryRun: true, taskSession: task.taskSession })).preview).toMatch(
    /Write one\n\w+ Write private/,
  );
  await task.fails("DENIED", "task.pr", { title: `With ghp_${"a1B2".repeat(9)}` });
  await task.ok("task.pr");
  await task.ok("task.pr", { body: "## Summary\nWhy\n## Checklist\n- [x] Docs" });
  expect(state.pulls[0].body.match(/## Checklist/g)).toHaveLength(1);
  await task.ok("github.pr.merge", { method: "merge" });
  expect(world.seen.at(-1).body.merge_method).toBe("merge");
  expect((await ok("task.cleanup", {}, { dryRun: true })).preview).toContain(task.taskSession);

  commitIn(teammate, "theirs");
  teammate.git("push", "--quiet", "origin", "HEAD:refs/heads/fix");
  await ok("github.pr.create", { title: "Theirs", head: "fix" });
  for (const side of ["head", "base"]) state.pulls[1][side].repo.full_name = "acme/renamed";
  git("branch", "fix");
  expect((await fails("CONFLICT", "task.start", { pr: 2 })).message).toContain("local branch fix");
});

test("a commit that is made while task.pr is at work is not pushed", async () => {
  // The main checkout's hook makes the task's commit below, which the sandbox would not let it.
  const { ok, start, remote, write } = await withGitHub(`${ALLOW}[sandbox]\nmode = "off"\n`);
  await ok("stream.start", { name: "s" });
  const task = await start("One", { stream: "s" });
  const commit = await task.deliver("one");
  write(
    ".git/hooks/pre-push",
    `#!/bin/sh\nrm "$0"\nunset GIT_DIR\ngit -C "${task.path}" commit -qm Late --allow-empty\n`,
    0o755,
  );
  await task.ok("task.pr");
  expect([remote.git("rev-parse", task.branch), JSON.stringify(await task.ok("git.log"))]).toEqual([
    commit,
    expect.stringContaining("Late"),
  ]);
});

test("on another forge, task.pr says what to run", async () => {
  const { start, git } = await withTasks();
  const task = await start("It's $(done)");
  git("remote", "add", "origin", "https://gitlab.invalid/group/sub/shop.git");
  expect((await task.fails("UNAVAILABLE", "task.pr")).next).toMatch(
    /^task.push, then run `glab mr create --source-branch task\/it-s-done --target-branch main --title 'It'\\''s \$\(done\)'/,
  );
});

test("whatever a person writes around or in a description's parts stays", () => {
  const text = fc
    .array(fc.constantFrom("word", "\n", "$&", "## A", "<!-- /toolcrib:report -->", "<!-- x -->"), { minLength: 1 })
    .map((parts) => `x${parts.join("")}x`);
  fc.assert(
    fc.property(text, text, text, (own, first, second) => {
      const body = (report) => `${own}\n${newBody("", { summary: first, report })}\n${own}`;
      expect(revisedBody(body(first), { report: second }, body(first))).toEqual({ body: body(second), kept: [] });
      const edited = body("mine").replace("mine", "theirs");
      expect(revisedBody(edited, { report: second }, body(first))).toEqual({ body: edited, kept: ["report"] });
      expect(revisedBody(own, { summary: second, report: second }, body(first)).body).toBe(own);
    }),
  );
  expect(
    newBody("## Why\n\n## Risk", { summary: "## Why\nA\n## Risk\nB", report: "R" }).match(/## Risk/g),
  ).toHaveLength(1);
});
