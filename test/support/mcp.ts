import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { BIN } from "./command.js";

export const PROTOCOLS = {
  "2026-07-28": { versionNegotiation: { mode: "auto" } },
  "2025-11-25": {},
  "2025-06-18": { supportedProtocolVersions: ["2025-06-18"] },
};

/** Parses an MCP result. Its first line is the envelope, and any further lines are put back as `data.text`. */
export function envelopeOf({ content }) {
  const [line, ...rest] = content[0].text.split("\n");
  const envelope = JSON.parse(line);
  return rest.length > 0 ? { ...envelope, data: { ...envelope.data, text: rest.join("\n") } } : envelope;
}

/** Starts a portal process and connects the official MCP client to it over stdio, until the test ends. */
export async function connect(
  cwd,
  { protocol = "2025-11-25", command = [process.execPath, BIN], env = {}, options = {} } = {},
) {
  const client = new Client({ name: "test-client", version: "1" }, { ...PROTOCOLS[protocol], ...options });
  const transport = new StdioClientTransport({
    command: command[0],
    args: [...command.slice(1), "serve"],
    cwd,
    env: { ...process.env, ...env },
  });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const raw = (args, requestOptions = undefined) => client.callTool({ name: "call", arguments: args }, requestOptions);
  return {
    client,
    transport,
    raw,
    call: async (tool, input = undefined, settings = {}) => envelopeOf(await raw({ tool, input, ...settings })),
    steering: async () => (await client.callTool({ name: "get_steering", arguments: {} })).content[0].text,
  };
}
