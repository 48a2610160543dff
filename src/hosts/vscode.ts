import { SERVER, serverEntry } from "./conventions.js";
import type { Host } from "./host.js";

export const vscode: Host = {
  id: "vscode",
  title: "VS Code",
  // Having VS Code on PATH does not mean that its agent is in use, so no program is listed.
  programs: [],
  governing: [".vscode/mcp.json", ".vscode/settings.json", ".vscode/tasks.json"],
  serverFiles: [".vscode/mcp.json", ".vscode/settings.json"],
  isUsedIn: ({ exists }) => exists(".vscode"),
  pieces: () => [
    {
      role: "server",
      file: ".vscode/mcp.json",
      content: serverEntry("servers", { type: "stdio", ...SERVER }),
      byHand: 'Add the server `toolcrib serve` with "MCP: Open User Configuration".',
    },
  ],
  next: 'Trust the workspace, and start toolcrib from "MCP: List Servers".',
};
