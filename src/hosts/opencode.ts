import { instructionsIn, MAX_HOOK_BYTES, serverEntry } from "./conventions.js";
import type { Host, RunWiring } from "./host.js";

const CONFIGS = ["opencode.jsonc", "opencode.json", ".opencode/opencode.jsonc", ".opencode/opencode.json"];

/** The initial content of a new config file. Without `$schema`, OpenCode would add it and so change the file. */
const SEED = { $schema: "https://opencode.ai/config.json" };

const PLUGIN = `// Written by \`toolcrib init\`. Tells the model which CLIs this machine has; silent where toolcrib is not installed.
import { execFile } from "node:child_process";

export const Toolcrib = async ({ directory }) => {
  const options = { cwd: directory, timeout: 10000, shell: process.platform === "win32" };
  const text = await new Promise((resolve) => {
    execFile("toolcrib", ["hook", "opencode"], options, (error, stdout) => resolve(error ? "" : stdout));
  }).catch(() => "");
  return {
    "experimental.chat.system.transform": async (_input, output) => {
      if (text) output.system.push(text);
    },
  };
};
`;

export const opencode: Host = {
  id: "opencode",
  title: "OpenCode",
  programs: ["opencode"],
  governing: [".opencode", "opencode.json", "opencode.jsonc"],
  serverFiles: CONFIGS,
  isUsedIn: ({ exists }) => [".opencode", ...CONFIGS].some((file) => exists(file)),
  pieces: ({ exists }) => [
    {
      role: "server",
      file: CONFIGS.find((file) => exists(file)) ?? "opencode.json",
      localFiles: [".opencode/opencode.json", ".opencode/opencode.jsonc"],
      otherFiles: CONFIGS,
      content: serverEntry("mcp", { type: "local", command: ["toolcrib", "serve"] }, SEED),
    },
    { role: "hook", file: ".opencode/plugins/toolcrib.js", content: { kind: "whole", text: PLUGIN } },
    // OpenCode reads CLAUDE.md only if there is no AGENTS.md. Its plugin runs in every folder, so --local needs neither
    // file.
    instructionsIn(exists("CLAUDE.md") && !exists("AGENTS.md") ? "CLAUDE.md" : "AGENTS.md", {
      localFiles: [],
      otherFiles: ["AGENTS.md", "CLAUDE.md"],
    }),
  ],
  wireRun: ({ missing, server }): RunWiring =>
    missing.includes("server")
      ? { env: { OPENCODE_CONFIG_CONTENT: JSON.stringify({ mcp: { toolcrib: server } }) } }
      : {},
  next: "Nothing more; restart it if it is running.",
  hook: { maxBytes: MAX_HOOK_BYTES, format: (text) => text },
};
