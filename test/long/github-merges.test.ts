import { expect, test } from "vitest";
import { withGitHub } from "../support/services/github.js";
import { CHECKED } from "../support/tasks.js";

const MERGE = "github.pr.merge";

async function withTaskPull(changes = {}) {
  const world = await withGitHub(`${CHECKED}[policy]\npublish = "allow"\n`);
  const task = await world.start("Tax");
  const commit = await task.deliver("tax");
  await task.ok("task.pr");
  Object.assign(world.state, changes);
  async function approve(input) {
    const request = await task.asks(MERGE, input);
    await world.answer(request);
    return request.preview;
  }
  /** Adds a run of a workflow, with its jobs' conclusions by name. */
  function addWorkflowRun(workflow_id, event, jobs) {
    const { workflows, runs } = world.state;
    const id = workflows.length + 1;
    workflows.push({ id, workflow_id, event, name: `workflow ${workflow_id}`, head_sha: commit, check_suite_id: id });
    const app = { slug: "github-actions" };
    for (const [name, conclusion] of Object.entries(jobs))
      runs.push({ id: runs.length + 1, name, conclusion, app, head_sha: commit, check_suite: { id } });
  }
  return { ...world, task, commit, approve, addWorkflowRun };
}

test("a superseded run counts nowhere, but a namesake of another workflow or event does", async () => {
  const { task, cli, addWorkflowRun, state } = await withTaskPull();
  addWorkflowRun(1, "pull_request", { lint: "cancelled" });
  addWorkflowRun(1, "pull_request", { lint: "success" });
  expect(await task.ok("github.pr.checks")).toMatchObject({ state: "passed", checks: [{ name: "lint" }] });
  expect((await task.asks(MERGE)).preview).toContain("Checks: passed.");
  expect((await cli("tasks")).stdout).toContain("checks passed");
  addWorkflowRun(1, "push", { lint: "failure" });
  addWorkflowRun(2, "push", { lint: "success" });
  const states = async () => (await task.ok("github.pr.checks")).checks.map((check) => check.state);
  expect(await states()).toEqual(["failed", "passed", "passed"]);
  state.forbidden = ["/actions/runs"];
  expect(await states()).toEqual(["failed", "failed", "passed", "passed"]);
});

test("a token without the Checks API gets what it can read, and never a pass", async () => {
  const { task, state, addWorkflowRun } = await withTaskPull({ forbidden: ["/check-runs"], log: "##[error]No." });
  const checks = (input) => task.ok("github.pr.checks", input);
  expect((await checks()).state).toBe("incomplete");
  addWorkflowRun(1, "push", { lint: "cancelled" });
  addWorkflowRun(1, "push", { lint: "success" });
  state.statuses.push({ context: "deploy", state: "success" });
  expect(await checks({ ref: task.branch })).toMatchObject({
    state: "incomplete",
    checks: [{ name: "lint" }, { name: "deploy" }],
    warnings: [expect.stringContaining("Checks API")],
  });
  expect((await task.asks(MERGE)).preview).toContain("Checks: incomplete.");
  addWorkflowRun(2, "push", {});
  expect((await checks()).checks[0]).toEqual({ name: "workflow 2", state: "pending" });
  addWorkflowRun(2, "push", { test: "failure" });
  expect(await checks()).toMatchObject({ state: "failed", text: "## test\n##[error]No." });
  state.forbidden.push("/actions/runs");
  expect(await checks()).toMatchObject({ state: "incomplete", checks: [{ name: "deploy" }] });
  state.forbidden.push("/status");
  await task.fails("DENIED", "github.pr.checks");
});

