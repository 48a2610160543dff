import { isAbsolute, normalize } from "node:path";
import { isObject, type JsonObject, textOfValue } from "../base/formats/json.js";
import { type Problem, readTypedFile } from "../base/formats/typed-file.js";
import { didYouMean, plainName } from "../base/nearest.js";
import type { ToolEntry } from "../catalog/entry.js";
import { listOf } from "../catalog/schema/json-schema.js";
import type { ServerConfig } from "./mcp/server-config.js";

export const MANIFEST_FOLDER = ".toolcrib/manifests";
export const CONFIG_FILE = `${MANIFEST_FOLDER}/manifest.config.json`;

export const SOURCE_PATHS = { builtin: "", scripts: ".toolcrib/tools", cli: "agent-tools.yaml", project: "" };
export const CORE_RULES = [
  "includeNames",
  "includePrefixes",
  "includeCategories",
  "excludeNames",
  "excludePrefixes",
  "excludeCategories",
] as const;

export interface SourceConfig {
  kind: keyof typeof SOURCE_PATHS;
  /** From the root. Empty for a kind that has none. */
  path: string;
}

export type CoreRules = Partial<Record<(typeof CORE_RULES)[number], string[]>>;

export interface ManifestConfig {
  sources: SourceConfig[];
  servers: ServerConfig[];
  core: CoreRules;
  problems: Problem[];
}

const KINDS = ["builtin", "scripts", "cli", "project"] as const;
export const DEFAULT_SOURCES = KINDS.map((kind) => ({ kind, path: SOURCE_PATHS[kind] }));

type Path = (string | number)[];
type Report = (path: Path, message: string, fix: string) => void;

/** The object's values under their proper keys, in whatever letter case they were typed. */
function fieldsOf<Key extends string>(
  object: JsonObject,
  keys: readonly Key[],
  at: Path,
  report: Report,
): Partial<Record<Key, unknown>> {
  const fields: Partial<Record<Key, unknown>> = {};
  for (const [written, value] of Object.entries(object)) {
    const key = keys.find((known) => plainName(known) === plainName(written));
    if (key) fields[key] = value ?? undefined;
    else if (!/^(\$|\/\/|_)/.test(written))
      report(
        [...at, written],
        `"${written}" is not a known key.`,
        didYouMean(written, keys).trim() || `The keys: ${keys.join(", ")}.`,
      );
  }
  return fields;
}

const kindOf = (source: unknown) =>
  isObject(source) ? Object.entries(source).find(([key]) => plainName(key) === "kind")?.[1] : source;

const isServer = (source: unknown): source is JsonObject =>
  isObject(source) && plainName(textOfValue(kindOf(source))) === "mcp";

function readSource(source: unknown, at: Path, report: Report): SourceConfig[] {
  if (isServer(source)) return [];
  const written = kindOf(source);
  const kind = KINDS.find((known) => known === plainName(textOfValue(written)));
  if (!kind) {
    report(
      at,
      `A source's kind is ${JSON.stringify(written) ?? "missing"}, so it is left out.`,
      didYouMean(textOfValue(written), [...KINDS, "mcp"]).trim() || `The kinds: ${KINDS.join(", ")}, mcp.`,
    );
    return [];
  }
  const { path = SOURCE_PATHS[kind] } = fieldsOf(
    isObject(source) ? source : {},
    SOURCE_PATHS[kind] ? ["kind", "path"] : ["kind"],
    at,
    report,
  );
  const clean =
    typeof path === "string"
      ? normalize(path.trim().replaceAll("\\", "/")).replaceAll("\\", "/").replace(/\/$/, "")
      : undefined;
  if (clean !== undefined && !isAbsolute(clean) && !/^\.\.(\/|$)/.test(clean))
    return [{ kind, path: SOURCE_PATHS[kind] && clean }];
  report(
    [...at, "path"],
    "A source's path must be inside the repository, so this one is left out.",
    "Write it from the repository's root.",
  );
  return [];
}

function readCore(core: unknown, report: Report): CoreRules {
  if (!isObject(core)) report(["core"], "core must be an object.", `Its keys: ${CORE_RULES.join(", ")}.`);
  const fields = fieldsOf(isObject(core) ? core : {}, CORE_RULES, ["core"], report);
  const rules: CoreRules = {};
  for (const rule of CORE_RULES) {
    const values = [fields[rule] ?? []].flat();
    if (values.every((value) => typeof value === "string")) rules[rule] = values.map((value) => value.trim());
    else report(["core", rule], `${rule} must be a list of texts.`, 'Write it like ["a", "b"].');
  }
  return rules;
}

/** Reads `manifest.config.json`. Whatever is absent or unreadable has its default, so the built-in tools keep working. */
export async function readConfig(root: string): Promise<ManifestConfig> {
  const problems: Problem[] = [];
  const text = readTypedFile(root, CONFIG_FILE, problems);
  const file =
    text === undefined ? undefined : (await import("../base/formats/jsonc.js")).readJsonc(CONFIG_FILE, text, problems);
  if (!file) return { sources: DEFAULT_SOURCES, servers: [], core: {}, problems };

  const report: Report = (path, message, fix) =>
    problems.push({ file: CONFIG_FILE, line: file.lineOf(path), message, fix, severity: "error" });
  const { version = 1, sources, core = {} } = fieldsOf(file.data, ["version", "sources", "core"], [], report);
  if (Number(textOfValue(version)) !== 1)
    report(
      ["version"],
      `This toolcrib reads version 1, not ${JSON.stringify(version)}.`,
      "Upgrade toolcrib, or change the number.",
    );
  if (sources !== undefined && !Array.isArray(sources))
    report(["sources"], "sources must be a list.", 'Write it like [{"kind": "builtin"}].');
  const listed = Array.isArray(sources)
    ? sources.flatMap((source, index) => readSource(source, ["sources", index], report))
    : DEFAULT_SOURCES;
  const servers = new Map(
    listOf(sources).flatMap((source, index) => (isServer(source) ? [[index, source] as const] : [])),
  );
  return {
    sources: [...new Map(listed.map((source) => [`${source.kind} ${source.path}`, source])).values()],
    servers: servers.size > 0 ? (await import("./mcp/server-config.js")).readServers(servers, root, report) : [],
    core: readCore(core, report),
    problems,
  };
}

/** Strongest first: an excluded name, an included name, an excluded prefix or category, an included one. */
export function isCore({ name, category }: ToolEntry, rules: CoreRules, byDefault: boolean): boolean {
  const covers = (prefixes: string[] = [], categories: string[] = []) =>
    prefixes.some((prefix) => name.startsWith(prefix.replace(/\*$/, ""))) || categories.includes(category);
  if (rules.excludeNames?.includes(name)) return false;
  if (rules.includeNames?.includes(name)) return true;
  if (covers(rules.excludePrefixes, rules.excludeCategories)) return false;
  return byDefault || covers(rules.includePrefixes, rules.includeCategories);
}
