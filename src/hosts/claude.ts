import { readSmallText } from "../base/formats/small-text.js";
import {
  instructionsIn,
  MCP_JSON_SERVER,
  sessionStartHook,
  sessionStartOutput,
  sessionStartSettings,
} from "./conventions.js";
import type { Host, Project } from "./host.js";

const OWN_INSTRUCTIONS = ["CLAUDE.md", ".claude/CLAUDE.md"];

/**
 * Picks the file for toolcrib's instructions. Claude Code reads AGENTS.md only if there is no CLAUDE.md, so creating a
 * CLAUDE.md would hide the team's instructions.
 */
function instructionFile(project: Project): string {
  const own = OWN_INSTRUCTIONS.find((file) => project.exists(file));
  return own && !/^@(\.\.?\/)?AGENTS\.md\s*$/m.test(project.read(own)) ? own : "AGENTS.md";
}

export const claude: Host = {
  id: "claude",
  title: "Claude Code",
  programs: ["claude"],
  governing: [".claude", ".mcp.json"],
  serverFiles: [".mcp.json"],
  credentials: [".claude/.credentials.json"],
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
    {
      role: "hook",
      content: sessionStartHook("claude"),
      file: ".claude/settings.json",
      localFiles: [".claude/settings.local.json"],
    },
    instructionsIn(instructionFile(project), {
      localFiles: [".claude/rules/toolcrib.md"],
      otherFiles: [...OWN_INSTRUCTIONS, "AGENTS.md"],
    }),
  ],
  // Join option and value with `=`. Otherwise `--mcp-config` would take the user's prompt for one more file name.
  wireRun: ({ missing, server, file }) => ({
    args: [
      ...(missing.includes("server") ? [`--mcp-config=${file({ mcpServers: { toolcrib: server } })}`] : []),
      ...(missing.includes("hook") ? [`--settings=${file(sessionStartSettings("claude"))}`] : []),
    ],
  }),
  next: "Trust the folder, and approve the toolcrib server when asked.",
  hook: {
    maxBytes: 10_000,
    // Copilot CLI also runs Claude Code's hook, but ignores output in this format.
    format: sessionStartOutput,
    isDuplicate: (root) =>
      Boolean(
        process.env.CURSOR_PROJECT_DIR &&
          readSmallText(root, ".cursor/hooks.json", [])?.includes("toolcrib hook cursor"),
      ),
  },
};
