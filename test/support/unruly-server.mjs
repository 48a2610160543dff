// An MCP server that misbehaves on request. It serves stdio, or HTTP on loopback with --http. Environment variables:
// LOG is a file that gets a line for each start and message, MODE selects the misbehaviour, and MORE is a JSON file of
// extra tools. With BATCH, each message is sent in a JSON-RPC batch.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const { LOG = "/dev/null", MODE = "", MORE = "", BATCH } = process.env;
const log = (line) => appendFileSync(LOG, `${line}\n`);
const say = (words) => ({ content: [{ type: "text", text: String(words) }] });
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const sessions = new Set();
const streams = new Map();

function crash({ once }) {
  if (once && existsSync(`${LOG}.crashed`)) return say("recovered");
  appendFileSync(`${LOG}.crashed`, "");
  console.error(`panic: the end, with ${process.env.API_TOKEN}`);
  process.exit(3);
}

const READS = {
  echo: ({ message }) => say(message),
  pid: () => say(process.pid),
  where: () => say(JSON.stringify({ cwd: process.cwd(), env: process.env, args: process.argv.slice(2) })),
  headers: (_input, { headers, meta }) => say(JSON.stringify({ ...headers, meta })),
  crashingRead: crash,
  big: ({ megabytes }) => say(`${"x".repeat(99)}\n`.repeat(megabytes * 10_486)),
  digits: ({ given }) => ({ content: [], structuredContent: { id: "RAW9007199254740993RAW", small: 1, ...given } }),
  media: () => ({
    content: [
      { type: "text", text: "Two blocks" },
      { type: "image", mimeType: "image/png", data: PIXEL },
      { type: "audio", mimeType: "audio/wav", data: "AAAA" },
      { type: "resource", resource: { uri: "x://a.pdf", mimeType: "application/pdf", blob: "AAAA" } },
      { type: "resource_link", uri: "x://b", name: "b" },
    ],
  }),
  fail: () => ({ ...say("No such row\nTry another"), isError: true }),
  refuse: () => Promise.reject(new Error("Bad params")),
  hang(_input, { notify, token }) {
    notify("notifications/progress", { progressToken: token, progress: 1, total: 4, message: "Working" });
    return new Promise(() => {});
  },
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  announce: (_input, { notify }) => say(notify("notifications/tools/list_changed")),
  expire: () => say(sessions.clear()),
};
const WRITES = {
  write: () => say("written"),
  crashingWrite: crash,
  hangUp: (_input, { hangUp }) => new Promise(hangUp),
};

function tools() {
  const tool = (name, annotations) => ({
    name,
    description: `The ${name} tool.`,
    inputSchema: { type: "object" },
    annotations,
  });
  const own = [
    ...Object.keys(READS).map((name) => tool(name, { readOnlyHint: true })),
    ...Object.keys(WRITES).map((name) => tool(name, undefined)),
    tool("wipe", { destructiveHint: true }),
  ];
  const more = existsSync(MORE) ? JSON.parse(readFileSync(MORE, "utf8")) : [];
  return [...own.filter(({ name }) => !more.some((other) => other.name === name)), ...more];
}

function page(cursor = "0") {
  const all = tools();
  const at = Number(cursor);
  if (MODE === "same-cursor") return { tools: all, nextCursor: "again" };
  // The second page has the empty cursor. Or that cursor ends the list, and is then ignored or refused.
  if (MODE === "empty-cursor")
    return cursor === "" ? { tools: all.slice(7) } : { tools: all.slice(0, 7), nextCursor: "" };
  if (MODE === "empty-refused" && cursor === "") throw new Error("Invalid cursor");
  if (MODE.startsWith("empty-")) return { tools: all, nextCursor: "" };
  if (MODE === "endless")
    return { tools: at ? [{ name: `t${at}`, inputSchema: { type: "object" } }] : all, nextCursor: String(at + 1) };
  return { tools: all.slice(at, at + 7), ...(at + 7 < all.length && { nextCursor: String(at + 7) }) };
}

