import type { JsonObject } from "../base/formats/json.js";
import type { Content, Piece } from "./host.js";
import type { Moment, ToolHooks } from "./tool-hooks.js";

/** The size limit for hook output, for hosts that were not seen to truncate it at this size. */
export const MAX_HOOK_BYTES = 60_000;

export const SERVER = { command: "toolcrib", args: ["serve"] };

/** Describes the MCP server entry named "toolcrib", under the top-level key `table` of a host's config file. */
export function serverEntry(table: string, entry: JsonObject, seed?: JsonObject): Content {
  return { kind: "server", path: [table, "toolcrib"], entry, seed };
}

/** Claude Code and Copilot CLI share this entry. Without `alwaysLoad`, Claude's first request lacks the tools. */
export const MCP_JSON_SERVER = serverEntry("mcpServers", { ...SERVER, alwaysLoad: true });

/** The shell command of a host's hook. It succeeds silently for a teammate who has not installed toolcrib. */
export const hookCommand = (host: string): string => `[ -z "$(command -v toolcrib)" ] || toolcrib hook ${host}`;

const hookItem = (host: string) => ({ hooks: [{ type: "command", command: hookCommand(host) }] });

/** The session-start hook in Claude Code's format, which Codex and Gemini CLI also use. */
export function sessionStartHook(host: string): Content {
  return { kind: "hook", path: ["hooks", "SessionStart"], item: hookItem(host) };
}

/** The session-start hook in the format of Copilot CLI and Cursor, whose hook files carry a version number. */
export function versionedHook(item: JsonObject): Content {
  return { kind: "hook", path: ["hooks", "sessionStart"], item, seed: { version: 1 } };
}

export function sessionStartOutput(additionalContext: string): string {
  return JSON.stringify({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } });
}

export function instructionsIn(file: string, more: Partial<Piece> = {}): Piece {
  return { role: "instructions", content: { kind: "instructions" }, file, ...more };
}

/** A piece for each event. `itemFor` gives its entry in the host's file. */
export function toolHookPieces(
  { events }: ToolHooks,
  place: Omit<Piece, "role" | "content"> & { seed?: JsonObject },
  itemFor: (event: string, moment: Moment) => JsonObject,
): Piece[] {
  const { seed, ...rest } = place;
  return Object.entries(events).map(([event, moment]) => ({
    ...rest,
    role: "tool hook",
    // A host takes the folder that the hook prints, so there can be only one such hook.
    content: {
      kind: "hook",
      path: ["hooks", event],
      item: itemFor(event, moment),
      seed,
      isExclusive: moment === "worktree",
    },
  }));
}

/** An entry in Claude Code's format, which Codex and Gemini CLI also use. */
export const commandHook = (command: string, timeout: number): JsonObject => ({
  hooks: [{ type: "command", command, timeout }],
});