test("with a merge queue the person approves an enqueue, and the task is not merged by it", async () => {
  const { task, state, commit, approve, cli } = await withTaskPull({ hasQueue: true, pushedMeanwhile: true });
  expect(await approve()).toContain(`Enqueue acme/shop#1 in the merge queue of main, at ${commit}`);
  expect([(await task.call(MERGE)).error.message, state.queue]).toEqual([expect.stringContaining("modified"), []]);
  Object.assign(state, { pushedMeanwhile: false, mergeState: "blocked" });
  await approve();
  expect((await task.fails("CONFLICT", MERGE)).next).toContain("auto: true");
  state.mergeState = "clean";
  await approve({ auto: true });
  expect(await task.ok(MERGE, { auto: true })).toMatchObject({ merged: false, queued: true, position: 1 });
  expect(await task.ok("github.pr.view")).toMatchObject({ state: "open", queued: true });
  expect((await cli("tasks")).stdout).toContain("in the merge queue");
  await task.fails("CONFLICT", MERGE);
  await task.fails("CONFLICT", "task.finish");
  Object.assign(state.pulls[0], { state: "closed", merged_at: new Date().toISOString() });
  expect((await task.ok("task.finish")).recoveryRef).toBeUndefined();
});

test("auto-merge is for the approved commit, so a later push turns it off", async () => {
  const { task, state, approve } = await withTaskPull({ mergeState: "blocked", allowsAutoMerge: false });
  const auto = { auto: true };
  expect((await task.fails("CONFLICT", MERGE, auto)).message).toContain("does not allow");
  state.allowsAutoMerge = true;
  for (const push of ["task.push", "task.pr"]) {
    expect(await approve(auto)).toContain("(auto-merge)");
    expect(await task.ok(MERGE, auto)).toMatchObject({ merged: false, autoMerge: true, method: "squash" });
    await task.ok(push);
    expect((await task.ok("github.pr.view")).autoMerge).toBe(true);
    await task.deliver(push);
    expect([(await task.ok(push)).warnings, state.pulls[0].auto_merge]).toEqual([
      [expect.stringContaining("is now off")],
      null,
    ]);
  }
  state.mergeState = "clean";
  await approve(auto);
  expect((await task.ok(MERGE, auto)).merged).toBe(true);
});

test("a stream's auto-merge ends when stream.pr or a task's pull request pushes the stream", async () => {
  const { ok, start, state } = await withGitHub(`${CHECKED}[policy]\npublish = "allow"\ndestructive = "allow"\n`);
  state.mergeState = "blocked";
  await ok("stream.start", { name: "s" });
  async function delivered(title) {
    const task = await start(title, { stream: "s" });
    await task.deliver(title);
    return task;
  }
  const proposeStream = () => ok("stream.pr", { name: "s" });
  await (await delivered("first")).ok("task.merge");
  await proposeStream();
  for (const [index, push] of [proposeStream, async () => (await delivered("last")).ok("task.pr")].entries()) {
    await ok(MERGE, { number: 1, auto: true });
    await (await delivered(`more-${index}`)).ok("task.merge");
    expect([(await push()).warnings, state.pulls[0].auto_merge]).toEqual([[expect.stringContaining("now off")], null]);
  }
});

test("task.push goes on if GitHub does not answer", async () => {
  const { task, upsets, remote } = await withTaskPull();
  const commit = await task.deliver("more");
  upsets.push({ hang: true }, { hang: true }, { hang: true });
  expect((await task.ok("task.push")).warnings).toEqual([expect.stringContaining("If auto-merge is on")]);
  expect([remote.git("rev-parse", task.branch), upsets.length]).toEqual([commit, 2]);
});

test("pr.view works without GraphQL, and a server from before merge queues merges", async () => {
  const { task, state, approve } = await withTaskPull({ forbidden: ["/graphql"] });
  expect(await task.ok("github.pr.view")).toMatchObject({
    state: "open",
    warnings: [expect.stringContaining("queue")],
  });
  Object.assign(state, { forbidden: [], predatesQueues: true });
  expect((await task.ok("github.pr.view")).warnings).toBeUndefined();
  await approve();
  expect((await task.ok(MERGE)).merged).toBe(true);
});