async function handle({ id, method, params = {} }, send, more = {}) {
  log(`${method} ${params.name ?? ""}`.trim());
  if (id === undefined || !method || MODE === "mute") return;
  const wrap = (message) => (BATCH ? [{ jsonrpc: "2.0", method: "notifications/other" }, message] : message);
  const write = (message) => send(JSON.stringify(wrap({ jsonrpc: "2.0", ...message })).replace(/"RAW(\d+)RAW"/, "$1"));
  const context = {
    ...more,
    meta: params._meta,
    token: params._meta?.progressToken,
    notify: (name, data) => write({ method: name, params: data }),
  };
  const answers = {
    initialize: () => ({
      protocolVersion: BATCH ? "2025-03-26" : "2025-06-18",
      capabilities: { tools: { listChanged: true } },
      serverInfo: { name: "unruly", version: "1" },
    }),
    ping: () => ({}),
    "tools/list": () => page(params.cursor),
    "tools/call": () =>
      (READS[params.name] ?? WRITES[params.name] ?? ((input) => say(JSON.stringify(input))))(params.arguments, context),
  };
  try {
    write({ id, result: await answers[method]() });
  } catch (error) {
    write({ id, error: { code: answers[method] ? -32602 : -32601, message: error.message } });
  }
}

async function serve(request, response) {
  const { method, url, headers } = request;
  const open = (more = {}) => response.writeHead(200, { "content-type": "text/event-stream", ...more });
  if (headers["x-needs-scope"])
    return response.writeHead(403, { "www-authenticate": 'Bearer error="insufficient_scope"' }).end();
  if (MODE === "sse" && method === "GET") {
    const endpoint = `/messages/${streams.size}`;
    streams.set(endpoint, open());
    return response.write(`event: endpoint\ndata: ${endpoint}\n\n`);
  }
  if (method !== "POST" || (MODE === "sse" && !streams.has(url))) return response.writeHead(405).end();
  const message = JSON.parse(await text(request));
  if (message.params?.arguments?.needsScope) {
    const challenge = `Bearer error="insufficient_scope", scope="${message.params.arguments.needsScope}"`;
    return response.writeHead(403, { "www-authenticate": challenge }).end();
  }
  if (MODE === "sse") {
    response.writeHead(202).end();
    return handle(message, (line) => streams.get(url).write(`data: ${line}\n\n`), {
      headers,
      hangUp: () => streams.get(url).destroy(),
    });
  }
  if (MODE === "sessionless") {
    const reply = (line) => response.writeHead(200, { "content-type": "application/json" }).end(line);
    if (message.id === undefined) return response.writeHead(202).end();
    return handle(message, message.params?.name === "write" ? () => response.writeHead(404).end() : reply, { headers });
  }
  const session = message.method === "initialize" ? String(Math.random()) : headers["mcp-session-id"];
  if (message.method === "initialize") sessions.add(session);
  if (!sessions.has(session)) return response.writeHead(session ? 404 : 400).end("No such session");
  if (message.id === undefined) response.writeHead(202);
  else open({ "mcp-session-id": session }).flushHeaders();
  await handle(message, (line) => response.write(`data: ${line}\n\n`), { headers, hangUp: () => response.destroy() });
  response.end();
}

log(`start ${process.pid}`);
if (MODE === "dead") crash({});
if (MODE === "stubborn") {
  process.on("SIGTERM", () => {});
  setInterval(() => {}, 1000);
  log(`start ${spawn("sh", ["-c", "trap '' TERM; while :; do sleep 1; done"], { stdio: "ignore" }).pid}`);
}
if (process.argv[2] === "--http") {
  const server = createServer(serve).listen(0, "127.0.0.1", () => console.log(server.address().port));
} else {
  const noise = MODE === "noisy" ? 'Starting…\n{"level":"info"}\n[1]\nLoading 50% ' : "";
  createInterface({ input: process.stdin }).on("line", (line) =>
    handle(JSON.parse(line), (reply) => process.stdout.write(`${noise}${reply}\n`)),
  );
}
