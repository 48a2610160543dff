import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { onTestFinished } from "vitest";
import { BIN, toolcrib } from "./command.js";
import { envelopeOf, PROTOCOLS } from "./mcp.js";

/** Starts a toolcrib command that serves HTTP, and waits until it prints its URL. `stop` returns its exit code. */
export async function listening(cwd, args, env = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env: { ...process.env, ...env } });
  const stderr = text(child.stderr);
  const exited = once(child, "close").then(([code]) => code);
  const [line] = await Promise.race([once(createInterface({ input: child.stdout }), "line"), exited.then(() => [])]);
  if (!line) throw new Error(await stderr);
  const link = new URL(/http\S+/.exec(line)[0]);
  return {
    child,
    link,
    url: link.origin,
    stderr,
    exited,
    stop: () => child.kill() && exited,
    kill: () => child.kill("SIGKILL"),
  };
}

export const serveHttp = (cwd, env = {}, args = ["0"]) => listening(cwd, ["serve", "--http", ...args], env);

export async function createToken(cwd, name, { approver = false } = {}) {
  const { stdout, stderr, code } = await toolcrib(cwd, ["token", "create", name, ...(approver ? ["--approver"] : [])]);
  if (code !== 0) throw new Error(stderr);
  return stdout.trim();
}

export const bearer = (token) => ({ authorization: `Bearer ${token}` });

export const post = (url, token, body, { headers = {}, ...init } = {}) =>
  fetch(url, {
    method: "POST",
    body: typeof body === "string" ? body : JSON.stringify(body),
    headers: { ...bearer(token), "content-type": "application/json", ...headers },
    ...init,
  });

/** The status of a GET request. Uses node:http, because fetch does not let a test set the Host header. */
export async function statusOf(url, headers) {
  const [response] = await once(request(url, { headers }).end(), "response");
  return response.resume().statusCode;
}

export const MCP_HEADERS = { accept: "application/json, text/event-stream" };

/** Opens an MCP session with a raw request. Returns the status, and the headers for later requests in the session. */
export async function initialize(url, token) {
  const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bare", version: "1" } };
  const message = { jsonrpc: "2.0", id: 1, method: "initialize", params };
  const response = await post(`${url}/mcp`, token, message, { headers: MCP_HEADERS });
  await response.text();
  return {
    status: response.status,
    headers: { ...MCP_HEADERS, "mcp-session-id": response.headers.get("mcp-session-id") },
  };
}

/** Connects the official MCP client over HTTP, until the test ends. */
export async function mcpOver(url, token, protocol, { headers = {}, ...options } = {}) {
  const client = new Client({ name: "test-client", version: "1" }, { ...PROTOCOLS[protocol], ...options });
  const requestInit = { headers: { ...bearer(token), ...headers } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit }));
  onTestFinished(() => client.close());
  return {
    client,
    call: async (tool, input = undefined, requestOptions = undefined) =>
      envelopeOf(await client.callTool({ name: "call", arguments: { tool, input } }, requestOptions)),
  };
}
