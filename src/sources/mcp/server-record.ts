import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { canonicalJson, isListOfObjects } from "../../base/formats/json.js";
import { sha256 } from "../../base/hash.js";
import type { UnmetNeed } from "../../catalog/availability.js";
import { DEFAULT_TIMEOUT_SECONDS, type ToolEntry } from "../../catalog/entry.js";
import type { ServerConfig } from "./server-config.js";

/**
 * `tool` is the server's own name for a tool. Entries for resources, prompts and instructions have `request` instead.
 */
export type ServerBinding = { kind: "mcp"; server: string; tool?: string; request?: string; unchecked?: true };

export type ServerTool = ToolEntry<ServerBinding> & {
  /** The tool is destructive only because its server gives no `destructiveHint`. This is in no manifest. */
  isEffectImplied?: true;
};

/** The part of a manifest entry that comes from the server. */
export type ToolDefinition = Omit<ServerTool, "name" | "category" | "timeout">;

/** Builds a manifest entry. The order of the keys is fixed here, because entries are written to committed files. */
export function serverTool(
  name: string,
  { description, inputSchema, effect, binding, ...rest }: ToolDefinition,
): ServerTool {
  const category = binding.server;
  return { name, category, description, inputSchema, effect, binding, timeout: DEFAULT_TIMEOUT_SECONDS, ...rest };
}

/** Raise this when the same server would give other entries, so that an older listing does not pass for a change. */
export const LISTING_VERSION = 2;

/** What this clone has learnt about a server, stored in the state folder. Secrets in its text are masked. */
export interface ServerRecord {
  /** The `LISTING_VERSION` of the toolcrib that wrote `live`. */
  version?: number;
  /** The server's tools as first seen or last accepted. The committed manifest takes precedence over these. */
  pinned?: ServerTool[];
  /** The server's tools as last seen. */
  live?: ServerTool[];
  /** The size of the server's tool definitions, as a host would load them. */
  bytes?: number;
  /** What was wrong in the server's list of tools. */
  faults?: string[];
  /** Why the server last failed to start. */
  failure?: UnmetNeed | undefined;
}

/** The path of a server's record. It depends on how the server is started, so a changed command gets a new record. */
export function recordFile(stateFolder: string, { name, command, args, env, cwd, url, headers }: ServerConfig): string {
  const hash = sha256(canonicalJson([command, args, env, cwd, url, headers]));
  return join(stateFolder, "servers", `${name}-${hash.slice(0, 8)}.json`);
}

export function readServerRecord(file: string): ServerRecord {
  try {
    const record: ServerRecord = JSON.parse(readFileSync(file, "utf8"));
    const { pinned = [], live = [], faults = [] } = record;
    return isListOfObjects(pinned) && isListOfObjects(live) && Array.isArray(faults) ? record : {};
  } catch {
    // The record is missing or damaged, so the server will be asked for its tools again.
    return {};
  }
}

export function updateServerRecord(file: string, change: (record: ServerRecord) => ServerRecord): void {
  const before = readServerRecord(file);
  const after = JSON.stringify({ ...before, ...change(before) });
  if (after !== JSON.stringify(before)) writeAtomically(file, after);
}

/** A hash of every part of a tool's definition that its server controls. */
export function definitionHash({ description, inputSchema, outputSchema, effect, binding, notes }: ServerTool): string {
  return sha256(canonicalJson([description, inputSchema, outputSchema, effect, binding, notes]));
}

/** Whether a server still defines a tool as recorded. A record may have `execute` for an effect that is only implied. */
export const isAsRecorded = (current: ServerTool, recorded: ServerTool): boolean =>
  definitionHash(
    current.isEffectImplied && recorded.effect === "execute" ? { ...current, effect: "execute" } : current,
  ) === definitionHash(recorded);
