import { createEmulator } from "emulate";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { readSettings } from "../../src/base/settings/settings.js";
import { regionRoot } from "../../src/tools/connectors/sentry/regions.js";
import { FAMILY_SETTINGS } from "../../src/tools/families.js";
import { guarded } from "../support/guarded.js";
import { makeFolder } from "../support/repository.js";
import { privatePort } from "../support/servers.js";
import { withGitHub } from "../support/services/github.js";
import { linearWith } from "../support/services/linear.js";
import { conform } from "../support/services/openapi.js";
import { railwayStandIn } from "../support/services/railway.js";
import { publishedSchema } from "../support/services/schemas.js";
import { sentryStandIn } from "../support/services/sentry.js";
import { standIn } from "../support/services/stand-in.js";

const ALLOW = '[policy]\npublish = "allow"\ndestructive = "allow"\n';
const inAnHour = () => Date.now() + 3_600_000;

async function connected(starting, policy = ALLOW) {
  const server = await starting;
  return { ...server, ...(await guarded(policy + server.settings)) };
}

describe.each([
  {
    name: "GitHub",
    open: () => withGitHub(ALLOW),
    variable: "GH_TOKEN",
    read: ["github.pr.list", {}],
    // One request: a second could arrive after the first has failed the call, and take the next upset.
    missing: ["github.pr.diff", { number: 9 }],
    limited: () => ({
      status: 403,
      headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": Math.round(inAnHour() / 1000) },
      json: { message: "API rate limit exceeded" },
    }),
  },
  {
    name: "Linear",
    open: () => connected(linearWith()),
    variable: "LINEAR_API_KEY",
    read: ["linear.search", {}],
    missing: ["linear.view", { id: "ENG-9" }],
    limited: () => ({
      status: 400,
      headers: { "x-ratelimit-requests-remaining": "0", "x-ratelimit-requests-reset": inAnHour() },
      json: { errors: [{ message: "Slow down", extensions: { code: "RATELIMITED" } }] },
    }),
  },
  {
    name: "Sentry",
    open: () => connected(sentryStandIn()),
    variable: "SENTRY_AUTH_TOKEN",
    read: ["sentry.projects", {}],
    missing: ["sentry.issue", { id: "SHOP-9" }],
    limited: () => ({
      status: 429,
      headers: { "x-sentry-rate-limit-remaining": "0", "x-sentry-rate-limit-reset": Math.round(inAnHour() / 1000) },
      json: { detail: "Too often" },
    }),
  },
  {
    name: "Railway",
    open: () => connected(railwayStandIn()),
    variable: "RAILWAY_API_TOKEN",
    read: ["railway.projects", {}],
    missing: ["railway.logs", { deployment: "d9" }],
    limited: () => ({ status: 429, headers: { "retry-after": "3600" }, text: "" }),
  },
])("$name", ({ open, variable, read, missing, limited }) => {
  test("says what to do about a 404, a rate limit and a 5xx, and repeats a read", async () => {
    const { ok, call, fails, upsets } = await open();
    await fails("NOT_FOUND", ...missing);
    upsets.push(limited());
    const { error, data } = await call(...read);
    expect([error.code, Math.round(data.retryAfter / 60)]).toEqual(["RATE_LIMITED", 60]);
    upsets.push({ status: 429, headers: { "retry-after": "0" }, text: "" }, { hangUp: true });
    await ok(...read);
    upsets.push(...Array(3).fill({ status: 502, text: "<html>Bad gateway</html>" }));
    expect((await fails("UPSTREAM_ERROR", ...read)).message).toMatch(/HTTP 502\.$/);
    upsets.push({ text: "<html>Sign in</html>" });
    expect((await fails("UPSTREAM_ERROR", ...read)).next).toContain("its address");
    upsets.push({ hang: true });
    await fails("TIMEOUT", ...read, { timeout: 0.2 });
  });

  test("without credentials, or with wrong ones, names the step that turns it on", async () => {
    const { ok, fails, seen } = await open();
    vi.stubEnv(variable, "");
    expect([(await fails("UNAVAILABLE", ...read)).next, seen]).toEqual([expect.stringContaining(variable), []]);
    expect((await ok("tools.search", { query: read[0], limit: 1 })).tools).toMatchObject([{ available: false }]);
    vi.stubEnv(variable, "a-wrong-token");
    expect(await fails("UNAVAILABLE", ...read)).toMatchObject({
      message: expect.stringContaining("401"),
      next: expect.stringContaining(variable),
    });
  });
});

