import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { StdioTransport } from "../src/upstream/stdio-transport.js";
import { BIN } from "./support/command.js";
import { makeRepository } from "./support/repository.js";

/** The short cut opens only a session whose first message is `initialize`, so a ping before it leaves all to the SDK. */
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
  // From here on the SDK is running beside the short cut.
  { method: "tools/list", params: { cursor: "next" } },
  { method: "tools/call", params: { name: "fs.read" } },
  { method: "tools/call" },
  { method: "resources/list" },
  call({ tool: "fs.read", input: { path: "missing" } }),
].map((request, index) => ({ id: index % 2 ? `id${index}` : index + 1, ...request }));

test.for(["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", "2019-01-01"])(
  "a client of %s gets the same answers from the short cut as from the SDK",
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

test("a server's results, errors and progress arrive alike by both ways", async () => {
  const server = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-everything/dist/index.js");
  const transport = new StdioTransport({ argv: [process.execPath, server], cwd: ".", env: {} }, undefined);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const ways = [
    (name, input, options) => transport.shortCut.call(name, input, options),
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
