import { isObject } from "../base/formats/json.js";
import { instructionsIn, MAX_HOOK_BYTES, serverEntry } from "./conventions.js";
import type { Host, RunWiring } from "./host.js";
import { PLUGIN } from "./opencode-plugin.js";
import type { ToolHooks } from "./tool-hooks.js";
import { numberIn } from "./tool-hooks.js";

const CONFIGS = ["opencode.jsonc", "opencode.json", ".opencode/opencode.jsonc", ".opencode/opencode.json"];

/** The initial content of a new config file. Without `$schema`, OpenCode would add it and so change the file. */
const SEED = { $schema: "https://opencode.ai/config.json" };

const toolHooks: ToolHooks = {
  events: {
    "tool.execute.before": "before",
    "tool.execute.after": "after",
    "permission.asked": "permission",
    "chat.message": "prompt",
    "experimental.text.complete": "said",
    "session.idle": "stop",
    dispose: "end",
  },
  tools: {
    bash: { tool: "shell.run", fields: { command: "command", cwd: "workdir" } },
    read: { tool: "fs.read", fields: { path: "filePath" } },
    grep: { tool: "fs.read", fields: { path: "path", glob: "include" } },
    write: { tool: "fs.write", fields: { path: "filePath", content: "content" } },
    edit: { tool: "fs.edit", fields: { path: "filePath", old: "oldString", new: "newString", all: "replaceAll" } },
    apply_patch: { tool: "fs.patch", fields: { patch: "patchText" } },
  },
  canAsk: false,
  inRun: { allowsOnlySandboxed: true },
  read: ({ sessionID, cwd, tool, args, callID, result }) => ({
    session: sessionID,
    cwd,
    tool,
    args,
    callId: callID,
    result,
  }),
  exitCodeIn: (result) => (isObject(result) ? numberIn(result.metadata, "exit", /^(\d+)$/g) : undefined),
  answer: ({ decision, reason, args }) => (decision === "deny" ? { deny: reason } : { args }),
  // `opencode run` exits once its session is idle.
  tell: (moment, text, { isRun, isSubagent }) => (isSubagent || (moment === "stop" && isRun) ? undefined : { text }),
};

export const opencode: Host = {
  id: "opencode",
  title: "OpenCode",
  programs: ["opencode"],
  governing: [".opencode", "opencode.json", "opencode.jsonc"],
  userSettings: [".config/opencode"],
  serverFiles: CONFIGS,
  isUsedIn: ({ exists }) => [".opencode", ...CONFIGS].some((file) => exists(file)),
  pieces: ({ exists }) => [
    {
      role: "server",
      file: CONFIGS.find((file) => exists(file)) ?? "opencode.json",
      localFiles: [".opencode/opencode.json", ".opencode/opencode.jsonc"],
      otherFiles: CONFIGS,
      content: serverEntry("mcp", { type: "local", command: ["toolcrib", "serve"] }, SEED),
    },
    { role: "hook", file: ".opencode/plugins/toolcrib.js", content: { kind: "whole", text: PLUGIN } },
    // OpenCode reads CLAUDE.md only if there is no AGENTS.md. Its plugin runs in every folder, so --local needs neither
    // file.
    instructionsIn(exists("CLAUDE.md") && !exists("AGENTS.md") ? "CLAUDE.md" : "AGENTS.md", {
      localFiles: [],
      otherFiles: ["AGENTS.md", "CLAUDE.md"],
    }),
  ],
  wireRun: ({ missing, server }): RunWiring =>
    missing.includes("server")
      ? { env: { OPENCODE_CONFIG_CONTENT: JSON.stringify({ mcp: { toolcrib: server } }) } }
      : {},
  worksInSubfolder: true,
  next: "Nothing more; restart it if it is running.",
  headless: async () => (await import("./headless/opencode.js")).headless,
  mcp: { client: "opencode", waitSeconds: 1800 },
  hook: { maxBytes: MAX_HOOK_BYTES, format: (text) => text },
  toolHooks,
};
