// Writes V8 code caches for the CLI's chunks. V8 compiles a function when it first runs, so this script runs typical
// commands and saves the caches when they exit.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const DIST = fileURLToPath(new URL("../dist", import.meta.url));

const SAVE_ON_EXIT = `
  process.argv.splice(1, 0, "toolcrib");
  const { files, cacheFileOf, withDefaultFlags } = require(process.env.LAUNCHER);
  process.on("exit", () => {
    for (const { filename, script } of files)
      fs.writeFileSync(cacheFileOf(filename), withDefaultFlags(() => script.createCachedData()));
  });`;

const FILES = {
  "agent-tools.yaml":
    '# A comment\nnode:\n  command: "node"\n  when_to_use: |\n    - a\n  env:\n    - A\n  read_only: [b]\n',
  "ai-workspace.toml": '# A comment\n[tools]\nshow_unavailable = true\n[other]\nlist = ["a", 1]\n',
};

const client = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "build", version: "1" } };
const _meta = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};
const RUNS = [
  { args: ["call", "fs.list"], requests: [] },
  // Several hosts start with `server/discover`, which loads the MCP SDK, so the SDK's chunk needs a cache too.
  {
    args: ["serve"],
    requests: [
      { method: "server/discover", params: { _meta } },
      { method: "tools/list", params: { _meta } },
    ],
  },
  {
    args: ["serve"],
    requests: [
      { method: "initialize", params: client },
      { method: "tools/list" },
      { method: "tools/call", params: { name: "get_steering" } },
      { method: "tools/call", params: { name: "call", arguments: { tool: "fs.list" } } },
    ],
  },
  { args: ["hook", "claude"], requests: [] },
  // Each run adds to the caches that the one before has left.
  ...[
    ["Bash", { command: "cd . && ls -l | grep -n a > b; git status --short && npm test" }],
    ["Edit", { file_path: "b", old_string: "a", new_string: "b" }],
    ["Write", { file_path: "ai-workspace.toml.txt", content: "" }],
  ].flatMap(([tool_name, tool_input]) =>
    ["PreToolUse", "PostToolUse"].map((event) => ({
      args: ["hook", "claude", event],
      requests: [],
      input: { session_id: "build", tool_name, tool_input },
    })),
  ),
];

export const hasCodeCache = () =>
  readdirSync(join(DIST, "cli")).some((name) => name.includes(`.${process.version}-${process.arch}-`));

export async function writeCodeCache() {
  const folder = mkdtempSync(join(tmpdir(), "toolcrib-build-"));
  // Use empty config and state folders, because the settings of the person who builds could deny these calls.
  const own = join(folder, ".own");
  const env = { LAUNCHER: join(DIST, "toolcrib.cjs"), XDG_STATE_HOME: own, XDG_CONFIG_HOME: own };
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);
  for (const { args, requests, input } of RUNS) {
    const child = spawn(process.execPath, ["-e", SAVE_ON_EXIT, ...args], {
      cwd: folder,
      env,
      stdio: ["pipe", "pipe", 2],
    });
    const exited = once(child, "exit");
    const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    for (const [id, request] of requests.entries()) {
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...request })}\n`);
      await replies.next();
    }
    child.stdin.end(input && JSON.stringify(input));
    const [code] = await exited;
    if (code !== 0) throw new Error(`The built command failed: toolcrib ${args.join(" ")}`);
  }
  rmSync(folder, { recursive: true, force: true });
}
