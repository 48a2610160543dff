import { hookCommand, instructionsIn, MAX_HOOK_BYTES, MCP_JSON_SERVER, versionedHook } from "./conventions.js";
import type { Host } from "./host.js";

const INSTRUCTIONS = ["AGENTS.md", ".github/copilot-instructions.md", "CLAUDE.md"];

const HOOK = {
  type: "command",
  bash: hookCommand("copilot"),
  powershell: "if (Get-Command toolcrib -ErrorAction Ignore) { toolcrib hook copilot }",
};

export const copilot: Host = {
  id: "copilot",
  title: "Copilot CLI",
  programs: ["copilot"],
  governing: [".github/hooks", ".github/mcp.json", ".mcp.json"],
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
    { role: "hook", file: ".github/hooks/toolcrib.json", content: versionedHook(HOOK) },
    instructionsIn(INSTRUCTIONS.find((file) => exists(file)) ?? "AGENTS.md", {
      content: { kind: "instructions", frontMatter: 'applyTo: "**"' },
      localFiles: [".github/instructions/toolcrib.instructions.md"],
      otherFiles: INSTRUCTIONS,
    }),
  ],
  wireRun: ({ missing, server, file }) => ({
    args: missing.includes("server") ? [`--additional-mcp-config=@${file({ mcpServers: { toolcrib: server } })}`] : [],
  }),
  next: "Trust the folder when asked.",
  hook: { maxBytes: MAX_HOOK_BYTES, format: (additionalContext) => JSON.stringify({ additionalContext }) },
};