test("a change is sent once, whatever becomes of it", async () => {
  const { fails, upsets, seen } = await withGitHub(ALLOW);
  for (const upset of [{ status: 500, text: "" }, { hangUp: true }]) {
    upsets.push(upset);
    expect((await fails("UPSTREAM_ERROR", "github.issue.create", { title: "A" })).next).toContain("outcome is unknown");
  }
  upsets.push({ status: 403, headers: { "retry-after": "0" }, json: { message: "secondary rate limit" } });
  await fails("RATE_LIMITED", "github.issue.create", { title: "A" });
  upsets.push(
    { json: { data: { done: {} }, errors: [{ message: "Oops" }] } },
    { json: { errors: [{ type: "RATE_LIMITED" }] } },
  );
  expect((await fails("UPSTREAM_ERROR", "github.thread.resolve", { thread: "T" })).next).toContain(
    "outcome is unknown",
  );
  await fails("RATE_LIMITED", "github.api", { method: "POST", path: "/graphql", body: { query: "{ viewer { id } }" } });
  expect(seen).toHaveLength(5);
});

test("a token follows no redirect to another origin, and an untrusted repository cannot say where it goes", async () => {
  const { fails, upsets, settings } = await connected(linearWith());
  const other = await standIn({});
  upsets.push({ status: 307, headers: { location: `${other.url}/graphql` }, text: "" });
  await fails("UPSTREAM_ERROR", "linear.teams");
  const { root } = makeFolder({ "ai-workspace.toml": settings });
  const addresses = [true, false].map(
    async (trusted) => (await readSettings(root, trusted, FAMILY_SETTINGS)).settings.linear.api_url,
  );
  expect([other.seen, await Promise.all(addresses)]).toEqual([[], [expect.stringContaining("127.0.0.1"), ""]]);
});

test("errors inside a 200 fail a call, also beside data", async () => {
  const { fails, upsets } = await connected(linearWith("One"));
  const refusal = (message, code) => ({
    json: { data: { page: { nodes: [] } }, errors: [{ message, extensions: { code } }] },
  });
  upsets.push(refusal("Broken", "INTERNAL_SERVER_ERROR"), refusal("No", "FORBIDDEN"), refusal("Not Authorized"));
  for (const code of ["UPSTREAM_ERROR", "DENIED", "UNAVAILABLE"]) await fails(code, "linear.search");
  upsets.push(
    { json: { data: { issue: { id: "1", identifier: "A-1", title: "", team: { id: "1" } } } } },
    { json: { data: { done: { success: false } } } },
  );
  expect((await fails("UPSTREAM_ERROR", "linear.comment", { id: "A-1", body: "x" })).message).toContain("declined");
});

test("Linear is searched, read and changed by names", async () => {
  const { ok, fails, issues } = await connected(linearWith("Tax is wrong", "Tax is late", "Other"));
  const first = await ok("linear.search", {
    query: "Tax",
    team: "eng",
    state: "open",
    label: "Bug",
    project: "Checkout",
    limit: 1,
  });
  const second = await ok("linear.search", { query: "Tax", limit: 1, cursor: first.nextCursor });
  expect([first.issues[0].id, second]).toEqual(["ENG-1", { issues: [expect.objectContaining({ id: "ENG-2" })] }]);
  expect(await ok("linear.search", { assignee: "me" })).toEqual({ issues: [] });
  const fields = {
    state: "in progress",
    assignee: "tester@example.com",
    labels: ["BUG"],
    priority: "high",
    project: "checkout",
  };
  expect(await ok("linear.create", { title: "New", parent: "ENG-1", ...fields })).toMatchObject({
    id: "ENG-4",
    state: "In Progress",
    assignee: "Tester",
    priority: "High",
  });
  expect(issues[3]).toMatchObject({ labelIds: ["own-bug"], parentId: "id-0" });
  const changed = await ok("linear.update", {
    id: "eng-4",
    assignee: "none",
    addLabels: ["chore"],
    removeLabels: ["bug"],
  });
  expect([changed.assignee, changed.labels, changed.state]).toEqual([undefined, ["Chore"], "In Progress"]);
  expect((await fails("NOT_FOUND", "linear.update", { id: "ENG-1", state: "Doen" })).next).toBe(
    "Use one of: Todo, In Progress, Done.",
  );
  await fails("VALIDATION_ERROR", "linear.update", { id: "ENG-1" });
  const body = 'Quotes " and } stay text';
  await ok("linear.comment", { id: "ENG-1", body });
  expect(await ok("linear.view", { id: first.issues[0].url })).toMatchObject({
    branch: "eng-1-fix",
    text: "About Tax is wrong",
    comments: [{ author: "Developer", text: body }],
  });
  expect((await ok("linear.teams")).teams).toEqual([
    { key: "ENG", name: "Engineering", states: ["Todo", "In Progress", "Done"] },
  ]);
  expect((await ok("linear.projects", { team: "Engineering" })).projects).toMatchObject([
    { name: "Checkout", progress: "25%" },
  ]);
});

