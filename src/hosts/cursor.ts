import { hookCommand, instructionsIn, SERVER, serverEntry, toolHookPieces, versionedHook } from "./conventions.js";
import type { Host } from "./host.js";
import type { ToolHooks } from "./tool-hooks.js";
import { HOOK_TIMEOUT_SECONDS, numberIn, readClaudeInput, toolHookCommand } from "./tool-hooks.js";

const toolHooks: ToolHooks = {
  events: {
    preToolUse: "before",
    postToolUse: "after",
    postToolUseFailure: "failed",
    beforeSubmitPrompt: "prompt",
    stop: "stop",
    sessionEnd: "end",
  },
  tools: {
    Shell: { tool: "shell.run", fields: { command: "command", cwd: "working_directory" } },
    Read: { tool: "fs.read", fields: { path: "file_path" } },
    Write: { tool: "fs.write", fields: { path: "file_path", content: "content" } },
    Delete: { tool: "fs.write", fields: { path: "file_path" } },
  },
  // Cursor does not enforce a hook's "ask" before a tool.
  canAsk: false,
  read: (input) => ({
    ...readClaudeInput(input),
    session: input.conversation_id,
    result: input.tool_output ?? input.error_message,
  }),
  exitCodeIn: (result) => numberIn(result, "", /"exitCode": ?(\d+)/g),
  answer: ({ decision, reason, args }) =>
    decision === "deny"
      ? { permission: decision, agent_message: reason, user_message: reason }
      : { updated_input: args },
  tell: (moment, text) =>
    moment === "stop" ? { followup_message: text } : moment === "after" ? { additional_context: text } : undefined,
  projectVariable: "CURSOR_PROJECT_DIR",
};

export const cursor: Host = {
  id: "cursor",
  title: "Cursor",
  programs: ["cursor", "cursor-agent"],
  governing: [".cursor"],
  userSettings: [".cursor/hooks.json", ".cursor/mcp.json", ".cursor/cli-config.json"],
  serverFiles: [".cursor/mcp.json"],
  isUsedIn: ({ exists }) => exists(".cursor") || exists(".cursorrules"),
  pieces: () => [
    {
      role: "server",
      file: ".cursor/mcp.json",
      content: serverEntry("mcpServers", SERVER),
      byHand: "Add the server `toolcrib serve` in Cursor's own MCP settings.",
    },
    { role: "hook", file: ".cursor/hooks.json", content: versionedHook({ command: hookCommand("cursor") }) },
    ...toolHookPieces(toolHooks, { file: ".cursor/hooks.json", seed: { version: 1 } }, (event) => ({
      command: toolHookCommand("cursor", event),
      timeout: HOOK_TIMEOUT_SECONDS,
    })),
    instructionsIn("AGENTS.md", {
      content: { kind: "instructions", frontMatter: "alwaysApply: true" },
      localFiles: [".cursor/rules/toolcrib.mdc"],
    }),
  ],
  next: "Trust the workspace, and switch toolcrib on in its MCP settings.",
  // Cursor does not publish its limit on hook output, so use the smallest limit of the other hosts.
  hook: { maxBytes: 9500, format: (text) => JSON.stringify({ additional_context: text }) },
  toolHooks,
};
