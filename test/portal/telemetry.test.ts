import { execFileSync } from "node:child_process";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openPortal } from "../../src/portal/portal.js";
import { collector } from "../support/collector.js";
import { BIN, isInstalled, run, toolcrib } from "../support/command.js";
import { connect } from "../support/mcp.js";
import { makeFolder } from "../support/repository.js";
import { withTasks } from "../support/tasks.js";
import { listening, MODERN, unrulyOver, withServers } from "../support/upstream.js";
import { open, openTrusted } from "../support/workspace.js";

const OTLP = "OTEL_EXPORTER_OTLP";
const TRACE = "ab".repeat(16);
const PARENT = "cd".repeat(8);

function setEnvironment(env) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
}

/** A collector that portals opened from now on export to, and the warnings of this process. */
async function exporting(env = {}, options = {}) {
  const found = await collector(options);
  setEnvironment({ ...found.env, ...env });
  const spy = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return { ...found, warnings: () => spy.mock.calls.map(([message]) => message) };
}

async function listAndClose(times = 1) {
  const { ok, workspace } = await open(makeFolder().root);
  for (let made = 0; made < times; made++) await ok("fs.list");
  await workspace.close();
}

describe("spans", () => {
  test.each(["http/protobuf", "http/json"])("%s: each call has one, with nothing of its content", async (protocol) => {
    const { spans, requests, warnings } = await exporting({ [`${OTLP}_PROTOCOL`]: protocol });
    const { start, call, workspace } = await withTasks("", { "private-name": "private-text" });
    const task = await start("private-title");
    const envelopes = [
      await task.call("fs.read", { path: "private-name" }),
      await task.call("fs.read", { path: "private-missing" }),
      await task.call("fs.read", { path: ".env" }),
      await task.call("fs.write", { path: "a", content: "" }),
      await call(`ghp_${"private0".repeat(5)}`),
      await call("task.start", { title: "private-other" }, { dryRun: true }),
    ];
    await workspace.close();

    expect(spans()).toHaveLength(7);
    const [read, failed, asked, written, unknown, dry] = envelopes.map(({ traceId }) =>
      spans().find((span) => span.traceId === traceId),
    );
    expect(read).toMatchObject({ name: "execute_tool fs.read", kind: 1, resource: { "service.name": "toolcrib" } });
    expect(read.attributes).toEqual({
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": "fs.read",
      "toolcrib.trace_id": envelopes[0].traceId,
      "toolcrib.status": "ok",
      "toolcrib.effect": "read",
      "toolcrib.task": task.taskSession,
      "toolcrib.caller": "library",
    });
    expect([read.parentSpanId, read.status.code || 0, asked.status.code || 0]).toEqual([undefined, 0, 0]);
    expect(BigInt(read.startTimeUnixNano)).toBeLessThan(BigInt(read.endTimeUnixNano));
    expect(BigInt(read.startTimeUnixNano)).toBeLessThan(BigInt(failed.startTimeUnixNano));
    expect(failed).toMatchObject({ status: { code: 2 }, attributes: { "error.type": "NOT_FOUND" } });
    expect(asked.attributes).toMatchObject({
      "toolcrib.status": "approval_required",
      "toolcrib.approval_id": envelopes[2].data.approvalId,
    });
    expect([written.attributes["toolcrib.effect"], dry.attributes["toolcrib.dry_run"]]).toEqual(["write", true]);
    expect(unknown.name).toBe("execute_tool");
    const type = protocol === "http/json" ? "application/json" : "application/x-protobuf";
    expect(requests).toMatchObject([
      { url: "/v1/traces", headers: { "content-type": type }, body: expect.not.stringContaining("private") },
    ]);
    expect(warnings()).toEqual([]);
    expect(globalThis[Symbol.for("opentelemetry.js.api.1")]).toBeUndefined();
  });

  test.each([
    ["batch", { calls: [{ tool: "fs.list" }, { tool: "fs.list" }] }],
    ["code.run", { code: 'await call("fs.list"); return (await call("fs.list")).status;' }],
  ])("the calls within %s are its children", async (tool, input) => {
    const { spans } = await exporting();
    const { call, workspace } = await open(makeFolder().root);
    const { traceId } = await call(tool, input);
    await workspace.close();
    const child = { traceId, name: "execute_tool fs.list", parentSpanId: spans()[2].spanId };
    expect(spans()).toMatchObject([child, child, { traceId, name: `execute_tool ${tool}` }]);
    expect(new Set(spans().map(({ attributes }) => attributes["toolcrib.trace_id"])).size).toBe(3);
  });

  test("a caller's context is the parent, and decides the sampling; a malformed one is ignored", async () => {
    const { spans } = await exporting();
    const portal = openPortal(makeFolder().root);
    const callWith = async (trace) => (await portal.call({ tool: "no.such" }, { caller: "test", trace })).traceId;
    await callWith({ traceparent: `00-${TRACE}-${PARENT}-01`, tracestate: "a=1,b=\n2" });
    await callWith({ traceparent: `00-${TRACE}-${PARENT}-00` });
    const roots = [];
    for (const traceparent of ["", "junk", 7, `00-${"0".repeat(32)}-${PARENT}-01`, `ff-${TRACE}-${PARENT}-01`])
      roots.push([await callWith({ traceparent, tracestate: "a=1" }), undefined]);
    await portal.close();
    expect(spans().map((span) => [span.traceId, span.parentSpanId])).toEqual([[TRACE, PARENT], ...roots]);
    expect(spans()[0].traceState).toMatch(/^a=1(,b=2)?$/);
  });
});

