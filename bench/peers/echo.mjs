// The echo MCP server behind every gateway. It uses no SDK, whose overhead would make the gateways' ratios look better.
import { createInterface } from "node:readline";

const inputSchema = { type: "object", properties: { message: { type: "string" } }, required: ["message"] };
const tools = [
  { name: "echo", description: "Say it back.", inputSchema, annotations: { readOnlyHint: true } },
  { name: "shout", description: "The same, as a tool that may change something.", inputSchema },
];
const ANSWERS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "echo", version: "1" },
  }),
  ping: () => ({}),
  "tools/list": () => ({ tools }),
  "tools/call": (params) => ({ content: [{ type: "text", text: params.arguments.message }] }),
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const reply = ANSWERS[method]
    ? { result: ANSWERS[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...reply })}\n`);
});
