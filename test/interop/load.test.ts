import { Kysely, sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../dist/library/index.js";
import { LIMITS } from "../../src/apps/http/limits.js";
import { dialectFor } from "../../src/store/postgres/driver.js";
import { serverFor } from "../../src/store/postgres/server.js";
import { toolcrib } from "../support/command.js";
import { rule } from "../support/guarded.js";
import { bearer, createToken, initialize, MCP_HEADERS, mcpOver, post, serveHttp } from "../support/http.js";
import { describeOnPostgres, useDatabase, useRelay } from "../support/postgres.js";
import { makeRepository } from "../support/repository.js";

const CLIENTS = 100;
const ROUNDS = 3;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const KINDS = [
  (url, token) => mcpOver(url, token, "2026-07-28"),
  (url, token) => mcpOver(url, token, "2025-11-25"),
  async (url, token) => ({
    call: async (tool, input) => (await post(`${url}/v1/call`, token, { tool, input })).json(),
  }),
  async (url, token) => {
    const workspace = await connect(url, { token });
    return { call: (tool, input) => workspace.call({ tool, input }) };
  },
];

async function served(files = {}) {
  const repository = makeRepository({ "a.txt": "shared\n", ...files });
  const token = await createToken(repository.root, "load");
  const server = await serveHttp(repository.root, { TOOLCRIB_TRUST: "1" });
  onTestFinished(server.kill);
  return { ...repository, ...server, token };
}

const NOTHING_IS_LOST = `${CLIENTS} clients at once lose no call and no trace`;

async function runLoad(store) {
  const { root, url, token, stop, read } = await served();
  const clients = await Promise.all(times(CLIENTS, (index) => KINDS[index % KINDS.length](url, token)));
  const traceIds = [];
  async function work({ call }, index) {
    const ok = async (tool, input) => {
      const { status, error, data, traceId } = await call(tool, input);
      expect([status, error]).toEqual(["ok", undefined]);
      traceIds.push(traceId);
      return data;
    };
    for (let round = 0; round < ROUNDS; round++) {
      const path = `${index}.txt`;
      const content = `client ${index} round ${round}`;
      await ok("fs.write", { path, content });
      expect((await ok("fs.read", { path })).text).toContain(content);
      await ok("context.save", { text: content, scope: "repo" });
      await ok("fs.read", { path: "a.txt" });
    }
  }
  const start = performance.now();
  await Promise.all(clients.map(work));
  const seconds = (performance.now() - start) / 1000;
  process.stderr.write(`${store}: ${traceIds.length} calls in ${seconds.toFixed(1)} s\n`);

  // Stopped at once, while the last traces are still queued.
  expect(await stop()).toBe(0);
  for (let index = 0; index < CLIENTS; index++) expect(read(`${index}.txt`)).toContain(`round ${ROUNDS - 1}`);
  const traced = [];
  for (let page = [{}]; page.length > 0; traced.push(...page)) {
    const before = traced.length > 0 ? ["--before", traced.at(-1).id] : [];
    const listed = await toolcrib(root, ["traces", "--json", "--limit", "200", ...before]);
    page = JSON.parse(listed.stdout).traces;
  }
  const own = traced.filter(({ tool }) => tool !== "trace.list");
  expect(own.map(({ id, status }) => `${id} ${status}`).sort()).toEqual(traceIds.map((id) => `${id} ok`).sort());
  expect(own).toHaveLength(CLIENTS * ROUNDS * 4);
}

test(NOTHING_IS_LOST, () => runLoad("SQLite"));

describeOnPostgres("the HTTP server on PostgreSQL", () => {
  test(NOTHING_IS_LOST, async () => {
    await useDatabase();
    await runLoad("PostgreSQL");
  });

  test("a long queue for a database that answers is no outage, but one that stands still is", async () => {
    const db = new Kysely({ dialect: dialectFor(serverFor(await useDatabase(), "queue")) });
    onTestFinished(() => db.destroy());
    const sleep = (seconds) =>
      sql`select pg_sleep(${seconds})`.execute(db).then(
        () => "ok",
        ({ code }) => code,
      );
    // Four connections, and five seconds of patience.
    expect(await Promise.all(times(4 * 14, () => sleep(0.5)))).toEqual(times(4 * 14, () => "ok"));
    expect(await Promise.all(times(5, () => sleep(8)))).toEqual([...times(4, () => "ok"), "UNAVAILABLE"]);
  });

  test("through an outage a known token reads on, and the server recovers and stops cleanly", async () => {
    const { cut, mend } = await useRelay(await useDatabase());
    const { root, url, token, stop } = await served();
    const workspace = await connect(url, { token });
    const unseen = await createToken(root, "unseen");
    const health = async () => (await fetch(`${url}/health`)).status;
    const write = () => workspace.call({ tool: "fs.write", input: { path: "b.txt", content: "b" } });
    cut();
    expect((await workspace.call({ tool: "fs.read", input: { path: "a.txt" } })).status).toBe("ok");
    expect([(await write()).error.code, await health()]).toEqual(["UNAVAILABLE", 503]);
    await expect(connect(url, { token: unseen })).rejects.toMatchObject({ code: "UNAVAILABLE" });
    await mend();
    await expect.poll(health).toBe(200);
    await connect(url, { token: unseen });
    await expect.poll(async () => (await write()).status).toBe("ok");
    cut();
    expect(await stop()).toBe(0);
  });
});

test("past the limit on calls, one is refused at once; those that answered `running` count too", async () => {
  const settings = `[limits]\nrunning_after_seconds = 1\n${rule("ask", "touch")}`;
  const { root, url, token } = await served({ "ai-workspace.toml": settings });
  const send = (tool, input) => post(`${url}/v1/call`, token, { tool, input });
  const { approvalId: id } = (await (await send("shell.run", { command: "touch a" })).json()).data;
  const { call } = await mcpOver(url, token, "2025-11-25");
  expect((await call("shell.run", { command: "sleep 600" })).status).toBe("running");

  const waits = times(LIMITS.callsInFlight, () => send("approval.wait", { id }));
  const refused = await Promise.race(waits);
  expect([refused.status, refused.headers.get("retry-after"), (await refused.json()).error.code]).toEqual([
    429,
    "1",
    "RATE_LIMITED",
  ]);
  const message = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "call" } };
  expect((await post(`${url}/mcp`, token, message, { headers: MCP_HEADERS })).status).toBe(429);
  expect((await fetch(`${url}/health`)).status).toBe(200);

  await toolcrib(root, ["deny", id]);
  expect((await Promise.all(waits)).filter(({ ok }) => ok)).toHaveLength(LIMITS.callsInFlight - 1);
  expect((await send("fs.list")).status).toBe(200);
});

test("past the limit on sessions, the idlest gives way, and none that is in use", async () => {
  const { url, token } = await served();
  const streams = new AbortController();
  onTestFinished(() => streams.abort());
  const listen = ({ headers }) =>
    fetch(`${url}/mcp`, { headers: { ...headers, ...bearer(token) }, signal: streams.signal });
  const idle = await initialize(url, token);
  const open = [];
  while (open.length < LIMITS.sessions) open.push(await listen(await initialize(url, token)));
  expect(open.filter(({ ok }) => ok)).toHaveLength(LIMITS.sessions);
  expect([(await listen(idle)).status, (await initialize(url, token)).status]).toEqual([404, 503]);
});
