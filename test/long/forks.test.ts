import { expect, test, vi } from "vitest";
import { withFork } from "../support/services/github.js";
import { CHECKED, commitIn } from "../support/tasks.js";

const ALLOW = `${CHECKED}[policy]\npublish = "allow"\ndestructive = "allow"\n`;
const UPSTREAM = "git@github.com:acme/shop.git";
const FORK = "git@github.com:me/shop.git";

function cloneOfFork(git) {
  git("remote", "set-url", "origin", FORK);
  git("remote", "add", "--fetch", "upstream", UPSTREAM);
}
function withPushDefault(git) {
  git("remote", "add", "mine", FORK);
  git("config", "remote.pushDefault", "mine");
}
function advance(teammate, path) {
  teammate.git("pull", "--quiet", "--ff-only", "origin", "main");
  commitIn(teammate, path);
  teammate.git("push", "--quiet", "origin", "HEAD:main");
}
const branchesOf = ({ git }) => git("branch", "--format=%(refname:short)").split("\n");

test.each([
  ["pushurl", (git) => git("config", "remote.origin.pushurl", FORK)],
  ["pushInsteadOf", (git) => git("config", "url.git@github.com:me/.pushInsteadOf", "git@github.com:acme/")],
  ["remote.pushDefault", withPushDefault],
  [
    "branch.NAME.pushRemote",
    (git) => {
      git("remote", "add", "mine", FORK);
      git("config", "branch.fix.pushRemote", "mine");
    },
  ],
  [
    "a default branch that tracks upstream",
    (git) => {
      cloneOfFork(git);
      git("branch", "--set-upstream-to=upstream/main", "main");
    },
  ],
])("with %s, a task starts from upstream, is pushed to the fork and is merged upstream", async (_name, setUp) => {
  const { git, start, state, remote, fork, teammate } = await withFork(ALLOW);
  setUp(git);
  advance(teammate, "before");
  const task = await start("Fix", { branch: "fix" });
  await task.ok("fs.read", { path: "before" });
  await task.deliver("one");
  expect((await task.ok("task.pr")).warnings).toBeUndefined();
  expect([state.pulls[0].head.repo.full_name, branchesOf(remote)]).toEqual(["me/shop", ["main"]]);

  advance(teammate, "meanwhile");
  await task.ok("task.sync", { rebase: true });
  await task.ok("verify");
  const { commit, replaced } = await task.ok("task.push");
  expect([fork.git("rev-parse", "fix"), Boolean(replaced)]).toEqual([commit, true]);

  // A maintainer adds a commit to the pull request.
  teammate.git("fetch", "--quiet", fork.root, "fix:fix");
  teammate.git("switch", "--quiet", "fix");
  commitIn(teammate, "theirs");
  teammate.git("push", "--quiet", fork.root, "fix");
  await task.deliver("two");
  const { next } = await task.fails("CONFLICT", "task.push");
  await task.ok("task.sync", JSON.parse(/\{.*\}/.exec(next)[0]));
  await task.ok("verify");
  expect((await task.ok("task.pr")).created).toBe(false);
  await task.ok("github.pr.merge");
  expect([remote.git("show", "main:two"), remote.git("show", "main:theirs")]).toEqual(["two", "theirs"]);
  expect((await task.ok("task.finish")).recoveryRef).toBeUndefined();
});

test("a clone of a fork proposes to its upstream remote, but a copy that is no fork does not", async () => {
  const { git, start, state, teammate } = await withFork(ALLOW);
  cloneOfFork(git);
  advance(teammate, "newer");
  const task = await start("Fix");
  await task.deliver("one");
  const { warnings } = await task.ok("task.pr");
  expect(state.pulls[0].head.repo.full_name).toBe("me/shop");
  await task.ok("task.sync", JSON.parse(/\{.*\}/.exec(warnings[0])[0]));
  await task.ok("fs.read", { path: "newer" });
  state.fork = undefined;
  expect((await task.ok("github.repo.view")).repo).toBe("me/shop");
});

test("the current branch's pull request is found in the repository that gh has as its default", async () => {
  const world = await withFork(ALLOW, "acme/copy");
  const { git, ok, state } = world;
  git("remote", "set-url", "origin", "git@github.com:acme/copy.git");
  git("config", "remote.origin.gh-resolved", "acme/shop");
  git("switch", "--quiet", "-c", "fix");
  commitIn(world, "one");
  git("push", "--quiet", "origin", "fix");
  await ok("github.pr.create", { title: "Fix", head: "fix" });
  expect([state.pulls[0].head.repo.full_name, (await ok("github.pr.view")).number]).toEqual(["acme/copy", 1]);
});

