// Each exported function starts one gateway in front of the echo server, and returns `echo`, `memory` and `stop`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, get, request } from "node:http";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { createClient, memoryOf, startPortal, startServer } from "../client.mjs";
import { BIN, CLEAN_ENV, makeFolder, makeRepository } from "../measure.mjs";
import { MCP_HUB, PYTHON, SLOP_MCP } from "./install.mjs";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const UPSTREAM = { command: process.execPath, args: [here("echo.mjs")] };
/** This port is always free, because mcp-hub runs in its own network namespace. */
const HUB_PORT = 37373;

export async function direct() {
  const server = await startServer(UPSTREAM.args, makeFolder());
  return { ...server, echo: (message) => server.use("echo", { message }) };
}

/** toolcrib as a user would set it up: trusted with `toolcrib trust`, with a policy rule and the default sources. */
export async function toolcrib(tool = "up.echo") {
  const sources = ["builtin", "scripts", "cli", "project"].map((kind) => ({ kind }));
  const root = makeRepository({
    ".toolcrib/manifests/manifest.config.json": JSON.stringify({
      sources: [...sources, { kind: "mcp", name: "up", ...UPSTREAM }],
    }),
    "ai-workspace.toml": '[[policy.rules]]\ntool = "up.*"\ndecision = "allow"\n',
  });
  await once(spawn(process.execPath, [BIN, "trust"], { cwd: root, env: CLEAN_ENV, stdio: "ignore" }), "exit");
  const portal = await startPortal(root);
  return { ...portal, echo: (message) => portal.call(tool, { message }) };
}

export async function slopMcp() {
  const config = `mcp "up" {\n  type "stdio"\n  command ${JSON.stringify(UPSTREAM.command)}\n  args ${JSON.stringify(UPSTREAM.args[0])}\n}\n`;
  const HOME = makeFolder({ ".slop-mcp.kdl": config });
  const server = await startServer(["serve"], HOME, { program: SLOP_MCP, env: { HOME }, stderr: "ignore" });
  return {
    ...server,
    echo: (message) => server.use("execute_tool", { mcp_name: "up", tool_name: "echo", parameters: { message } }),
  };
}

export async function fastMcp() {
  const HOME = makeFolder();
  const args = [here("fastmcp_proxy.py"), UPSTREAM.command, ...UPSTREAM.args];
  const server = await startServer(args, HOME, {
    program: PYTHON,
    env: { HOME, FASTMCP_CHECK_FOR_UPDATES: "off" },
    stderr: "ignore",
  });
  return { ...server, echo: (message) => server.use("echo", { message }) };
}

export async function mcpHub() {
  const started = performance.now();
  const HOME = makeFolder({
    "hub.json": JSON.stringify({ mcpServers: { up: UPSTREAM } }),
    // A fresh cache of its marketplace keeps mcp-hub from trying to download one.
    ".local/share/mcp-hub/cache/registry.json": JSON.stringify({
      registry: { servers: [{ id: "none" }] },
      lastFetchedAt: Date.now(),
      serverDocumentation: {},
    }),
  });
  const child = spawn(process.execPath, [MCP_HUB, "--port", HUB_PORT, "--config", "hub.json"], {
    cwd: HOME,
    env: { ...CLEAN_ENV, HOME },
    stdio: ["ignore", "pipe", "ignore"],
  });
  await new Promise((resolve) =>
    child.stdout.on("data", (chunk) => chunk.includes("servers started successfully") && resolve()),
  );

  // mcp-hub closes a connection after five idle seconds, which could race with a request. The agent closes it sooner.
  const origin = `http://127.0.0.1:${HUB_PORT}`;
  const agent = new Agent({ keepAlive: true, timeout: 3000 });
  const [events] = await once(get(`${origin}/mcp`), "response");
  let endpoint;
  const { receive, handshake, use } = createClient((json) =>
    request(origin + endpoint, { method: "POST", agent, headers: { "content-type": "application/json" } }, (reply) =>
      reply.resume(),
    ).end(json),
  );
  endpoint = await new Promise((resolve) =>
    createInterface({ input: events })
      .on("error", () => {})
      .on("line", (line) => line.startsWith("data: ") && (endpoint ? receive : resolve)(line.slice(6))),
  );
  await handshake();
  return {
    handshakeMs: performance.now() - started,
    echo: (message) => use("up__echo", { message }),
    memory: () => memoryOf(child),
    async stop() {
      agent.destroy();
      child.kill();
      await once(child, "exit");
    },
  };
}
