import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { describe, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { FastPath } from "../../src/sources/mcp/connection/fast-path.js";
import { StdioTransport } from "../../src/sources/mcp/connection/stdio-transport.js";
import { BIN, isInstalled } from "../support/command.js";
import { makeRepository } from "../support/repository.js";

/** The fast path opens only a session whose first message is `initialize`, so a ping before it leaves all to the SDK. */
async function replies(root, requests, { throughSdk }) {
  const child = spawn(process.execPath, [BIN, "serve"], { cwd: root, stdio: ["pipe", "pipe", "ignore"] });
  onTestFinished(() => child.kill());
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const answers = [];
  for (const request of throughSdk ? [{ id: "first", method: "ping" }, ...requests] : requests) {
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...request })}\n`);
    if (request.id === undefined) continue;
    const { value } = await lines.next();
    answers.push(JSON.parse(value.replace(/(durationMs|traceId)\\":[^,]+/g, "$1")));
  }
  return throughSdk ? answers.slice(1) : answers;
}

const initialize = (protocolVersion) => ({
  id: 0,
  method: "initialize",
  params: { protocolVersion, capabilities: {}, clientInfo: { name: "test", version: "1" } },
});
const call = (input, more = {}) => ({ method: "tools/call", params: { name: "call", arguments: input, ...more } });

const SESSION = [
  { method: "ping" },
  { method: "tools/list" },
  { method: "tools/list", params: { _meta: { progressToken: 1 } } },
  { method: "tools/call", params: { name: "get_steering" } },
  { method: "tools/call", params: { name: "get_steering", arguments: { taskSession: "nothing" } } },
  call({ tool: "fs.read", input: { path: "a.txt" } }),
  call({ tool: "fs.read", input: { path: "a.txt" } }, { _meta: { progressToken: "p", other: true } }),
  call({ tool: "fs.read", input: { path: "a.png" } }),
  call({ tool: "fs.read", input: { path: 7, lines: 1 } }),
  call({ tool: "fs.raed" }),
  call('{"tool": "fs.list"}'),
  call(null),
  // From here on the SDK is running beside the fast path.
  { method: "tools/list", params: { cursor: "next" } },
  { method: "tools/call", params: { name: "fs.read" } },
  { method: "tools/call" },
  { method: "resources/list" },
  call({ tool: "fs.read", input: { path: "missing" } }),
].map((request, index) => ({ id: index % 2 ? `id${index}` : index + 1, ...request }));

test.for(["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", "2019-01-01"])(
  "a client of %s gets the same answers from the fast path as from the SDK",
  async (version) => {
    const { root } = makeRepository({ "a.txt": "one\ntwo\n", "a.png": Buffer.from("89504e470d0a1a0a00", "hex") });
    const requests = [initialize(version), { method: "notifications/initialized" }, ...SESSION];
    const [short, whole] = await Promise.all(
      [false, true].map((throughSdk) => replies(root, requests, { throughSdk })),
    );
    expect(short).toEqual(whole);
    expect(short.filter(({ error }) => error)).toHaveLength(3);
  },
);

/** A session that has been opened, whose messages are read as they come. */
async function session(files, { throughSdk }) {
  const { root } = makeRepository(files);
  const env = { ...process.env, TOOLCRIB_TRUST: "1" };
  const child = spawn(process.execPath, [BIN, "serve"], { cwd: root, env, stdio: ["pipe", "pipe", "ignore"] });
  onTestFinished(() => child.kill());
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  const send = (...messages) =>
    child.stdin.write(messages.map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join(""));
  for (const request of [...(throughSdk ? [{ id: "first", method: "ping" }] : []), initialize("2025-11-25")]) {
    send(request);
    await next();
  }
  return { send, next, stdin: child.stdin };
}

describe.for([{ throughSdk: false }, { throughSdk: true }])("with throughSdk $throughSdk", (way) => {
  const scripts = { Makefile: "long:\n\tsleep 600\nshort:\n\tsleep 0.5\n" };
  const cancel = (params) => ({ method: "notifications/cancelled", params });

  test.runIf(isInstalled("make"))("a cancellation stops its call, whatever else it carries", async () => {
    const { send, next } = await session(scripts, way);
    send({ id: 1, ...call({ tool: "run.long" }, { _meta: { progressToken: 1 } }) });
    await next();
    send(cancel({ requestId: 1, _meta: { "io.modelcontextprotocol/other": 1 } }));
    await expect
      .poll(async () => {
        send({ id: 2, ...call({ tool: "trace.list" }) });
        return JSON.stringify(await next());
      })
      .toContain("CANCELLED");
  });

  test.runIf(isInstalled("make"))("a call that takes the id of a cancelled one gets its own reply", async () => {
    const { send, next } = await session(scripts, way);
    send({ id: 1, ...call({ tool: "run.long" }, { _meta: { progressToken: 1 } }) });
    await next();
    send(cancel({ requestId: 1 }), { id: 1, ...call({ tool: "run.short" }) });
    expect(await next()).toMatchObject({ id: 1, result: { isError: false } });
  });

  test("input that is nested very deeply is refused, also as text, and the portal lives on", async () => {
    const { send, next, stdin } = await session({}, way);
    const deep = `{"tool":"fs.read","input":{"path":${"[".repeat(50_000)}${"]".repeat(50_000)}}}`;
    stdin.write(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"call","arguments":${deep}}}\n`);
    expect((await next()).result.content[0].text).toContain("nested too deeply");
    send({ id: 2, ...call(deep) });
    expect(await next()).toMatchObject({ id: 2 });
    send({ id: 3, method: "ping" });
    expect(await next()).toMatchObject({ id: 3, result: {} });
  });

  test("a second initialize says anew what the client can do", async () => {
    const { send, next } = await session({ ".env": "A=1\n" }, way);
    const again = initialize("2025-11-25");
    send({ ...again, params: { ...again.params, capabilities: { elicitation: {} } } });
    await next();
    send({ id: 1, ...call({ tool: "fs.read", input: { path: ".env" } }) });
    expect(await next()).toMatchObject({ method: "elicitation/create" });
  });
});

