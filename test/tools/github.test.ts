import { chmodSync } from "node:fs";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { gitIn } from "../../src/base/git/git.js";
import { findAccess } from "../../src/tools/connectors/github/client/access.js";
import { parseRemote } from "../../src/tools/connectors/github/client/remote.js";
import { guarded, rule } from "../support/guarded.js";
import { makeFolder, makeRepository } from "../support/repository.js";
import { TOKEN, withGitHub } from "../support/services/github.js";
import { standIn } from "../support/services/stand-in.js";
import { commitIn } from "../support/tasks.js";

async function withPull(settings = '[policy]\npublish = "allow"\n') {
  const world = await withGitHub(settings);
  const { teammate, ok } = world;
  teammate.git("switch", "--quiet", "-c", "fix/tax");
  for (const path of ["a", "lib/b"]) commitIn(teammate, path);
  teammate.git("push", "--quiet", "origin", "fix/tax");
  const github = (operation, fields) => ok("github", { operation, ...fields });
  await github("pr.create", { title: "Tax", head: "fix/tax", body: "Why", draft: true });
  return { ...world, github };
}

test("a pull request's diff leaves out the content of secret files", async () => {
  const { github, teammate } = await withPull();
  commitIn(teammate, ".env", "PLAIN=kept-from-agents");
  teammate.git("push", "--quiet", "origin", "fix/tax");
  const { text } = await github("pr.diff", { number: 1 });
  expect([text.includes("b/.env"), text.includes("kept-from-agents")]).toEqual([true, false]);
});

test("a diff's path is found however git writes it, and a secret file stays hidden", async () => {
  const { github, teammate } = await withPull();
  const paths = ["café.ts", 'say "hi"\t.md', "über/a b/c.ts", "x b/a"];
  for (const path of paths) commitIn(teammate, path);
  commitIn(teammate, "über/.env", "PLAIN=kept-from-agents");
  teammate.git("mv", "README.md", "LÉEME b.md");
  teammate.git("commit", "--quiet", "--message=Rename");
  teammate.git("push", "--quiet", "origin", "fix/tax");
  const diff = (path) => github("pr.diff", { number: 1, path });
  for (const path of [...paths, "a", "café.ts".normalize("NFD"), "README.md", "LÉEME b.md"])
    expect((await diff(path)).text.match(/^diff --git/gm), path).toHaveLength(1);
  expect((await diff("über")).text).toMatch(/A secret file[^=]*$/);
  expect(await diff("caf")).toMatchObject({ text: "", warnings: [expect.stringContaining("nothing")] });
});

test("a pull request is read in pages and changed", async () => {
  const { github, state, fails, ok } = await withPull();
  expect(await github("repo.view")).toMatchObject({ defaultBranch: "main", mergeMethods: ["squash", "merge"] });
  expect(await github("branch.compare", { base: "main", head: "fix/tax" })).toMatchObject({ ahead: 2, behind: 0 });
  expect([
    (await github("pr.list", { head: "fix/tax" })).pullRequests.length,
    await github("pr.list", { state: "closed" }),
  ]).toEqual([1, { pullRequests: [] }]);
  const { nextCursor } = await github("pr.files", { number: 1, limit: 1 });
  expect(await github("pr.files", { number: "1", cursor: nextCursor })).toEqual({
    files: [{ path: "lib/b", status: "modified", additions: 1, deletions: 0 }],
  });
  expect((await github("pr.diff", { number: 1, path: "lib/" })).text.match(/^diff.*/gm)).toEqual([
    "diff --git a/lib/b b/lib/b",
  ]);
  await github("pr.comment", { number: 1, body: "Hello" });
  await fails("CONFLICT", "github.pr.merge", { number: 1 });
  await github("pr.update", { number: 1, title: "VAT", draft: false });
  state.undecided = 1;
  const view = await ok("github.pr.view", { number: 1 });
  expect([view.title, view.draft, view.mergeable, view.text, view.comments[0].text]).toEqual([
    "VAT",
    undefined,
    true,
    "Why",
    "Hello",
  ]);
  expect((await fails("VALIDATION_ERROR", "github.pr.create", { title: "A", head: "none" })).message).toContain(
    '"field":"head"',
  );
  expect((await fails("NOT_FOUND", "github.pr.view")).message).toContain("main has no pull request");

  await github("issue.create", { title: "A bug", body: "Steps", labels: ["bug"] });
  state.issues.push({ ...state.issues[0], pull_request: {} });
  await github("issue.comment", { number: 100, body: "Seen" });
  expect((await github("issue.list", { labels: ["bug"] })).issues).toMatchObject([{ number: 100, labels: ["bug"] }]);
  expect(await github("issue.view", { number: 100, limit: 1 })).toMatchObject({
    text: "Steps",
    nextCursor: "per_page=1&page=2",
  });
});