test("a stream is pushed to the fork and proposed as a whole", async () => {
  const { git, ok, start, state, remote, fork, teammate } = await withFork(ALLOW);
  git("config", "remote.origin.pushurl", FORK);
  await ok("stream.start", { name: "s" });
  const task = await start("One", { stream: "s" });
  await task.deliver("one");
  expect((await task.fails("CONFLICT", "task.pr")).next).toContain("stream.pr");
  expect(branchesOf(fork)).toEqual(["main"]);
  await task.ok("task.merge");
  await ok("stream.pr", { name: "s" });
  teammate.git("pull", "--quiet", "--ff-only", fork.root, "stream/s");
  commitIn(teammate, "theirs");
  teammate.git("push", "--quiet", fork.root, "HEAD:stream/s");
  await ok("stream.sync", { name: "s" });
  expect(git("show", "stream/s:theirs")).toBe("theirs");
  expect((await ok("stream.pr", { name: "s" })).created).toBe(false);
  expect((await ok("github.pr.list", { head: "stream/s" })).pullRequests).toHaveLength(1);
  expect([state.pulls[0].head.repo.full_name, branchesOf(remote)]).toEqual(["me/shop", ["main"]]);
});

test("task.start adds to a pull request where its branch is, in the fork or upstream", async () => {
  const { git, ok, inTask, teammate, remote, fork } = await withFork(ALLOW);
  withPushDefault(git);
  for (const [owner, holder, other] of [
    ["me", fork, remote],
    ["acme", remote, fork],
  ]) {
    const branch = `by-${owner}`;
    teammate.git("switch", "--quiet", "-c", branch, "origin/main");
    commitIn(teammate, branch);
    teammate.git("push", "--quiet", holder.root, branch);
    const { number } = await ok("github.pr.create", { title: branch, head: `${owner}:${branch}` });
    const task = inTask(await ok("task.start", { pr: number }));
    await task.ok("fs.read", { path: branch });
    const commit = await task.deliver("more");
    expect(await task.ok("task.pr")).toMatchObject({ number, created: false });
    expect([holder.git("rev-parse", branch), branchesOf(other).includes(branch)]).toEqual([commit, false]);
  }
});

test("a remote that main is deployed to gets neither tasks nor pull requests", async () => {
  const world = await withFork(ALLOW);
  const { git, start, state, fork, teammate } = world;
  git("remote", "add", "deploy", fork.root);
  git("push", "--quiet", "--set-upstream", "deploy", "main");
  advance(teammate, "undeployed");
  const task = await start("Fix");
  await task.ok("fs.read", { path: "undeployed" });
  await task.deliver("one");
  await task.ok("task.pr");
  expect([state.pulls[0].head.repo.full_name, branchesOf(fork)]).toEqual(["acme/shop", ["main"]]);
});

test("a private copy whose main still tracks upstream keeps its commits, issues and pull requests", async () => {
  const world = await withFork(ALLOW);
  const { git, ok, start, state } = world;
  state.fork = undefined;
  cloneOfFork(git);
  git("branch", "--set-upstream-to=upstream/main", "main");
  expect((await ok("github.repo.view")).repo).toBe("me/shop");
  commitIn(world, "private");
  git("push", "--quiet", "origin", "main");
  await (await start("Fix")).ok("fs.read", { path: "private" });
});

test("with pushurl, a task on a branch that only the original has starts from its newest commit", async () => {
  const { git, start, teammate } = await withFork(ALLOW);
  git("config", "remote.origin.pushurl", FORK);
  teammate.git("push", "--quiet", "origin", "HEAD:refs/heads/theirs");
  git("fetch", "--quiet", "origin");
  commitIn(teammate, "newest");
  teammate.git("push", "--quiet", "origin", "HEAD:theirs");
  await (await start("Help", { branch: "theirs" })).ok("fs.read", { path: "newest" });
});

test("with one repository, a named branch is fetched once, and the preview of a push names every address", async () => {
  const { git, start, path, read } = await withFork(CHECKED);
  git("remote", "set-url", "--add", "--push", "origin", FORK);
  git("remote", "set-url", "--add", "--push", "origin", "ssh://git@github.com/acme/shop");
  vi.stubEnv("GIT_TRACE", path(".git/trace"));
  const task = await start("Fix", { branch: "fix" });
  expect(read(".git/trace").match(/git fetch .*refs\/heads\/fix/g)).toEqual([expect.stringContaining("-- origin ")]);
  await task.deliver("one");
  expect((await task.asks("task.push")).preview).toContain(`${FORK} and ssh://git@github.com/acme/shop`);
});

test("a pull request that was pushed with plain git is followed, even if no remote names its repository", async () => {
  const { git, ok, start, inTask, teammate } = await withFork(ALLOW);
  git("remote", "set-url", "origin", FORK);
  git("config", "remote.origin.gh-resolved", "acme/shop");
  commitIn(teammate, "theirs");
  teammate.git("push", "--quiet", "origin", "HEAD:refs/heads/theirs");
  const { number } = await ok("github.pr.create", { title: "Theirs", head: "theirs" });
  await inTask(await ok("task.start", { pr: number })).ok("fs.read", { path: "theirs" });

  git("remote", "add", "--fetch", "upstream", UPSTREAM);
  git("branch", "--set-upstream-to=upstream/main", "main");
  const task = await start("Mine");
  await task.deliver("mine");
  git("push", "--quiet", "origin", task.branch);
  await ok("github.pr.create", { title: "Mine", head: task.branch });
  await task.ok("github.pr.merge");
  expect((await task.ok("task.finish")).recoveryRef).toBeUndefined();
});