describe("upstream servers", () => {
  const traceparentOf = ({ traceId, spanId }) => `00-${traceId}-${spanId}-01`;

  test("get the call's context in _meta, and over HTTP in a header too", async () => {
    const { spans } = await exporting();
    const { ok, workspace } = await withServers({
      piped: (await unrulyOver("stdio")).entry,
      web: (await unrulyOver("http")).entry,
      modern: { url: (await listening([MODERN, "--http"])).url },
    });
    const seen = async (tool, input) => JSON.parse((await ok(tool, input)).text);
    const piped = await seen("piped.headers");
    const web = await seen("web.headers");
    const modern = await seen("modern.echo", { message: "_meta" });
    await workspace.close();
    expect([piped.meta.traceparent, web.meta.traceparent, modern.traceparent]).toEqual(spans().map(traceparentOf));
    expect(web.traceparent).toBe(web.meta.traceparent);
    expect(Object.keys(piped.meta).sort()).toEqual(["progressToken", "traceparent"]);
  });

  test("get none without the variables", async () => {
    const { ok } = await withServers({ web: (await unrulyOver("http")).entry });
    expect((await ok("web.headers")).text).not.toContain("traceparent");
  });
});

describe("the variables", () => {
  test("those for traces win, and the resource, headers and compression are as they say", async () => {
    const other = await collector();
    const { requests, spans } = other;
    const general = await exporting({
      [`${OTLP}_TRACES_ENDPOINT`]: `${other.url}/own`,
      [`${OTLP}_PROTOCOL`]: "grpc",
      [`${OTLP}_TRACES_PROTOCOL`]: "http/json",
      [`${OTLP}_HEADERS`]: "A=1, b = x%20y==",
      [`${OTLP}_TRACES_HEADERS`]: "a=2",
      [`${OTLP}_COMPRESSION`]: "gzip",
      OTEL_SERVICE_NAME: "crib",
      OTEL_RESOURCE_ATTRIBUTES: "service.name=loses,team=a%20b",
    });
    await listAndClose();
    expect(requests).toMatchObject([{ url: "/own", headers: { a: "2", b: "x y==", "content-encoding": "gzip" } }]);
    expect(spans()[0].resource).toMatchObject({ "service.name": "crib", team: "a b" });
    expect([general.requests, general.warnings()]).toEqual([[], []]);
  });

  test.each([
    [{ OTEL_SDK_DISABLED: "TRUE" }, []],
    [{ OTEL_TRACES_EXPORTER: "none" }, []],
    [{ OTEL_TRACES_SAMPLER: "always_off" }, []],
    [{ OTEL_TRACES_SAMPLER: "parentbased_traceidratio", OTEL_TRACES_SAMPLER_ARG: "0" }, []],
    [{ [`${OTLP}_PROTOCOL`]: "grpc" }, [/_PROTOCOL asks for grpc.*http\/protobuf/]],
    [{ [`${OTLP}_TRACES_ENDPOINT`]: "no address" }, [/_TRACES_ENDPOINT is no http/]],
    [{ [`${OTLP}_CERTIFICATE`]: "no-such.pem" }, [/_CERTIFICATE names cannot be read/]],
  ])("%j exports nothing, and calls go on", async (env, expected) => {
    const { requests, warnings } = await exporting(env);
    await listAndClose(2);
    expect([requests, warnings()]).toEqual([[], expected.map((pattern) => expect.stringMatching(pattern))]);
  });

  test("a value that can be done without is left out, with a warning that does not repeat it", async () => {
    const { requests, warnings, url } = await exporting({
      [`${OTLP}_HEADERS`]: "Bearer private,a=private%0A,b=1",
      [`${OTLP}_TIMEOUT`]: "private",
      [`${OTLP}_COMPRESSION`]: "private",
    });
    vi.stubEnv(`${OTLP}_ENDPOINT`, `${url}/base/`);
    await listAndClose();
    expect(requests).toMatchObject([{ url: "/base/v1/traces", headers: { b: "1" } }]);
    expect(warnings()).toEqual(Array(4).fill(expect.not.stringContaining("private")));
  });

  test.runIf(isInstalled("openssl"))("the certificates that they name are used", async () => {
    const { path, read, root } = makeFolder();
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test";
    execFileSync("openssl", [...request.split(" "), "-addext", "subjectAltName=IP:127.0.0.1"], {
      cwd: root,
      stdio: "pipe",
    });
    const { spans } = await exporting(
      {
        [`${OTLP}_CERTIFICATE`]: path("cert"),
        [`${OTLP}_CLIENT_CERTIFICATE`]: path("cert"),
        [`${OTLP}_CLIENT_KEY`]: path("key"),
      },
      { tls: { key: read("key"), cert: read("cert"), ca: read("cert"), requestCert: true } },
    );
    await listAndClose();
    expect(spans()).toHaveLength(1);
  });

  test.each([false, true])("header values reach no result, trace or warning (login shell: %s)", async (login) => {
    const { requests, warnings } = await exporting(
      {
        [`${OTLP}_HEADERS`]: "authorization=Bearer%20private-one,x-team=private-two",
        XDG_CONFIG_HOME: makeFolder({
          "toolcrib/settings.toml": `[policy]\nexecute = "allow"\n[sandbox]\nmode = "off"\n[shell]\nlogin = ${login}\n`,
        }).root,
        HOME: makeFolder().root,
        SHELL: "/bin/sh",
      },
      { answer: (response) => response.writeHead(401, "private-one").end("private-one") },
    );
    const { ok, workspace } = await openTrusted();
    const result = await ok("shell.run", { command: `echo $${OTLP}_HEADERS private-one` });
    const traces = await ok("trace.list");
    await workspace.close();
    expect(requests[0].headers.authorization).toBe("Bearer private-one");
    expect([result.text, warnings()]).toEqual([
      expect.stringContaining("x-team="),
      [expect.stringContaining("HTTP 401")],
    ]);
    expect(JSON.stringify([result, traces, warnings()])).not.toContain("private");
  });
});

