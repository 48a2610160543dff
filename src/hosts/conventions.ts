import type { JsonObject } from "../base/formats/json.js";
import type { Content, Piece } from "./host.js";

/** No host was seen to cut a hook's text at this size. */
export const ROOMY = 60_000;

export const SERVER = { command: "toolcrib", args: ["serve"] };

/** Claude Code and Copilot CLI share this entry. Without `alwaysLoad`, Claude's first request lacks the tools. */
export const MCP_JSON_SERVER: Content = {
  kind: "server",
  path: ["mcpServers", "toolcrib"],
  entry: { ...SERVER, alwaysLoad: true },
};

/** Silent, and a success, for a teammate who has not installed toolcrib. */
export const hookCommand = (host: string): string => `[ -z "$(command -v toolcrib)" ] || toolcrib hook ${host}`;

const hookItem = (host: string) => ({ hooks: [{ type: "command", command: hookCommand(host) }] });

/** The hook entry that Claude Code introduced, and that Codex and Gemini CLI follow. */
export function sessionStartHook(host: string): Content {
  return { kind: "hook", path: ["hooks", "SessionStart"], item: hookItem(host) };
}

/** The same hook, as a whole settings file. */
export const sessionStartSettings = (host: string): JsonObject => ({
  hooks: { SessionStart: [hookItem(host)] },
});

export function sessionStartOutput(additionalContext: string): string {
  return JSON.stringify({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } });
}

export function instructionsIn(file: string, more: Partial<Piece> = {}): Piece {
  return { role: "instructions", content: { kind: "instructions" }, file, ...more };
}