test("reviews have the unresolved threads of every page, which can be answered and resolved", async () => {
  const { github, state, addThread, fails } = await withPull();
  for (let count = 0; count < 103; count++) addThread("a", `Remark ${count}`);
  for (const thread of state.threads.slice(0, 100)) thread.isResolved = true;
  await github("review.submit", {
    number: 1,
    event: "request_changes",
    body: "No",
    comments: [{ path: "a", line: 1, body: "Why?" }],
  });
  const first = await github("pr.reviews", { number: 1, limit: 1 });
  expect(first).toMatchObject({
    reviews: [{ state: "changes_requested" }],
    unresolved: 3,
    threads: [{ thread: "T100", comments: [{ text: "Remark 100" }] }],
  });
  await github("thread.reply", { thread: "T100", body: "Done", resolve: true });
  await github("thread.resolve", { thread: "T101" });
  expect(await github("pr.reviews", { number: 1, cursor: first.nextCursor })).toMatchObject({
    unresolved: 1,
    threads: [{ thread: "T102" }],
  });
  expect(state.threads[100].said).toEqual(["Remark 100", "Done"]);
  await fails("NOT_FOUND", "github.thread.resolve", { thread: "T999" });
});

test("checks of both kinds come with the failing part of a log, whose host gets no token", async () => {
  const { github, state, storage, ok, cli } = await withPull();
  expect(await github("pr.checks", { number: 1 })).toMatchObject({ state: "none", checks: [] });
  expect((await cli("call", "github.pr.checks", '{"number":1}')).stdout).toContain('"state": "none"');
  const run = (name, conclusion) => ({ id: 7, name, conclusion, app: { slug: "github-actions" } });
  state.runs.push(...Array(100).fill(run("lint", "success")), run("test", "failure"), run("slow", null));
  state.statuses.push({ context: "deploy", state: "error", description: "No room" });
  const lines = [
    "##[group]Run npm ci",
    "added 3 packages",
    "##[group]Run npm test",
    "\u001b[31mFAIL\u001b[0m tax",
    ...Array(500).fill("fine"),
    `with ${TOKEN}`,
    "##[error]Exit code 1.",
    "Post job cleanup.",
    "tidy",
  ];
  state.log = lines.map((line) => `2026-01-05T10:00:00.1234567Z ${line}\r\n`).join("");
  const { checks, text } = await github("pr.checks", { ref: "fix/tax" });
  expect(checks.slice(0, 4).map((check) => `${check.name} ${check.state}`)).toEqual([
    "test failed",
    "deploy failed",
    "slow pending",
    "lint passed",
  ]);
  expect(text).toMatch(
    /^## test\nRun npm test\nFAIL tax\n\[452 lines left out\]\n(fine\n)+with \[masked.*\n##\[error\]Exit code 1\.$/,
  );
  expect(storage.seen.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  const whole = (await ok("artifact.read", { id: (await github("job.log", { job: 7 })).artifactId })).text;
  expect([whole.includes("added 3"), whole.includes(TOKEN)]).toEqual([true, false]);
});

test("each operation has its own effect and rules, and a raw call is no way around them", async () => {
  const { decision, call, fails, workspace, seen } = await withGitHub(
    `[policy]\npublish = "allow"\n${rule("deny", undefined, "github.pr.merge")}`,
  );
  expect(await workspace.getSteering()).toMatch(/^(- )?github \{operation: string\}.*all\.$/m);
  const raw = (method, path, body) => decision("github", { operation: "api", method, path, body });
  expect([
    await raw("GET", "/user"),
    await raw("POST", "/repos/acme/shop/labels"),
    await raw("PATCH", "/repos/acme/shop/git/refs/heads/releases/1", { force: true }),
    await raw("DELETE", "/repos/acme/shop"),
    await raw("PUT", "/repos/acme/shop/pulls/1/%6Derge"),
    await raw("POST", "graphql", { query: "mutation { mergePullRequest }" }),
    await raw("GET", "https://other.invalid/"),
    await decision("github", { operation: "pr.merge", number: 1 }),
  ]).toEqual(["allow", "allow", "ask", "ask", "deny", "deny", "VALIDATION_ERROR", "deny"]);
  expect((await fails("VALIDATION_ERROR", "github", { operation: "pr.veiw", number: 1 })).message).toContain("pr.view");
  expect((await fails("VALIDATION_ERROR", "github", { operation: "pr.view", numbr: 1 })).message).toContain("numbr");
  expect((await call("tools.describe", { name: "github" })).data.notes).toContain("thread.reply {body: string");
  await fails("VALIDATION_ERROR", "github.pr.view", { number: 1, repo: "acme/.." });
  expect(seen).toEqual([]);
});

test("GitHub Enterprise has its own roots and its own token", async () => {
  const server = await standIn({ graph: { resolveReviewThread: { thread: { isResolved: true } } } });
  const { git, ok, call } = await guarded(`[policy]\npublish = "allow"\n[github]\napi_url = "${server.url}/api/v3/"\n`);
  git("remote", "add", "origin", "https://code.corp.invalid/acme/shop.git");
  vi.stubEnv("GH_TOKEN", "for-github-com");
  vi.stubEnv("GH_ENTERPRISE_TOKEN", "for-the-enterprise");
  await ok("github.thread.resolve", { thread: "T" });
  await call("github.repo.view");
  expect(server.seen.map(({ path, headers }) => `${path} ${headers.authorization}`)).toEqual([
    "/api/graphql token for-the-enterprise",
    "/api/v3/repos/acme/shop token for-the-enterprise",
  ]);
});

test.each([
  ["https://github.com/a/b", { GITHUB_TOKEN: "env" }, ["https://api.github.com", "env", "a/b"]],
  ["ssh://git@ssh.github.com:443/a/b.git", {}, ["https://api.github.com", "gh:github.com", "a/b"]],
  ["https://acme.ghe.com/a/b", { GH_TOKEN: "env" }, ["https://api.acme.ghe.com", "env", "a/b"]],
  ["https://known.invalid/a/b", { GH_TOKEN: "env" }, ["https://known.invalid/api/v3", "gh:known.invalid", "a/b"]],
  [
    "https://code.invalid/a/b",
    { GH_HOST: "code.invalid", GH_ENTERPRISE_TOKEN: "env" },
    ["https://code.invalid/api/v3", "env", "a/b"],
  ],
  [
    "https://gitlab.invalid/a/b",
    { GH_ENTERPRISE_TOKEN: "env" },
    ["https://api.github.com", "gh:github.com", undefined],
  ],
])("the remote %s with %j gives its root, token and repository", async (address, env, expected) => {
  const bin = makeFolder({
    gh: '#!/bin/sh\n[ -n "$GH_ENTERPRISE_TOKEN" ] && echo "$GH_ENTERPRISE_TOKEN" && exit\ncase $4 in github.com|known.*) echo "gh:$4";; *) exit 1;; esac\n',
  });
  chmodSync(bin.path("gh"), 0o755);
  for (const [name, value] of Object.entries({ ...env, PATH: `${bin.root}:${process.env.PATH}` }))
    vi.stubEnv(name, value);
  const { git, root: folder } = makeRepository();
  git("remote", "add", "origin", address);
  const { root, token, repository } = await findAccess({}, gitIn(folder));
  expect([root, token, repository]).toEqual(expected);
});

test("an address that is set gets the token of its own host, and only its own remotes", async () => {
  vi.stubEnv("GH_TOKEN", "for-github-com");
  const { git, root } = makeRepository();
  git("remote", "add", "origin", "https://github.com/a/b");
  const at = (api_url) => findAccess({ api_url }, gitIn(root));
  expect(await at("https://corp.invalid/api/v3")).toMatchObject({ token: undefined, repository: undefined });
  expect(await at("https://api.github.com")).toMatchObject({ token: "for-github-com", repository: "a/b" });
});

test("a remote reads the same however it is written", () => {
  const name = fc.stringMatching(/^[a-z][\w-]{0,8}(\.js)?$/);
  const start = fc.constantFrom(
    "https://GitHub.com/",
    "https://me:p@ss@github.com/",
    "git@github.com:",
    "git@github.com:/",
    "ssh://git@github.com:22/",
    "git://github.com/",
  );
  fc.assert(
    fc.property(start, name, name, fc.constantFrom("", ".git", "/", ".git/"), (prefix, owner, repo, end) => {
      expect(parseRemote(`${prefix}${owner}/${repo}${end}`)).toMatchObject({
        host: "github.com",
        path: `${owner}/${repo}`,
      });
    }),
  );
  for (const folder of ["/srv/a.git", "../a", "C:/a/b", "file:///a/b"])
    expect(parseRemote(folder).host).toBeUndefined();
});
