import { isObject } from "../base/formats/json.js";
import { RUN_VARIABLE } from "../base/process/environment.js";
import {
  commandHook,
  instructionsIn,
  MAX_HOOK_BYTES,
  SERVER,
  serverEntry,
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
  readClaudeInput,
  tellAsClaude,
  toolHookCommand,
} from "./tool-hooks.js";

const SETTINGS = ".gemini/settings.json";

/**
 * Picks the file for toolcrib's instructions. Gemini's settings may name another file than GEMINI.md, such as
 * AGENTS.md.
 */
function instructionFile(project: Project): string {
  const { context } = project.json(SETTINGS);
  const names = [isObject(context) ? context.fileName : undefined].flat().filter((name) => typeof name === "string");
  return names.find((name) => project.exists(name)) ?? names[0] ?? "GEMINI.md";
}

const toolHooks: ToolHooks = {
  events: {
    BeforeTool: "before",
    AfterTool: "after",
    Notification: "permission",
    BeforeAgent: "prompt",
    AfterAgent: "stop",
    SessionEnd: "end",
  },
  tools: {
    run_shell_command: {
      tool: "shell.run",
      fields: { command: "command", cwd: "dir_path", background: "is_background" },
    },
    read_file: { tool: "fs.read", fields: { path: "file_path" } },
    grep_search: { tool: "fs.read", fields: { path: "dir_path", glob: "include_pattern" } },
    write_file: { tool: "fs.write", fields: { path: "file_path", content: "content" } },
    replace: {
      tool: "fs.edit",
      fields: { path: "file_path", old: "old_string", new: "new_string", all: "allow_multiple" },
    },
  },
  // Gemini CLI hangs if a hook asks while nobody is there.
  canAsk: false,
  inRun: { allowsOnlySandboxed: true },
  read: readClaudeInput,
  tell: tellAsClaude({ after: "AfterTool", prompt: "BeforeAgent" }),
  exitCodeIn: (result) =>
    numberIn(result, "llmContent", /^Exit Code: (\d+)$/gm) ?? (isObject(result) && result.error ? 1 : undefined),
  answer: ({ decision, reason, args }) =>
    decision === "deny" ? { decision, reason } : args ? nested("BeforeTool", { tool_input: args }) : {},
  projectVariable: "GEMINI_PROJECT_DIR",
};

export const gemini: Host = {
  id: "gemini",
  title: "Gemini CLI",
  programs: ["gemini"],
  governing: [".gemini"],
  serverFiles: [SETTINGS],
  expandsBareVariables: true,
  credentials: [".gemini/oauth_creds.json"],
  userSettings: [SETTINGS, ".gemini/policies", ".gemini/trustedFolders.json"],
  isUsedIn: ({ exists }) => exists(".gemini") || exists("GEMINI.md"),
  pieces(project) {
    // Gemini also withholds a variable named like a certificate, and an address with a password in it. It sets a listed one
    // that is absent to "", which is harmless for these two, but not for all such variables.
    const env = Object.fromEntries(
      [...project.variables, "HTTPS_PROXY", "NODE_EXTRA_CA_CERTS"].map((name) => [name, `$${name}`]),
    );
    return [
      {
        role: "server",
        file: SETTINGS,
        content: serverEntry("mcpServers", { ...SERVER, env }),
        byHand: "Run: gemini mcp add --scope user toolcrib toolcrib serve",
      },
      { role: "hook", content: sessionStartHook("gemini"), file: SETTINGS },
      ...toolHookPieces(toolHooks, { file: SETTINGS }, (event) =>
        commandHook(toolHookCommand("gemini", event), HOOK_TIMEOUT_SECONDS * 1000),
      ),
      instructionsIn(instructionFile(project), { otherFiles: ["GEMINI.md"] }),
    ];
  },
  next: "Trust the folder, and start it at the repository's root: in a subfolder it loads neither server nor hook.",
  headless: async () => (await import("./headless/gemini.js")).headless,
  mcp: { client: "gemini-cli-mcp-client", waitSeconds: 570 },
  // A resumed session forgets a prompt that began with this hook's text. So a run does without, and has steering for the same facts.
  hook: { maxBytes: MAX_HOOK_BYTES, format: sessionStartOutput, isSilent: () => Boolean(process.env[RUN_VARIABLE]) },
  toolHooks,
};
