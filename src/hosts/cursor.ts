import { hookCommand, instructionsIn, SERVER, serverEntry, versionedHook } from "./conventions.js";
import type { Host } from "./host.js";

export const cursor: Host = {
  id: "cursor",
  title: "Cursor",
  programs: ["cursor", "cursor-agent"],
  governing: [".cursor"],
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
    instructionsIn("AGENTS.md", {
      content: { kind: "instructions", frontMatter: "alwaysApply: true" },
      localFiles: [".cursor/rules/toolcrib.mdc"],
    }),
  ],
  next: "Trust the workspace, and switch toolcrib on in its MCP settings.",
  // Cursor does not publish its limit on hook output, so use the smallest limit of the other hosts.
  hook: { maxBytes: 9500, format: (text) => JSON.stringify({ additional_context: text }) },
};