test("a server's message with an object for a text or a number fails its call at most", async () => {
  const fastPath = new FastPath(({ id }) =>
    queueMicrotask(() => {
      const odd = { toString: 1 };
      fastPath.take({ id: odd, result: {} });
      fastPath.take({ method: "notifications/progress", params: { progressToken: odd } });
      fastPath.take({ method: "notifications/progress", params: { progressToken: id, progress: odd, message: odd } });
      fastPath.take({ id, error: { code: odd, message: odd } });
    }),
  );
  const options = { signal: new AbortController().signal, onprogress() {} };
  await expect(fastPath.call("echo", {}, options)).rejects.toThrow('{"toString":1}');
});

test("a server's message that is nested very deeply fails its call at most", async () => {
  const server = `
    const deep = "[".repeat(50000) + "]".repeat(50000);
    readline.createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, method } = JSON.parse(line);
      const reply = (id, rest) => console.log('{"jsonrpc":"2.0","id":' + id + "," + rest + "}");
      const hello = { protocolVersion: "2025-11-25", capabilities: {}, serverInfo: { name: "deep", version: "1" } };
      if (method === "initialize") reply(id, '"result":' + JSON.stringify(hello));
      if (method !== "tools/call") return;
      reply(99, '"result":{"stray":' + deep + "}");
      reply(id, '"error":{"code":1,"message":' + deep + "}");
    });`;
  const transport = new StdioTransport({ argv: [process.execPath, "-e", server], cwd: ".", env: {} }, undefined);
  onTestFinished(() => transport.close());
  await new Client({ name: "test", version: "1" }).connect(transport);
  const options = { signal: new AbortController().signal };
  await expect(transport.fastPath.call("echo", {}, options)).rejects.toThrow("nested too deeply");
  expect(transport.output).toContain("call stack");
});

test("a server's results, errors and progress arrive alike by both ways", async () => {
  const server = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-everything/dist/index.js");
  const transport = new StdioTransport({ argv: [process.execPath, server], cwd: ".", env: {} }, undefined);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const ways = [
    (name, input, options) => transport.fastPath.call(name, input, options),
    (name, input, options) =>
      client.request({ method: "tools/call", params: { name, arguments: input } }, z.looseObject({}), options),
  ];
  const calls = [
    ["echo", { message: "héllo\n" }],
    ["get-tiny-image", {}],
    ["get-structured-content", { location: "Chicago" }],
    ["get-sum", { a: "one" }],
    ["echo", "no object"],
    ["trigger-long-running-operation", { duration: 0.3, steps: 3 }],
  ];
  const outcomes = await Promise.all(
    ways.map(async (way) => {
      const steps = [];
      const options = { signal: new AbortController().signal, onprogress: ({ progress }) => steps.push(progress) };
      const results = await Promise.all(
        calls.map(([name, input]) =>
          way(name, input, options).catch(({ name, code, message }) => [name, code, message]),
        ),
      );
      // The SDK drops a notification that arrives together with the result.
      return { results, steps: steps.slice(0, 2) };
    }),
  );
  expect(outcomes[0]).toEqual(outcomes[1]);
  expect(outcomes[0]).toMatchObject({ steps: [1, 2], results: { 4: { 0: "ProtocolError" } } });
});
