// An MCP server on the official SDK that supports only the 2026 protocol. Run it with --stdio, or with --http to listen
// on loopback.
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, inputRequired, Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const tool = (name, inputSchema) => ({ name, inputSchema, annotations: { readOnlyHint: true } });
const TOOLS = [
  tool("echo", { type: "object", properties: { message: { type: "string", "x-mcp-header": "Message" } } }),
  tool("roots", { type: "object" }),
];

export function modernServer() {
  const server = new Server({ name: "modern", version: "1" }, { capabilities: { tools: { listChanged: true } } });
  server.setRequestHandler("tools/list", () => ({ tools: TOOLS }));
  server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => {
    if (params.arguments.message === "_meta")
      return { content: [{ type: "text", text: JSON.stringify(mcpReq._meta) }] };
    if (params.arguments.ask)
      return mcpReq.inputResponses
        ? { content: [{ type: "text", text: JSON.stringify(mcpReq.inputResponses.answer) }] }
        : inputRequired({ inputRequests: { answer: { method: "elicitation/create", params: params.arguments.ask } } });
    if (params.arguments.uris)
      return { content: params.arguments.uris.map((uri) => ({ type: "resource", resource: { uri, text: "Text" } })) };
    if (params.name === "roots" && !mcpReq.inputResponses)
      return inputRequired({ inputRequests: { roots: { method: "roots/list" } } });
    return { content: [{ type: "text", text: params.arguments.message ?? mcpReq.inputResponses.roots.roots[0].uri }] };
  });
  return server;
}

if (process.argv[2] === "--stdio") serveStdio(modernServer, { legacy: "reject" });
if (process.argv[2] === "--http") {
  const server = createServer(toNodeHandler(createMcpHandler(modernServer, { legacy: "reject" })));
  server.listen(0, "127.0.0.1", () => console.log(server.address().port));
}