test("Sentry gives an issue as a compact stack trace, and resolves only that one", async () => {
  const { ok, fails, asks, answer, url, seen } = await connected(sentryStandIn(), "");
  const first = await ok("sentry.search", { project: "Shop", environment: "production", limit: 2 });
  expect([first.issues.length, seen.at(-1).query.project]).toEqual([2, "5"]);
  expect(await ok("sentry.search", { cursor: first.nextCursor })).toEqual({
    issues: [expect.objectContaining({ id: "SHOP-3", events: 12 })],
  });
  const issue = await ok("sentry.issue", { id: "shop-1" });
  expect(issue.text.split("\n")).toEqual([
    "TypeError: cart is undefined",
    "  at total (src/cart.ts:7)",
    "      total();",
    "  at pay (src/pay.ts:7)",
    "      pay();",
    "  (2 other frames)",
    "Caused by SyntaxError: Bad JSON",
    "Request: POST https://shop.example/pay",
    "Just before:",
    "  query: SELECT 1",
  ]);
  expect([issue.event.release, /private|4242/.test(JSON.stringify(issue))]).toEqual(["1.4.0", false]);
  expect(
    (await ok("sentry.issue", { id: `${url}/organizations/acme/issues/20/events/oldest/?project=5` })).event.id,
  ).toBe("oldest");
  await fails("VALIDATION_ERROR", "sentry.issue", { id: "https://other.invalid/issues/20/" });
  expect((await ok("sentry.issue", { id: "30" })).text).toContain("expired");
  expect(await ok("sentry.events", { id: "10", limit: 1 })).toMatchObject({
    events: [{ id: "e1", release: "1.4.0" }],
    nextCursor: "0:1:0",
  });
  expect(await ok("sentry.search", { query: "is:resolved" })).toEqual({ issues: [] });
  await answer(await asks("sentry.resolve", { id: "SHOP-2", inNextRelease: true }));
  await ok("sentry.resolve", { id: "SHOP-2", inNextRelease: true });
  expect((await ok("sentry.search", { query: "is:resolved" })).issues).toMatchObject([{ id: "SHOP-2" }]);
});

