import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { BIN } from "../support/command.js";
import { createToken, MCP_HEADERS, post, serveHttp } from "../support/http.js";
import { makeRepository } from "../support/repository.js";

const message = (fields) => ({ jsonrpc: "2.0", ...fields });
const call = (id, input) => message({ id, method: "tools/call", params: { name: "call", arguments: input } });
const ping = (id) => message({ id, method: "ping" });
const cancel = (requestId) => message({ method: "notifications/cancelled", params: { requestId } });
const INITIALIZE = message({
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-03-26", capabilities: {}, clientInfo: { name: "test", version: "1" } },
});
const FILES = { "a.txt": "Hello", Makefile: "long:\n\tsleep 600\n" };
const MIXED = [
  message({ method: "notifications/initialized" }),
  call(1, '{"tool": "fs.read", "input": {"path": "a.txt"}}'),
  ping(2),
  message({ id: 3, method: "resources/list" }),
];

function expectMixedReplies(replies) {
  expect(replies.toSorted((a, b) => a.id - b.id)).toMatchObject([
    { id: 1, result: { content: [{ text: expect.stringContaining("Hello") }] } },
    { id: 2, result: {} },
    { id: 3, error: { code: -32601 } },
  ]);
}

test.each([
  ["the fast path", [INITIALIZE]],
  ["the SDK", [ping("first"), INITIALIZE]],
])("on stdio through %s, a batch gets its replies as one array", async (_way, opening) => {
  const env = { ...process.env, TOOLCRIB_TRUST: "1" };
  const child = spawn(process.execPath, [BIN, "serve"], {
    cwd: makeRepository(FILES).root,
    env,
    stdio: ["pipe", "pipe", "ignore"],
  });
  onTestFinished(() => child.kill());
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function exchange(...sent) {
    for (const each of sent) child.stdin.write(`${JSON.stringify(each)}\n`);
    return JSON.parse((await lines.next()).value);
  }
  for (const each of opening) await exchange(each);
  expectMixedReplies(await exchange(MIXED));
  expect(await exchange([])).toMatchObject({ id: null, error: { code: -32600 } });
  expect(await exchange([cancel(99)], ping(4))).toMatchObject({ id: 4 });
  const faulty = await exchange([7, ping(5), ping(5), { ...ping(6), params: 1 }, INITIALIZE]);
  expect(faulty.map(({ id, error }) => [id, error?.code])).toEqual([
    [null, -32600],
    [5, -32600],
    [6, -32600],
    [0, -32600],
    [5, undefined],
  ]);
  expect(await exchange([call(7, { tool: "run.long" }), ping(8)], cancel(7))).toMatchObject([{ id: 8 }]);
});

test("over HTTP, a batch is answered, and cancelling one of its calls keeps the other replies", async () => {
  const repository = makeRepository({
    ...FILES,
    Makefile: `${FILES.Makefile}gate:\n\tuntil [ -e go ]; do sleep 0.05; done\n`,
  });
  const token = await createToken(repository.root, "ana");
  const server = await serveHttp(repository.root, { TOOLCRIB_TRUST: "1" });
  onTestFinished(async () => void (await server.stop()));
  const opened = await post(`${server.url}/mcp`, token, INITIALIZE, { headers: MCP_HEADERS });
  await opened.text();
  const headers = { ...MCP_HEADERS, "mcp-session-id": opened.headers.get("mcp-session-id") };
  const send = (body) => post(`${server.url}/mcp`, token, body, { headers });
  const repliesIn = async (response) =>
    [...(await response.text()).matchAll(/^data: (.+)$/gm)].map(([, json]) => JSON.parse(json));
  expectMixedReplies(await repliesIn(await send(MIXED)));

  const running = await send([call(4, { tool: "run.long" }), call(5, { tool: "run.gate" })]);
  await send(cancel(4));
  repository.write("go", "");
  expect(await repliesIn(running)).toMatchObject([
    { id: 4, error: {} },
    { id: 5, result: { isError: false } },
  ]);
});