describe("a collector in trouble", () => {
  const AT_ONCE = { OTEL_BSP_SCHEDULE_DELAY: "1" };

  test("one that is busy gets the batch again", async () => {
    const answer = (response, count) => response.writeHead(count === 1 ? 503 : 200).end();
    const { requests, warnings } = await exporting(AT_ONCE, { answer });
    const { ok, workspace } = await open(makeFolder().root);
    await ok("fs.list");
    await expect.poll(() => requests.length).toBe(2);
    await workspace.close();
    expect([requests[1].body, warnings()]).toEqual([requests[0].body, []]);
  });

  test("one that is silent holds up no call, and is warned of once, after the timeout", async () => {
    const { requests, warnings } = await exporting({ ...AT_ONCE, [`${OTLP}_TIMEOUT`]: "100" }, { answer() {} });
    const { ok, workspace } = await open(makeFolder().root);
    await ok("fs.list");
    await expect.poll(warnings).toHaveLength(1);
    await ok("fs.list");
    await workspace.close();
    expect(warnings()).toEqual([expect.stringContaining("no answer in time")]);
    expect(requests.length).toBeLessThanOrEqual(2);
  });

  test("spans that it rejects are warned of", async () => {
    const answer = (response) => response.end('{"partialSuccess":{"rejectedSpans":"1"}}');
    const { warnings } = await exporting({ [`${OTLP}_PROTOCOL`]: "http/json" }, { answer });
    await listAndClose(2);
    expect(warnings()).toEqual([expect.stringContaining("rejected 1 of 2")]);
  });

  test("the command ends although it never answers or hangs up, and there is no timeout", async () => {
    const silent = await collector({ answer() {} });
    const rude = await collector({ answer: (response) => response.destroy() });
    const results = await Promise.all(
      [silent, rude].map(({ env }) =>
        toolcrib(makeFolder().root, ["call", "fs.list", "--json"], { env: { ...env, [`${OTLP}_TIMEOUT`]: "0" } }),
      ),
    );
    expect(results.map(({ code, stdout, stderr }) => [code, JSON.parse(stdout).status, stderr])).toEqual([
      [0, "ok", expect.stringContaining("no answer in time")],
      [0, "ok", expect.stringContaining("ECONNRESET")],
    ]);
  });
});

describe("the command", () => {
  test("toolcrib call exports its span, and loads none of that code without the variables", async () => {
    const script = `
      process.argv.splice(1, 0, "toolcrib");
      const { files } = require(${JSON.stringify(BIN)});
      const isTelemetry = ({ filename }) => /opentelemetry|execute_tool|x-protobuf/.test(fs.readFileSync(filename, "utf8"));
      process.on("exit", () => console.error(files.some(isTelemetry)));`;
    const { env, spans } = await collector();
    const callWith = (given) =>
      run(process.execPath, ["-e", script, "call", "fs.list", "--json"], { cwd: makeFolder().root, env: given });
    const [on, off, disabled] = await Promise.all([env, {}, { ...env, OTEL_SDK_DISABLED: "true" }].map(callWith));
    expect([on.stderr, off.stderr, disabled.stderr]).toEqual(["true\n", "false\n", "false\n"]);
    expect(spans()).toMatchObject([
      { traceId: JSON.parse(on.stdout).traceId, attributes: { "toolcrib.caller": "cli" } },
    ]);
  });

  test("toolcrib serve sends what is left when its host leaves", async () => {
    const { env, spans } = await collector();
    const { call, client } = await connect(makeFolder().root, { env });
    const { traceId } = await call("fs.list");
    await client.close();
    expect(spans()).toMatchObject([{ traceId }]);
  });
});