test("Railway shows deployments and logs, and redeploys the one that was approved", async () => {
  const { ok, fails, asks, answer, deployments } = await connected(railwayStandIn(), "");
  const { nextCursor } = await ok("railway.projects", { limit: 1 });
  expect(await ok("railway.projects", { cursor: nextCursor })).toEqual({
    projects: [{ id: "id-blog", name: "blog", services: ["api", "worker"], environments: ["staging", "production"] }],
  });
  await fails("NOT_FOUND", "railway.projects", { cursor: "junk" });
  expect((await fails("VALIDATION_ERROR", "railway.deployments")).next).toContain("shop");
  const api = { project: "Shop", service: "api" };
  expect(await ok("railway.deployments", { ...api, limit: 1 })).toMatchObject({
    deployments: [{ id: "d3", commit: "abcdef1 Add tax" }],
    nextCursor: "1",
  });
  expect(await ok("railway.deployments", { ...api, service: "worker" })).toEqual({ deployments: [] });
  expect(await ok("railway.logs", { ...api, filter: "error", tail: 2 })).toMatchObject({
    deployment: "d1",
    text: expect.stringMatching(/^2026-01-05T10:00:00Z info error one port=80\n.*with \[masked/),
  });
  expect((await ok("railway.logs", { deployment: "d3", kind: "build" })).text).toContain("npm ci");
  await fails("CONFLICT", "railway.redeploy", { deployment: "d2" });
  await answer(await asks("railway.redeploy", api));
  deployments.unshift({ ...deployments[2], id: "d4" });
  await answer(await asks("railway.redeploy", api));
  expect(await ok("railway.redeploy", api)).toMatchObject({ id: "again-d4", status: "QUEUED" });
});

test("Railway rolls back to the deployment before the live one", async () => {
  const { ok, fails, asks, answer, deployments } = await connected(railwayStandIn(), "");
  const api = { project: "shop", service: "api" };
  expect((await ok("tools.search", { query: "roll back" })).tools[0].name).toBe("railway.rollback");
  await fails("CONFLICT", "railway.rollback", { deployment: "broken" });
  await fails("NOT_FOUND", "railway.rollback", { ...api, environment: "staging" });
  const request = await asks("railway.rollback", api);
  expect(request.preview).toMatch(/d0.*d1/s);
  await answer(request);
  expect([(await ok("railway.rollback", api)).rollingBackTo, deployments[0].id]).toEqual(["d0", "back-d0"]);
});

test("Sentry finds an organization in another region, and sends its token to no other host", async () => {
  const regions = ["https://de.sentry.invalid", "https://notsentry.invalid"];
  const { settings, seen } = await sentryStandIn({ region: "de.sentry.invalid", regions });
  const { ok, fails } = await guarded(settings);
  for (const organization of [undefined, "acme"])
    expect((await ok("sentry.issue", { id: "SHOP-1", organization })).id).toBe("SHOP-1");
  await fails("NOT_FOUND", "sentry.issue", { id: "SHOP-9", organization: "acme" });
  const hosts = new Set(seen.map(({ headers }) => headers["x-forwarded-host"]));
  expect([...hosts]).toEqual(["sentry.invalid", "de.sentry.invalid"]);

  expect(regionRoot("https://us.sentry.io/api/0", "https://de.sentry.io/x")).toBe("https://de.sentry.io/api/0");
  for (const other of ["http://de.sentry.io", "https://de.sentry.io:8", "https://sentry.io.invalid", "junk"])
    expect(regionRoot("https://sentry.io/api/0", other)).toBeUndefined();
  expect(regionRoot("https://sentry.corp.invalid/api/0", "https://de.sentry.io")).toBeUndefined();
});

test("a Railway project token needs no names", async () => {
  const { ok } = await connected(railwayStandIn("RAILWAY_TOKEN"));
  expect((await ok("railway.deployments")).deployments).toMatchObject([{ id: "d3", environment: "staging" }]);
});

test("GitHub's operations work against an emulator that others wrote", async () => {
  const port = await privatePort();
  const seed = {
    tokens: { "emulated-token": { login: "acme" } },
    github: { users: [{ login: "acme" }], repos: [{ owner: "acme", name: "shop", auto_init: true }] },
  };
  const emulator = await createEmulator({ service: "github", port, seed });
  onTestFinished(() => emulator.close());
  vi.stubEnv("GH_TOKEN", "emulated-token");
  const { ok } = await guarded(`${ALLOW}[github]\napi_url = "http://127.0.0.1:${port}"\nrepository = "acme/shop"\n`);
  const github = (operation, fields) => ok("github", { operation, ...fields });
  const { sha } = (await github("api", { path: "repos/{owner}/{repo}/git/ref/heads/main" })).body.object;
  await github("api", { method: "POST", path: "/repos/acme/shop/git/refs", body: { ref: "refs/heads/side", sha } });
  const { number } = await github("pr.create", { title: "Side", head: "side" });
  await github("pr.comment", { number, body: "Hello" });
  await github("pr.update", { number, title: "Renamed" });
  await github("review.submit", { number, event: "comment", body: "Fine" });
  expect(await github("pr.view", { number })).toMatchObject({
    title: "Renamed",
    base: "main",
    comments: [{ text: "Hello" }],
  });
  await github("issue.create", { title: "A bug", labels: ["bug"] });
  expect((await github("issue.list")).issues).toMatchObject([{ title: "A bug", labels: ["bug"] }]);
  await github("pr.merge", { number });
  expect((await github("pr.list", { state: "all" })).pullRequests).toMatchObject([{ state: "merged" }]);
});

test("a stand-in is caught with a route, a parameter or a field that the service lacks", async ({ skip }) => {
  const spec = publishedSchema("api.github.com.json") ?? skip();
  const request = { method: "POST", route: "/repos/{owner}/{repo}/pulls", query: { made_up: "1" }, body: { head: 1 } };
  const { faults } = conform(spec, request, { status: 201, json: { invented: true } });
  for (const fault of [/no parameter made_up/, /request.*"base"/, /request #\/head/, /reply.*invented/])
    expect(faults.join("\n")).toMatch(fault);
  expect(conform(spec, { ...request, route: "/nowhere" }, {}).faults).toHaveLength(1);

  const server = await standIn({ graph: {}, schema: publishedSchema("schema.json") });
  await fetch(`${server.url}/graphql`, { method: "POST", body: JSON.stringify({ query: "{ invented }" }) });
  expect(server.faults.splice(0)).toEqual([expect.stringContaining("invented")]);
});

test("init has Codex pass on the credentials that the user has set", async () => {
  vi.stubEnv("LINEAR_API_KEY", "a-key-for-linear");
  const { cli, read } = await guarded("", { ".codex/config.toml": "" });
  await cli("init", "--host", "codex");
  expect(read(".codex/config.toml").match(/LINEAR_API_KEY|SENTRY_AUTH_TOKEN|a-key/g)).toEqual(["LINEAR_API_KEY"]);
});
