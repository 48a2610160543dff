// A minimal MCP client on plain JSON, so that the benchmarks do not measure an SDK's overhead.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { BIN, CLEAN_ENV } from "./measure.mjs";

/** Creates a client that sends each message with `write`. Pass each incoming message to the client's `receive`. */
export function createClient(write) {
  const waiting = new Map();
  let lastId = 0;
  const send = (message) => write(JSON.stringify({ jsonrpc: "2.0", ...message }));
  const request = (method, params) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, { resolve, reject });
      send({ id: lastId, method, params });
    });
  return {
    receive(json) {
      const { id, method, result, error } = JSON.parse(json);
      if (method) return;
      if (error) waiting.get(id).reject(new Error(error.message));
      else waiting.get(id).resolve({ result, json });
      waiting.delete(id);
    },
    async handshake(name = "bench") {
      const clientInfo = { name, version: "1" };
      await request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
      send({ method: "notifications/initialized" });
      const { result, json } = await request("tools/list");
      return { tools: result.tools, listBytes: Buffer.byteLength(json) };
    },
    async use(name, input) {
      const { result } = await request("tools/call", { name, arguments: input });
      if (result.isError) throw new Error(result.content[0].text);
      return result.content[0].text;
    },
  };
}

/** A process's memory in MB: "VmRSS" is current use and "VmHWM" is the peak. The peak is NaN except on Linux. */
export function memoryOf({ pid }, field = "VmRSS") {
  const kibibytes =
    process.platform === "linux"
      ? new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]
      : field === "VmRSS" && execFileSync("ps", ["-o", "rss=", "-p", String(pid)]);
  return kibibytes ? (Number(kibibytes) * 1024) / 1e6 : Number.NaN;
}

/** Starts an MCP server on stdio, and lists its tools. */
export async function startServer(
  args,
  cwd,
  { env = {}, stderr = "inherit", program = process.execPath, name = undefined } = {},
) {
  const started = performance.now();
  const child = spawn(program, args, { cwd, env: { ...CLEAN_ENV, ...env }, stdio: ["pipe", "pipe", stderr] });
  const { receive, handshake, use } = createClient((json) => child.stdin.write(`${json}\n`));
  createInterface({ input: child.stdout }).on("line", receive);
  const exited = once(child, "exit");
  const listing = await Promise.race([
    handshake(name),
    exited.then(() => Promise.reject(new Error(`${program} exited.`))),
  ]);
  return {
    ...listing,
    handshakeMs: performance.now() - started,
    pid: child.pid,
    use,
    steering: () => use("get_steering", {}),
    call: (tool, input, more = {}) => use("call", { tool, input, ...more }),
    memory: (field) => memoryOf(child, field),
    async stop() {
      child.stdin.end();
      await exited;
    },
  };
}

export async function startPortal(cwd, env = {}, program = process.execPath) {
  const portal = await startServer([BIN, "serve"], cwd, { env, program });
  if (portal.tools.length !== 2) throw new Error("The portal did not list its two tools.");
  return portal;
}

export async function timeHandshake(cwd, node = process.execPath) {
  const portal = await startPortal(cwd, {}, node);
  await portal.stop();
  return portal.handshakeMs;
}

export async function startConsole(cwd, env = {}) {
  const child = spawn(process.execPath, [BIN, "console", "--port", "0", "--no-browser"], {
    cwd,
    env: { ...CLEAN_ENV, ...env },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const { value: link } = await createInterface({ input: child.stdout })[Symbol.asyncIterator]().next();
  if (!link) throw new Error("toolcrib console ended without an address.");
  const [address, key] = link.split("#key=");
  return {
    link,
    async get(path) {
      const response = await fetch(`${address}console/${path}`, { headers: { authorization: `Bearer ${key}` } });
      if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
      return response.json();
    },
    async stop() {
      child.kill();
      await once(child, "exit");
    },
  };
}
