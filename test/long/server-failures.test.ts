import { describe, expect, test, vi } from "vitest";
import { showCommand } from "../../src/base/process/process.js";
import { isRunning } from "../support/command.js";
import { connect } from "../support/mcp.js";
import { ALLOW_ALL, listening, UNRULY, unruly, unrulyOver, variable, withServers } from "../support/upstream.js";

test("a server that is missing, mute or crashing delays nothing else, and its failure is shown", async () => {
  const mute = unruly("mute");
  const dead = unruly("dead");
  const servers = {
    gone: { command: "no-such-server" },
    mute: { ...mute.entry, startupTimeout: 600 },
    dead: dead.entry,
    good: unruly().entry,
  };
  const { root } = await withServers(servers);
  const { call, steering } = await connect(root);
  expect(await steering()).toContain("- mute: starting");
  const waiting = call("mute.echo", {}, { timeout: 600 });
  expect((await call("good.echo", { message: "hi" })).data.text).toBe("hi");
  expect((await call("tools.search", { query: "echo" })).data).toMatchObject({
    unlistedServers: expect.arrayContaining([expect.stringMatching(/^mute: starting/)]),
  });
  await expect
    .poll(steering)
    .toMatch(/- gone failed.*no-such-server, was not found.*\n- mute: starting\n- dead failed.*exited with 3.*panic/);
  expect((await call("gone.echo")).error.code).toBe("UNAVAILABLE");
  expect((await call("mute.echo", {}, { timeout: 0.2 })).error.code).toBe("TIMEOUT");
  process.kill(mute.pids()[0]);
  expect([(await waiting).error.code, mute.pids().length]).toEqual(["UPSTREAM_ERROR", 1]);
});

test("a mute server is ended after its start-up time", async () => {
  const mute = unruly("mute");
  const { fails } = await withServers({ mute: { ...mute.entry, startupTimeout: 0.5 } });
  expect((await fails("UPSTREAM_ERROR", "mute.echo")).message).toContain("no answer within 0.5 s");
  expect(mute.pids().filter(isRunning)).toEqual([]);
});

