import { isObject } from "../base/formats/json.js";
import { NETWORK_VARIABLES } from "../base/network/variables.js";
import {
  commandHook,
  instructionsIn,
  SERVER,
  serverEntry,
  sessionStartHook,
  sessionStartOutput,
  toolHookPieces,
} from "./conventions.js";
import { whyUntrusted } from "./headless/codex-trust.js";
import type { Host } from "./host.js";
import type { ToolHooks } from "./tool-hooks.js";
import {
  HOOK_TIMEOUT_SECONDS,
  nested,
  permitAsClaude,
  readClaudeInput,
  tellAsClaude,
  toolHookCommand,
} from "./tool-hooks.js";

const toolHooks: ToolHooks = {
  events: {
    PreToolUse: "before",
    PostToolUse: "after",
    PermissionRequest: "permission",
    UserPromptSubmit: "prompt",
    Stop: "stop",
    SessionEnd: "end",
  },
  tools: {
    Bash: { tool: "shell.run", fields: { command: "command" } },
    apply_patch: { tool: "fs.patch", fields: { patch: "command" } },
  },
  // Codex runs a tool that a hook asks about.
  canAsk: false,
  inRun: { opened: /^mcp__(?!toolcrib__)/ },
  read: readClaudeInput,
  tell: tellAsClaude({ after: "PostToolUse", prompt: "UserPromptSubmit" }),
  exitCodeIn: () => undefined,
  // Codex takes new arguments only beside "allow", which skips none of its prompts.
  answer: ({ decision, reason, args }) =>
    decision === "deny" || args
      ? nested("PreToolUse", {
          permissionDecision: decision ?? "allow",
          permissionDecisionReason: reason,
          updatedInput: args,
        })
      : {},
  permit: permitAsClaude,
  whySkipped: whyUntrusted,
};

/** Codex warns at each start about a longer limit for the end of a session. */
const END_TIMEOUT_SECONDS = 3;

/** A value as `-c` takes it. Apart from tables, TOML on one line looks the same as JSON. */
function asToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(asToml)}]`;
  return isObject(value)
    ? `{${Object.entries(value).map(([key, inner]) => `${key}=${asToml(inner)}`)}}`
    : JSON.stringify(value);
}

export const codex: Host = {
  id: "codex",
  title: "Codex",
  programs: ["codex"],
  governing: [".codex"],
  serverFiles: [".codex/config.toml"],
  credentials: [".codex/auth.json"],
  userSettings: [".codex/config.toml", ".codex/hooks.json", ".codex/rules"],
  isUsedIn: ({ exists }) => exists(".codex"),
  pieces: ({ exists, variables }) => [
    {
      role: "server",
      file: ".codex/config.toml",
      content: serverEntry("mcp_servers", {
        // Do not set `required`: Codex would then refuse to start for a teammate without toolcrib.
        ...SERVER,
        // Without `omit_tools_from`, the model can reach the tools only from JavaScript.
        omit_tools_from: ["deferred", "code_mode"],
        env_vars: [
          ...new Set([...variables, "SSH_AUTH_SOCK", "XDG_CONFIG_HOME", "XDG_STATE_HOME", ...NETWORK_VARIABLES]),
        ],
      }),
      byHand:
        'Run: codex mcp add toolcrib -- toolcrib serve, and give that entry omit_tools_from = ["deferred", "code_mode"].',
    },
    { role: "hook", content: sessionStartHook("codex"), file: ".codex/hooks.json" },
    ...toolHookPieces(toolHooks, { file: ".codex/hooks.json" }, (event, moment) =>
      commandHook(toolHookCommand("codex", event), moment === "end" ? END_TIMEOUT_SECONDS : HOOK_TIMEOUT_SECONDS),
    ),
    instructionsIn(exists("AGENTS.override.md") ? "AGENTS.override.md" : "AGENTS.md", { otherFiles: ["AGENTS.md"] }),
  ],
  wireRun({ missing, server, hooks }) {
    const own = Object.entries(missing.includes("server") ? server : {}).map(([key, value]) => [
      `mcp_servers.toolcrib.${key}`,
      value,
    ]);
    const settings = [...own, ...Object.entries(hooks).map(([event, items]) => [`hooks.${event}`, items])];
    return { args: settings.flatMap(([key, value]) => ["-c", `${key}=${asToml(value)}`]) };
  },
  usesMainHooks: true,
  worksInSubfolder: true,
  next: 'Trust the project and its hooks when asked. For codex exec, add default_tools_approval_mode = "approve" to the entry.',
  headless: async () => (await import("./headless/codex.js")).headless,
  mcp: { client: "codex-mcp-client", waitSeconds: 280 },
  hook: { maxBytes: 9500, format: sessionStartOutput },
  toolHooks,
};
