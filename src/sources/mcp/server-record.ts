import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../base/files/atomic.js";
import { canonicalJson, isListOfObjects } from "../../base/formats/json.js";
import { sha256 } from "../../base/hash.js";
import type { Lack } from "../../catalog/availability.js";
import { DEFAULT_TIMEOUT_SECONDS, type ToolEntry } from "../../catalog/entry.js";
import type { ServerConfig } from "./server-config.js";

/** `tool` names one of the server's tools. `request` is for what a server has besides tools, such as resources. */
export type ServerBinding = { kind: "mcp"; server: string; tool?: string; request?: string; unchecked?: true };

export type ServerTool = ToolEntry<ServerBinding>;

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

/** What this clone has learnt of a server. Its texts are masked. */
export interface ServerRecord {
  /** Its tools as they were first seen, or last accepted. The committed manifest comes before these. */
  pinned?: ServerTool[];
  /** Its tools as they were last seen. */
  live?: ServerTool[];
  /** The size of its tool definitions, as a host would load them. */
  bytes?: number;
  /** What was wrong in its list. */
  faults?: string[];
  /** Why it last failed to start. */
  failure?: Lack | undefined;
}

/** A server that is started in another way is another server. */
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
    // There is none, or it is damaged; the server is asked again.
    return {};
  }
}

export function updateServerRecord(file: string, change: (record: ServerRecord) => ServerRecord): void {
  const before = readServerRecord(file);
  const after = JSON.stringify({ ...before, ...change(before) });
  if (after !== JSON.stringify(before)) writeAtomically(file, after);
}

/** All of a definition that its server decides. */
export function definitionHash({ description, inputSchema, outputSchema, effect, binding, notes }: ServerTool): string {
  return sha256(canonicalJson([description, inputSchema, outputSchema, effect, binding, notes]));
}