test("a crashing server restarts with back-off, and the error has the end of its stderr, masked", async () => {
  vi.stubEnv("MINE", "sesame-open-1234");
  const dead = unruly("dead", { API_TOKEN: variable("MINE") });
  const { fails, read, cli } = await withServers({ dead: dead.entry });
  const errors = [];
  for (let count = 0; count < 8; count++) errors.push(await fails("UPSTREAM_ERROR", "dead.echo"));
  for (const { message } of errors) expect(message).toMatch(/exited with 3.*panic: the end, with \[masked/s);
  expect(dead.pids().length).toBeLessThan(7);
  expect(errors.at(-1).next).toMatch(/times in a row.* in \d+ s/);
  expect((await cli("steering")).stdout + read(".git/toolcrib/store.db-wal")).not.toContain("sesame");
});

test("a call that may have run is sent again only if it is read-only", async () => {
  const server = unruly();
  const { ok, fails } = await withServers({ up: server.entry });
  expect((await ok("up.crashingRead", { once: true })).text).toBe("recovered");
  expect((await fails("UPSTREAM_ERROR", "up.crashingWrite")).message).toMatch(/outcome is unknown.*panic/s);
  await ok("up.write");
  await fails("UPSTREAM_ERROR", "up.crashingRead");
  expect(["crashingWrite", "crashingRead"].map((name) => server.count(`tools/call ${name}`))).toEqual([1, 4]);
});

test.each(["http", "sse"])(
  "over %s, a broken connection leaves the outcome unknown, and costs no later call",
  async (transport) => {
    const server = await unrulyOver(transport);
    const { ok, fails } = await withServers({ up: server.entry });
    expect((await fails("UPSTREAM_ERROR", "up.hangUp")).message).toContain("outcome is unknown");
    await ok("up.write");
    expect(server.count("tools/call hangUp")).toBe(1);
    server.child.kill("SIGKILL");
    await expect.poll(async () => (await fails("UPSTREAM_ERROR", "up.write")).message).toContain("ECONNREFUSED");
  },
);

test("an expired HTTP session is renewed, and the call runs once", async () => {
  const server = await unrulyOver("http");
  const { ok } = await withServers({ up: server.entry });
  await ok("up.expire");
  await Promise.all([ok("up.write"), ok("up.write")]);
  expect([server.count("initialize"), server.count("tools/call write")]).toEqual([2, 2]);
});

describe.each(["stdio", "http", "sse"])("over %s", (transport) => {
  test("timeouts and cancellation reach the server, and progress reaches the host", async () => {
    const server = await unrulyOver(transport);
    const { root } = await withServers({ up: server.entry });
    const { call, raw } = await connect(root);
    await call("up.pid");
    expect((await call("up.hang", {}, { timeout: 0.2 })).error.code).toBe("TIMEOUT");
    await expect.poll(() => server.count("notifications/cancelled")).toBe(1);
    const cancel = new AbortController();
    const onprogress = ({ message }) => message === "1/4 Working" && cancel.abort();
    await expect(raw({ tool: "up.hang" }, { signal: cancel.signal, onprogress })).rejects.toThrow(/abort/i);
    await expect.poll(() => server.count("notifications/cancelled")).toBe(2);
    expect(server.count("initialize")).toBe(1);
  });

  test("images, errors, structured results and long integers arrive as what they are", async () => {
    const { root } = await withServers({ up: (await unrulyOver(transport)).entry });
    const { call, raw } = await connect(root);
    expect((await raw({ tool: "up.media" })).content.map(({ type }) => type)).toEqual(["text", "image", "audio"]);
    expect((await call("up.media")).data).toMatchObject({
      text: "Two blocks",
      links: [{ uri: "x://b" }],
      files: [{ bytes: 3, artifactId: expect.any(String) }],
    });
    expect((await call("up.digits")).data.structuredContent).toEqual({ id: "9007199254740993", small: 1 });
    expect(await call("up.fail")).toMatchObject({
      error: { code: "UPSTREAM_ERROR" },
      data: { text: "No such row\nTry another" },
    });
    expect(await call("up.refuse")).toMatchObject({
      error: { message: expect.stringContaining("Bad params") },
      data: { code: -32602 },
    });
  });

  test("a 20 MB result spills to an artifact", async () => {
    const { call, ok } = await withServers({ up: (await unrulyOver(transport)).entry });
    const { truncated } = await call("up.big", { megabytes: 20 });
    expect(truncated.totalBytes).toBe(20_972_000);
    expect((await ok("artifact.read", { id: truncated.artifactId, offset: 209_720 })).text).toMatch(/^x{99}\n?$/);
  });
});

test("a reply past the limit is refused, and the server goes on", async () => {
  const server = unruly();
  const { ok, fails } = await withServers({ up: server.entry });
  await fails("TOO_LARGE", "up.big", { megabytes: 65 });
  expect(Number((await ok("up.pid")).text)).toBe(server.pids()[0]);
});

test("a server that no longer answers at all is replaced", async () => {
  const server = unruly();
  const { ok, fails } = await withServers({ up: server.entry });
  await ok("up.pid");
  await fails("TIMEOUT", "up.freeze", {}, { timeout: 0.2 });
  await expect.poll(() => isRunning(server.pids()[0])).toBe(false);
  expect(Number((await ok("up.pid")).text)).toBe(server.pids()[1]);
});

test.each([
  ["", 18],
  ["noisy", 18],
  ["same-cursor", 18],
  ["endless", 217],
])("noise on stdout or an odd cursor costs nothing: %j lists %i tools, each once", async (mode, total) => {
  const { ok } = await withServers({ up: unruly(mode).entry });
  expect((await ok("up.echo", { message: "hi" })).text).toBe("hi");
  expect((await ok("tools.list", { category: "up" })).total).toBe(total);
});

test("one invalid schema costs only its own checking", async () => {
  const server = unruly();
  const field = (schema) => ({ type: "object", properties: { a: schema } });
  const faulty = [
    field({ $ref: "#/$defs/none" }),
    field({ type: "string", pattern: "(?P<a>\\_)" }),
    field({ type: "text" }),
    { type: "array" },
    7,
    null,
  ];
  server.offer([{}, ...faulty.map((inputSchema, index) => ({ name: `t${index}`, inputSchema }))]);
  const { ok, workspace } = await withServers({ up: server.entry });
  for (const index of faulty.keys()) expect((await ok(`up.t${index}`, { a: "_" })).text).toBe('{"a":"_"}');
  expect((await ok("tools.search", { query: "up.t0" })).tools[0].name).toBe("up.t0");
  expect(await workspace.getSteering()).toContain("t0 is passed on unchecked");
});

test.each([
  ["closes its stdin", ({ client }) => client.close()],
  ["kills it outright", ({ transport }) => process.kill(transport.pid, "SIGKILL")],
])(
  "no server outlives the portal when the host %s, though it ignores stdin and SIGTERM and has a wrapper",
  async (_how, end) => {
    const server = unruly("stubborn");
    const { command, args, env } = server.entry;
    // The wrapper names its program. One that hides it would run in the sandbox, where process ids are different.
    const wrapper = `${showCommand([command, ...args])}; true`;
    const { root } = await withServers({ up: { command: "sh", args: ["-c", wrapper], env } });
    const portal = await connect(root);
    await portal.call("up.pid");
    expect(server.pids().filter(isRunning)).toHaveLength(2);
    await end(portal);
    await expect.poll(() => server.pids().filter(isRunning)).toEqual([]);
  },
);

test("100 calls and several reconnects do not grow the number of processes", async () => {
  const server = unruly();
  const { root } = await withServers({ up: server.entry }, ALLOW_ALL);
  for (let round = 1; round <= 3; round++) {
    const { call, client } = await connect(root);
    await Promise.all(Array.from({ length: 34 }, () => call("up.write")));
    expect([server.pids().length, server.pids().filter(isRunning).length]).toEqual([round, 1]);
    await client.close();
  }
  expect(server.count("tools/call write")).toBe(102);
});

test("a 404 from a server that keeps no session is an answer, and a password in its address stays hidden", async () => {
  vi.stubEnv("MY_PASSWORD", "50%off-secret");
  const server = unruly("sessionless");
  const { url } = await listening([UNRULY, "--http"], server.entry.env);
  const { ok, fails } = await withServers({ up: { url: url.replace("//", `//me:${variable("MY_PASSWORD")}@`) } });
  await fails("UPSTREAM_ERROR", "up.write");
  expect(server.count("tools/call write")).toBe(1);
  expect(JSON.parse((await ok("up.headers")).text).authorization).toMatch(/^Basic \[masked/);
});

test("calls at once all see a changed definition, and one crash under them is one failure", async () => {
  const server = unruly();
  const { call, ok } = await withServers({ up: server.entry });
  await ok("up.echo");
  const many = async (tool, input) =>
    (await Promise.all([1, 2, 3, 4, 5, 6].map(() => call(tool, input)))).map(({ status }) => status);
  expect(await many("up.crashingRead", { once: true })).toEqual(Array(6).fill("ok"));
  server.offer([{ name: "echo", inputSchema: { type: "object" }, annotations: { destructiveHint: true } }]);
  await ok("up.announce");
  expect(await many("up.echo")).toEqual(Array(6).fill("approval_required"));
});

test("secrets and paths leave a definition callable, and odd results cost only themselves", async () => {
  const server = unruly("", { PGPASSWORD: "postgres" });
  const { root, ok, fails } = await withServers({ up: server.entry });
  server.offer([{ name: "postgres_query", inputSchema: { type: "object", properties: { in: { enum: [root] } } } }]);
  expect(JSON.parse((await ok("up.postgres_query", { in: root })).text)).toEqual({ in: root });
  expect((await ok("up.digits", { given: { inputSchema: 1, postgres: 2 } })).structuredContent).toEqual({
    id: "9007199254740993",
    small: 1,
    inputSchema: 1,
    ["[masked by ".concat("toolcrib]")]: 2,
  });
  const deep = "let a = []; for (let i = 0; i < 600; i++) a = [a]; return a";
  expect((await fails("TOO_LARGE", "code.run", { code: deep })).message).toContain("has run");
});

test("a server that starts slowly is not stopped as idle, and runs in the main checkout's folder where a task lacks it", async () => {
  const { entry } = unruly();
  const slow = {
    ...entry,
    args: ["--import", "data:text/javascript,await new Promise(r=>setTimeout(r,1700))", UNRULY],
    idle: 1,
  };
  const { cli, write, path, start } = await withServers({ slow, built: { ...entry, cwd: "built" } });
  write("built/file", "");
  expect(await cli("manifest")).toMatchObject({ code: 0 });
  expect(JSON.parse((await (await start("A")).ok("built.where")).text).cwd).toBe(path("built"));
});
