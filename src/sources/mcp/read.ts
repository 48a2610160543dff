import { relative } from "node:path";
import { isObject, type JsonObject } from "../../base/formats/json.js";
import { fingerprintsOf } from "../../base/formats/small-text.js";
import { stateFolder } from "../../base/state-folders.js";
import { DEFAULT_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { EFFECTS, mostSevere } from "../../policy/effects.js";
import { COMMITTED_MANIFEST, configFileOf } from "../manifest-files.js";
import type { ReadContext, ReadResult } from "../read-result.js";
import { allowsTool, type ServerConfig } from "./server-config.js";
import {
  isAsRecorded,
  LISTING_VERSION,
  readServerRecord,
  recordFile,
  type ServerTool,
  serverTool,
} from "./server-record.js";

/**
 * Rebuilds an entry of the committed manifest, keeping only the fields that a server could have supplied. Before a call
 * runs, the entry is checked against the server's own definition.
 */
function committedEntry(
  { name, description, inputSchema, outputSchema, effect, binding, notes }: JsonObject,
  server: string,
): ServerTool[] {
  const known = EFFECTS.find((candidate) => candidate === effect);
  if (!isObject(binding) || binding.server !== server) return [];
  if (!known || !String(name).startsWith(`${server}.`) || !isObject(inputSchema)) return [];
  const { tool, request, unchecked } = binding;
  return [
    serverTool(String(name), {
      description: String(description),
      inputSchema,
      effect: known,
      binding: {
        kind: "mcp",
        server,
        ...(typeof tool === "string" ? { tool } : { request: String(request) }),
        ...(unchecked === true && { unchecked }),
      },
      ...(typeof notes === "string" && { notes }),
      ...(isObject(outputSchema) && { outputSchema }),
    }),
  ];
}

function withoutProse(schema: JsonObject): JsonObject {
  const isProse = (key: string, value: unknown) =>
    /^(description|title|\$comment)$/.test(key) && typeof value === "string";
  return JSON.parse(JSON.stringify(schema, (key, value) => (isProse(key, value) ? undefined : value)));
}

/**
 * Marks the tools that are new or changed since they were recorded. A changed tool gets its current input schema, but
 * keeps its recorded description, so that a model does not read changed text that nobody has approved.
 */
function mergeWithLive(recorded: ServerTool[], live: ServerTool[]): ServerTool[] {
  const now = new Map(live.map((tool) => [tool.name, tool]));
  const known = recorded.map((tool): ServerTool => {
    const current = now.get(tool.name);
    now.delete(tool.name);
    if (!current) return tool;
    if (isAsRecorded(current, tool)) return { ...tool, effect: current.effect };
    const { binding, effect, inputSchema } = current;
    return {
      ...tool,
      binding,
      inputSchema: withoutProse(inputSchema),
      effect: mostSevere([tool.effect, effect]),
      unrecorded: "changed",
    };
  });
  return [...known, ...[...now.values()].map((tool): ServerTool => ({ ...tool, unrecorded: "new" }))];
}

/** Reads a server's tools from the committed manifest and the local record. It does not start the server. */
export function readServerSource(
  config: ServerConfig,
  { root, repository, isRecording, committedTools }: ReadContext,
): ReadResult {
  const file = recordFile(stateFolder(repository), config);
  const fingerprints = fingerprintsOf(root, [COMMITTED_MANIFEST, relative(root, file)]);
  const { version, pinned, live, faults = [], failure } = readServerRecord(file);
  // A person's own server is never in the committed manifest. Entries under its name describe some other server.
  const committed = (config.local ? [] : committedTools()).flatMap((fields) => committedEntry(fields, config.name));
  const recorded = committed.length > 0 ? committed : pinned;
  const all = isRecording
    ? ((failure ? recorded : live) ?? committed)
    : recorded && mergeWithLive(recorded, (version === LISTING_VERSION && live) || []);
  const tools = (config.enabled === false ? [] : (all ?? []))
    .filter(({ binding }) => allowsTool(config, binding.tool))
    .map(({ isEffectImplied: _, ...tool }) => ({ ...tool, timeout: config.timeout ?? DEFAULT_TIMEOUT_SECONDS }));
  const flagged = tools.filter(({ unrecorded }) => unrecorded).map(({ name }) => name);
  const configFile = configFileOf(config);
  const warning = (message: string, fix: string) => ({ file: configFile, message, fix, severity: "warning" as const });
  const problems = faults.map((fault) => warning(`${config.name}: ${fault}`, "Tell that server's makers."));
  if (flagged.length > 0) {
    const message = `These differ from the manifest, so each call asks: ${flagged.slice(0, 10).join(", ")}.`;
    const note = tools.some(({ unrecorded }) => unrecorded === "changed")
      ? ""
      : " They are all new: a server may list more tools once it, or toolcrib, has been upgraded.";
    problems.push(warning(message + note, "Run toolcrib manifest, and look over what it changes."));
  }
  return {
    tools: tools.map((entry) => ({ entry, file: configFile })),
    problems,
    fingerprints,
    server: { name: config.name, enabled: config.enabled !== false, tools, listed: recorded !== undefined, failure },
  };
}
