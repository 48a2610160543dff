import { instructionsIn, SERVER, serverEntry, sessionStartHook, sessionStartOutput } from "./conventions.js";
import type { Host } from "./host.js";

export const codex: Host = {
  id: "codex",
  title: "Codex",
  programs: ["codex"],
  governing: [".codex"],
  serverFiles: [".codex/config.toml"],
  credentials: [".codex/auth.json"],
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
        env_vars: [...variables, "SSH_AUTH_SOCK", "XDG_CONFIG_HOME", "XDG_STATE_HOME"],
      }),
      byHand:
        'Run: codex mcp add toolcrib -- toolcrib serve, and give that entry omit_tools_from = ["deferred", "code_mode"].',
    },
    { role: "hook", content: sessionStartHook("codex"), file: ".codex/hooks.json" },
    instructionsIn(exists("AGENTS.override.md") ? "AGENTS.override.md" : "AGENTS.md", { otherFiles: ["AGENTS.md"] }),
  ],
  // The entry's values are strings and lists of strings, which look the same in JSON as in the TOML that `-c` takes.
  wireRun: ({ missing, server }) => ({
    args: Object.entries(missing.includes("server") ? server : {}).flatMap(([key, value]) => [
      "-c",
      `mcp_servers.toolcrib.${key}=${JSON.stringify(value)}`,
    ]),
  }),
  next: 'Trust the project and its hook when asked. For codex exec, add default_tools_approval_mode = "approve" to the entry.',
  hook: { maxBytes: 9500, format: sessionStartOutput },
};
