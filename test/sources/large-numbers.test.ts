import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { BIN } from "../support/command.js";
import { createToken, post, serveHttp } from "../support/http.js";
import { envelopeOf } from "../support/mcp.js";
import { unruly, withServers } from "../support/upstream.js";

const INPUT = '{"given": {"ids": [1, 1234567890123456789]}}';
const REQUEST = `{"tool": "up.digits", "input": ${INPUT}}`;

/** Sends raw text, since an MCP client's own JSON would round the number first. */
async function overStdio(root, request) {
  const child = spawn(process.execPath, [BIN, "serve"], { cwd: root });
  onTestFinished(() => void child.kill());
  const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bare", version: "1" } };
  child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  for await (const line of createInterface({ input: child.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id === 2) return envelopeOf(result);
    if (id === 1)
      child.stdin.write(
        `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"call","arguments":${request}}}\n`,
      );
  }
}

test("a number that JSON would round is refused on every way in, and never reaches the server", async () => {
  const server = unruly();
  const { root, call, cli } = await withServers({ up: server.entry });
  const [http, token] = await Promise.all([serveHttp(root), createToken(root, "agent")]);
  onTestFinished(http.kill);
  const answers = [
    await overStdio(root, REQUEST),
    await overStdio(root, JSON.stringify({ tool: "up.digits", input: INPUT })),
    await (await post(`${http.url}/v1/call`, token, REQUEST)).json(),
    await cli("call", "up.digits", INPUT),
    await call("up.digits", JSON.parse(INPUT)),
    await call("batch", { calls: [JSON.parse(REQUEST)] }),
    await call("code.run", { code: `return await call("up.digits", ${INPUT})` }),
  ];
  for (const answer of answers) expect(JSON.stringify(answer)).toContain("ids[1] is a number above 2^53");
  expect(server.count("tools/call digits")).toBe(0);

  const exact = { ids: [Number.MAX_SAFE_INTEGER, "1234567890123456789"] };
  expect((await call("up.digits", { given: exact })).data.structuredContent).toMatchObject(exact);
  expect(server.count("tools/call digits")).toBe(1);
});
