import { expect, onTestFinished, test } from "vitest";
import { collector } from "../support/collector.js";
import { createToken, mcpOver, post, serveHttp } from "../support/http.js";
import { connect } from "../support/mcp.js";
import { makeFolder } from "../support/repository.js";

const traceIdOf = (digit) => digit.repeat(32);
const context = (digit) => ({ traceparent: `00-${traceIdOf(digit)}-${"c".repeat(16)}-01` });

test("a call's span joins the trace that its headers name, or its _meta, which comes first", async () => {
  const { root } = makeFolder();
  const { env, spans } = await collector();
  const [server, token, stdio] = await Promise.all([
    serveHttp(root, env),
    createToken(root, "bot"),
    connect(root, { env }),
  ]);
  onTestFinished(server.kill);
  const call = { name: "call", arguments: { tool: "fs.list" } };

  await post(`${server.url}/v1/call`, token, call.arguments, { headers: context("1") });
  for (const [protocol, header, meta] of [
    ["2026-07-28", "2", "3"],
    ["2025-11-25", "4", "5"],
  ]) {
    const { client } = await mcpOver(server.url, token, protocol, { headers: context(header) });
    await client.callTool(call);
    await client.callTool({ ...call, _meta: context(meta) });
  }
  await stdio.client.callTool({ ...call, _meta: context("6") });
  await Promise.all([server.stop(), stdio.client.close()]);
  expect(
    spans()
      .map(({ traceId }) => traceId)
      .sort(),
  ).toEqual([..."123456"].map(traceIdOf));
});
