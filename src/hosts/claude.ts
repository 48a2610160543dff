import { readSmallText } from "../base/formats/small-text.js";
import {
  commandHook,
  instructionsIn,
  MCP_JSON_SERVER,
  sessionStartHook,
  sessionStartOutput,
  toolHookPieces,
} from "./conventions.js";
import type { Host, Project } from "./host.js";
import type { ToolHooks } from "./tool-hooks.js";
import {
  HOOK_TIMEOUT_SECONDS,
  nested,
  numberIn,
  permitAsClaude,
  readClaudeInput,
  tellAsClaude,
  toolHookCommand,
} from "./tool-hooks.js";

const OWN_INSTRUCTIONS = ["CLAUDE.md", ".claude/CLAUDE.md"];

/**
 * Picks the file for toolcrib's instructions. Claude Code reads AGENTS.md only if there is no CLAUDE.md, so creating a
 * CLAUDE.md would hide the team's instructions.
 */
function instructionFile(project: Project): string {
  const own = OWN_INSTRUCTIONS.find((file) => project.exists(file));
  return own && !/^@(\.\.?\/)?AGENTS\.md\s*$/m.test(project.read(own)) ? own : "AGENTS.md";
}

/** Whether a host that also runs Claude Code's hooks has its own of this name, in `file`. */
const hasOwnHook = (variable: string, root: string, file: string, name: string) =>
  Boolean(process.env[variable] && readSmallText(root, file, [])?.includes(`toolcrib hook ${name}`));

const EDIT = { path: "file_path", old: "old_string", new: "new_string", all: "replace_all" };

const toolHooks: ToolHooks = {
  events: {
    PreToolUse: "before",
    PostToolUse: "after",
    PostToolUseFailure: "failed",
    PermissionRequest: "permission",
    UserPromptSubmit: "prompt",
    Stop: "stop",
    SessionEnd: "end",
    WorktreeCreate: "worktree",
  },
  tools: {
    Bash: { tool: "shell.run", fields: { command: "command", background: "run_in_background" } },
    Monitor: { tool: "shell.run", fields: { command: "command", background: "persistent" } },
    Read: { tool: "fs.read", fields: { path: "file_path" } },
    Grep: { tool: "fs.read", fields: { path: "path", glob: "glob" } },
    Write: { tool: "fs.write", fields: { path: "file_path", content: "content" } },
    Edit: { tool: "fs.edit", fields: EDIT },
    MultiEdit: { tool: "fs.edit", fields: EDIT },
    NotebookEdit: { tool: "fs.edit", fields: { path: "notebook_path" } },
  },
  canAsk: true,
  read: readClaudeInput,
  tell: tellAsClaude({ after: "PostToolUse", prompt: "UserPromptSubmit" }),
  exitCodeIn: (result) => numberIn(result, "error", /^Exit code (\d+)/g),
  answer: ({ decision, reason, args }) =>
    nested("PreToolUse", { permissionDecision: decision, permissionDecisionReason: reason, updatedInput: args }),
  permit: permitAsClaude,
  projectVariable: "CLAUDE_PROJECT_DIR",
  isDuplicate: (root) =>
    hasOwnHook("COPILOT_PROJECT_DIR", root, ".github/hooks/toolcrib.json", "copilot preToolUse") ||
    hasOwnHook("CURSOR_PROJECT_DIR", root, ".cursor/hooks.json", "cursor preToolUse"),
};

/** This hook replaces Claude Code's own making of a worktree, so for a teammate without toolcrib it must make one too. */
const WORKTREE_COMMAND = `if [ -z "$(command -v toolcrib)" ] || [ "$TOOLCRIB_HOOKS" = off ]; then name=$(sed -n 's/.*"name": *"\\([^"]*\\)".*/\\1/p'); folder="$PWD/.claude/worktrees/$name"; [ -d "$folder" ] || git worktree add -b "worktree-$name" "$folder" >&2 && echo "$folder"; exit; fi; exec toolcrib hook claude WorktreeCreate`;
const SETUP_TIMEOUT_SECONDS = 3600;
const SETTINGS = { file: ".claude/settings.json", localFiles: [".claude/settings.local.json"] };

export const claude: Host = {
  id: "claude",
  title: "Claude Code",
  programs: ["claude"],
  governing: [".claude", ".mcp.json"],
  serverFiles: [".mcp.json"],
  credentials: [".claude/.credentials.json"],
  userSettings: [".claude/settings.json", ".claude/settings.local.json", ".claude.json"],
  isUsedIn: ({ exists }) =>
    exists(".claude") || exists("CLAUDE.md") || (exists(".mcp.json") && !exists(".github/hooks/toolcrib.json")),
  pieces: (project) => [
    {
      role: "server",
      content: MCP_JSON_SERVER,
      file: ".mcp.json",
      caution:
        project.exists(".github/mcp.json") && !project.exists(".mcp.json")
          ? "Copilot CLI now reads .mcp.json in place of .github/mcp.json: move your servers there."
          : undefined,
      byHand: "Run: claude mcp add --scope local toolcrib -- toolcrib serve",
    },
    { role: "hook", content: sessionStartHook("claude"), ...SETTINGS },
    ...toolHookPieces(toolHooks, SETTINGS, (event, moment) =>
      moment === "worktree"
        ? commandHook(WORKTREE_COMMAND, SETUP_TIMEOUT_SECONDS)
        : commandHook(toolHookCommand("claude", event), HOOK_TIMEOUT_SECONDS),
    ),
    instructionsIn(instructionFile(project), {
      localFiles: [".claude/rules/toolcrib.md"],
      otherFiles: [...OWN_INSTRUCTIONS, "AGENTS.md"],
    }),
  ],
  // Join option and value with `=`. Otherwise `--mcp-config` would take the user's prompt for one more file name.
  wireRun: ({ missing, server, hooks, file }) => ({
    args: [
      ...(missing.includes("server") ? [`--mcp-config=${file({ mcpServers: { toolcrib: server } })}`] : []),
      ...(Object.keys(hooks).length > 0 ? [`--settings=${file({ hooks })}`] : []),
    ],
  }),
  next: "Trust the folder, and approve the toolcrib server when asked.",
  headless: async () => (await import("./headless/claude.js")).headless,
  mcp: { client: "claude-code", waitSeconds: 1800 },
  hook: {
    maxBytes: 10_000,
    // Copilot CLI also runs Claude Code's hook, but ignores output in this format.
    format: sessionStartOutput,
    isSilent: (root) => hasOwnHook("CURSOR_PROJECT_DIR", root, ".cursor/hooks.json", "cursor"),
  },
  toolHooks,
  takesHooksAsArguments: true,
};
