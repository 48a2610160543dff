import {
  hookCommand,
  instructionsIn,
  MAX_HOOK_BYTES,
  MCP_JSON_SERVER,
  toolHookPieces,
  versionedHook,
} from "./conventions.js";
import type { Host } from "./host.js";
import type { ToolHooks } from "./tool-hooks.js";
import { HOOK_TIMEOUT_SECONDS, numberIn, toolHookCommand } from "./tool-hooks.js";

const INSTRUCTIONS = ["AGENTS.md", ".github/copilot-instructions.md", "CLAUDE.md"];

const HOOK = {
  type: "command",
  bash: hookCommand("copilot"),
  powershell: "if (Get-Command toolcrib -ErrorAction Ignore) { toolcrib hook copilot }",
};

const HOOKS_FILE = ".github/hooks/toolcrib.json";

const toolHooks: ToolHooks = {
  events: {
    preToolUse: "before",
    postToolUse: "after",
    postToolUseFailure: "failed",
    permissionRequest: "permission",
    userPromptSubmitted: "prompt",
    agentStop: "stop",
    sessionEnd: "end",
  },
  tools: {
    bash: { tool: "shell.run", fields: { command: "command", background: "detach" } },
    powershell: { tool: "shell.run", fields: { command: "command" } },
    view: { tool: "fs.read", fields: { path: "path" } },
    grep: { tool: "fs.read", fields: { path: "paths", glob: "glob" } },
    rg: { tool: "fs.read", fields: { path: "paths", glob: "glob" } },
    create: { tool: "fs.write", fields: { path: "path", content: "file_text" } },
    edit: { tool: "fs.edit", fields: { path: "path", old: "old_str", new: "new_str" } },
    apply_patch: { tool: "fs.patch", fields: { patch: "input" } },
  },
  canAsk: true,
  asksAboutPaths: true,
  read: (input) => ({
    session: input.sessionId,
    cwd: input.cwd,
    tool: input.toolName,
    args: input.toolArgs ?? input.toolInput,
    result: input.toolResult ?? input.error,
  }),
  exitCodeIn: (result) => numberIn(result, "textResultForLlm", /with exit code (\d+)>/g),
  answer: ({ decision, reason, args }) => ({
    permissionDecision: decision,
    permissionDecisionReason: reason,
    modifiedArgs: args,
  }),
  tell: (moment, text) => (moment === "stop" ? { decision: "block", reason: text } : { additionalContext: text }),
  permit: { behavior: "allow" },
  projectVariable: "COPILOT_PROJECT_DIR",
};

export const copilot: Host = {
  id: "copilot",
  title: "Copilot CLI",
  programs: ["copilot"],
  governing: [".github/hooks", ".github/mcp.json", ".mcp.json"],
  userSettings: [".copilot/config.json", ".copilot/hooks", ".copilot/mcp-config.json"],
  serverFiles: [".mcp.json", ".github/mcp.json"],
  isUsedIn: ({ exists }) =>
    [".github/copilot-instructions.md", ".github/hooks", ".github/mcp.json"].some((file) => exists(file)),
  pieces: ({ exists }) => [
    {
      role: "server",
      content: MCP_JSON_SERVER,
      // Copilot CLI reads .github/mcp.json only if there is no .mcp.json.
      file: exists(".github/mcp.json") && !exists(".mcp.json") ? ".github/mcp.json" : ".mcp.json",
      otherFiles: [".mcp.json", ".github/mcp.json"],
      byHand: "Run: copilot mcp add toolcrib -- toolcrib serve",
    },
    { role: "hook", file: HOOKS_FILE, content: versionedHook(HOOK) },
    ...toolHookPieces(toolHooks, { file: HOOKS_FILE, seed: { version: 1 } }, (event) => ({
      type: "command",
      bash: toolHookCommand("copilot", event),
      powershell: `if (Get-Command toolcrib -ErrorAction Ignore) { toolcrib hook copilot ${event} }`,
      timeoutSec: HOOK_TIMEOUT_SECONDS,
    })),
    instructionsIn(INSTRUCTIONS.find((file) => exists(file)) ?? "AGENTS.md", {
      content: { kind: "instructions", frontMatter: 'applyTo: "**"' },
      localFiles: [".github/instructions/toolcrib.instructions.md"],
      otherFiles: INSTRUCTIONS,
    }),
  ],
  wireRun: ({ missing, server, file }) => ({
    args: missing.includes("server") ? [`--additional-mcp-config=@${file({ mcpServers: { toolcrib: server } })}`] : [],
  }),
  worksInSubfolder: true,
  next: "Trust the folder when asked.",
  headless: async () => (await import("./headless/copilot.js")).headless,
  mcp: { client: "copilot-cli", waitSeconds: 1800 },
  hook: { maxBytes: MAX_HOOK_BYTES, format: (additionalContext) => JSON.stringify({ additionalContext }) },
  toolHooks,
};
