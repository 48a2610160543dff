import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const BIN = fileURLToPath(new URL("../dist/toolcrib.cjs", import.meta.url));

const scratch = mkdtempSync(join(tmpdir(), "toolcrib-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** Nothing inherited: NODE_EXTRA_CA_CERTS alone makes bare Node twice as slow, which would flatter every ratio. */
export const CLEARED = { PATH: process.env.PATH, HOME: scratch };

export function makeRepository(files = {}) {
  const root = mkdtempSync(join(scratch, "repository-"));
  execFileSync("git", ["init", "--quiet"], { cwd: root, env: CLEARED });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The median milliseconds of each contender. They take turns, so a busy moment costs all alike. */
export async function takeTurns(contenders, rounds) {
  const times = Object.keys(contenders).map(() => []);
  for (let round = -3; round < rounds; round++) {
    for (const [index, measure] of Object.values(contenders).entries()) {
      const time = await measure();
      if (round >= 0) times[index].push(time);
    }
  }
  return Object.fromEntries(Object.keys(contenders).map((name, index) => [name, median(times[index])]));
}

/** Runs Node with `args` to its end. */
export async function timeNode(args, cwd) {
  const started = performance.now();
  const child = spawn(process.execPath, args, { cwd, env: CLEARED, stdio: ["ignore", "pipe", "inherit"] });
  const chunks = [];
  child.stdout.on("data", (chunk) => chunks.push(chunk));
  const [code] = await once(child, "close");
  if (code !== 0) throw new Error(`node ${args.join(" ")} exited with ${code}`);
  return { ms: performance.now() - started, stdout: Buffer.concat(chunks).toString() };
}

/** Starts an MCP server and lists its tools, over bare JSON lines so that no client's cost is counted. */
export async function startServer(args, cwd, { env = {}, stderr = "inherit", name = "bench" } = {}) {
  const started = performance.now();
  const child = spawn(process.execPath, args, { cwd, env: { ...CLEARED, ...env }, stdio: ["pipe", "pipe", stderr] });
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let id = 0;
  async function request(method, params) {
    send({ id: ++id, method, params });
    return reply();
  }
  async function reply() {
    const { value } = await replies.next();
    const { result, error, method: notice } = JSON.parse(value);
    if (notice) return reply();
    if (error) throw new Error(error.message);
    return { result, bytes: Buffer.byteLength(value) };
  }
  await request("initialize", {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name, version: "1" },
  });
  send({ method: "notifications/initialized" });
  const listing = await request("tools/list");
  const handshakeMs = performance.now() - started;

  async function use(name, input) {
    const { result } = await request("tools/call", { name, arguments: input });
    if (result.isError) throw new Error(result.content[0].text);
    return result.content[0].text;
  }
  return {
    handshakeMs,
    tools: listing.result.tools,
    use,
    listBytes: listing.bytes,
    steering: () => use("get_steering", {}),
    call: (tool, input) => use("call", { tool, input }),
    /** In MB: "VmRSS" for now, "VmHWM" for the peak. Only Linux reports the peak. */
    memory(field = "VmRSS") {
      if (process.platform === "linux") {
        return (
          (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1]) *
            1024) /
          1e6
        );
      }
      return field === "VmRSS"
        ? (Number(execFileSync("ps", ["-o", "rss=", "-p", String(child.pid)])) * 1024) / 1e6
        : Number.NaN;
    },
    async stop() {
      child.stdin.end();
      await once(child, "exit");
    },
  };
}

export async function startPortal(cwd, env = {}) {
  const portal = await startServer([BIN, "serve"], cwd, { env });
  if (portal.tools.length !== 2) throw new Error("The portal did not list its two tools.");
  return portal;
}

export async function startConsole(cwd, env = {}) {
  const child = spawn(process.execPath, [BIN, "console", "--port", "0", "--no-browser"], {
    cwd,
    env: { ...CLEARED, ...env },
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

export async function timeHandshake(cwd) {
  const portal = await startPortal(cwd);
  await portal.stop();
  return portal.handshakeMs;
}

/** Prints one figure. With `atMost`, says whether it meets that target, and fails the run if not. */
export function report(measure, value, unit, { atMost, detail = "" } = {}) {
  const missed = atMost !== undefined && value > atMost;
  if (missed) process.exitCode = 1;
  const figure = Number.isNaN(value)
    ? "not measured here"
    : `${Number(value.toPrecision(value < 1000 ? 3 : 6))} ${unit}`;
  const target = atMost === undefined || Number.isNaN(value) ? "" : `${missed ? "MISSED" : "meets"} ${atMost}`;
  console.log(`${measure.padEnd(52)}${figure.padEnd(20)}${target.padEnd(14)}${detail}`.trimEnd());
}
