import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { PROJECT } from "./command.js";
import { makeFolder } from "./repository.js";
import { withTasks } from "./tasks.js";

export const CONFIG = ".toolcrib/manifests/manifest.config.json";
export const LOCAL_CONFIG = ".toolcrib/manifests/manifest.config.local.json";
export const UNRULY = `${PROJECT}test/support/unruly-server.mjs`;
export const MODERN = `${PROJECT}test/support/modern-server.mjs`;
export const ALLOW_ALL = '[policy]\nexecute = "allow"\ndestructive = "allow"\n';

export const variable = (name) => `\${${name}}`;

export const configWith = (servers) =>
  JSON.stringify({
    sources: [
      { kind: "builtin" },
      ...Object.entries(servers).map(([name, entry]) => ({ kind: "mcp", name, ...entry })),
    ],
  });

/** Opens a trusted repository whose manifest config lists `servers` as MCP sources. */
export const withServers = (servers, settings = ALLOW_ALL, files = {}) =>
  withTasks(settings, { [CONFIG]: configWith(servers), ...files });

/** The config entry for an unruly-server.mjs, and functions that read its log and change its tools. */
export function unruly(MODE = "", env = {}) {
  const folder = makeFolder({ log: "" });
  const lines = () => folder.read("log").split("\n");
  return {
    entry: {
      command: process.execPath,
      args: [UNRULY],
      env: { LOG: folder.path("log"), MORE: folder.path("more"), MODE, ...env },
    },
    count: (line) => lines().filter((each) => each === line).length,
    pids: () => lines().flatMap((line) => (line.startsWith("start ") ? Number(line.slice(6)) : [])),
    offer: (tools) => folder.write("more", JSON.stringify(tools)),
  };
}

/** Runs a server that prints its port, until the test ends. */
export async function listening(args, env = {}, path = "/mcp") {
  const child = spawn(process.execPath, args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "ignore"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  for (;;) {
    const [, port] = /^(\d+)$/m.exec(await once(child.stdout, "data")) ?? [];
    if (port) return { url: `http://127.0.0.1:${port}${path}`, child };
  }
}

/** Like `unruly`, but for any transport. For a transport other than "stdio", starts the server on loopback. */
export async function unrulyOver(transport, env = {}) {
  const server = unruly(transport === "sse" ? "sse" : "", env);
  if (transport === "stdio") return server;
  const { url, child } = await listening([UNRULY, "--http"], server.entry.env);
  return { ...server, entry: { url }, child };
}

const reference = (name) => `${PROJECT}node_modules/@modelcontextprotocol/server-${name}/dist/index.js`;
export const onStdio = (name, ...args) => ({ command: process.execPath, args: [reference(name), ...args] });

/** That server takes no address, and would listen on all. This keeps it to a free port of loopback, and prints that. */
const ON_LOOPBACK = `data:text/javascript,
  import { Server } from "node:net";
  const { listen } = Server.prototype;
  Server.prototype.listen = function () { return listen.call(this, 0, "127.0.0.1", () => console.log(String(this.address().port))); };`;

/** The config entry for the reference server "everything", which is started unless `transport` is "stdio". */
export async function everythingOver(transport) {
  if (transport === "stdio") return onStdio("everything");
  const args = ["--import", ON_LOOPBACK, reference("everything"), transport];
  return { url: (await listening(args, {}, transport === "sse" ? "/sse" : "/mcp")).url };
}
