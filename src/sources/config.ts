import { isAbsolute, normalize } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isObject, type JsonObject, textOfValue } from "../base/formats/json.js";
import { type Problem, readSmallText } from "../base/formats/small-text.js";
import { normalizeName, suggest } from "../base/nearest.js";
import { BadDeclaration } from "../catalog/bad-declaration.js";
import type { ToolEntry } from "../catalog/entry.js";
import { configFileOf } from "./manifest-files.js";
import type { Source, SourceConfig } from "./source.js";
import { SOURCES } from "./sources.js";

export const CORE_RULES = [
  "includeNames",
  "includePrefixes",
  "includeCategories",
  "excludeNames",
  "excludePrefixes",
  "excludeCategories",
] as const;

export type CoreRules = Partial<Record<(typeof CORE_RULES)[number], string[]>>;

export interface ManifestConfig {
  /** `local` marks a source from `manifest.config.local.json`. */
  sources: { source: Source; config: SourceConfig & { local?: true } }[];
  /** The core rules of each config file. */
  core: { file: string; rules: CoreRules }[];
  problems: Problem[];
}

export const DEFAULT_SOURCES = SOURCES.flatMap((source) =>
  source.byDefault ? { source, config: source.byDefault } : [],
);

/** The configs of all configured sources of one kind. */
export const configsOf = <Config extends SourceConfig>(
  wanted: Source<Config>,
  { sources }: Pick<ManifestConfig, "sources">,
) =>
  // The cast is safe because each config was produced by the source that it is paired with.
  sources.filter(({ source }) => source === wanted).map(({ config }) => config as Config);

type Path = (string | number)[];
type Report = (path: Path, message: string, fix: string) => void;

/**
 * Returns the object's values by their names in `keys`, ignoring case and separators. Reports unknown keys, except
 * those that start with `$`, `//` or `_`.
 */
function fieldsOf<Key extends string>(
  object: JsonObject,
  keys: readonly Key[],
  at: Path,
  report: Report,
): Partial<Record<Key, unknown>> {
  const fields: Partial<Record<Key, unknown>> = {};
  for (const [written, value] of Object.entries(object)) {
    const key = keys.find((known) => normalizeName(known) === normalizeName(written));
    if (key) fields[key] = value ?? undefined;
    else if (!/^(\$|\/\/|_)/.test(written))
      report([...at, written], `"${written}" is not a known key.`, suggest(written, "keys", keys));
  }
  return fields;
}

const kindOf = (source: unknown) =>
  isObject(source) ? Object.entries(source).find(([key]) => normalizeName(key) === "kind")?.[1] : source;

/** Reads an item of `sources` whose only keys are `kind` and, optionally, `path`. */
function plainConfig({ byDefault }: Source, item: JsonObject, at: Path, report: Report): SourceConfig | undefined {
  const { path = byDefault?.path } = fieldsOf(item, byDefault?.path ? ["kind", "path"] : ["kind"], at, report);
  if (path === undefined) return {};
  const clean =
    typeof path === "string"
      ? normalize(path.trim().replaceAll("\\", "/")).replaceAll("\\", "/").replace(/\/$/, "")
      : undefined;
  if (clean !== undefined && !isAbsolute(clean) && !/^\.\.(\/|$)/.test(clean)) return { path: clean };
  const message = "A source's path must be inside the repository, so this one is left out.";
  return void report([...at, "path"], message, "Write it from the repository's root.");
}

/**
 * Reads the `sources` list. A faulty item is reported and skipped. A repeated item counts once. `shared` is given for
 * the local file, whose sources follow the shared ones.
 */
async function readSources(
  items: unknown[],
  root: string,
  report: Report,
  shared: ManifestConfig | undefined,
): Promise<ManifestConfig["sources"]> {
  const sources = [...(shared?.sources ?? [])];
  for (const [index, item] of items.entries()) {
    const at = ["sources", index];
    const written = kindOf(item);
    const source = SOURCES.find(({ kind }) => kind === normalizeName(textOfValue(written)));
    if (!source) {
      const kinds = SOURCES.map(({ kind }) => kind);
      const fix = suggest(textOfValue(written), "kinds", kinds);
      // After a misplaced bracket, the item may be a server's argument, such as a password. Do not quote it.
      const shown = shared && !isObject(item) ? "unknown" : (JSON.stringify(written) ?? "missing");
      report(at, `A source's kind is ${shown}, so it is left out.`, fix);
      continue;
    }
    const fields = isObject(item) ? item : {};
    const earlier = configsOf(source, { sources });
    const config = source.configure
      ? await source.configure(fields, earlier, root).catch((error: unknown) => {
          if (!(error instanceof BadDeclaration)) throw error;
          report([...at, ...error.path], `${error.message} That source is left out.`, error.fix);
        })
      : plainConfig(source, fields, at, report);
    if (!config) continue;
    const isRepeated = earlier.some((other) =>
      isDeepStrictEqual({ ...other, local: true }, { ...config, local: true }),
    );
    if (!isRepeated) sources.push({ source, config: shared ? { ...config, local: true } : config });
  }
  return sources;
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

/**
 * Reads `manifest.config.json`, or, given `shared`, adds `manifest.config.local.json` to that. Anything missing or
 * unreadable gets its default, so built-in tools keep working.
 */
async function readConfigFile(root: string, shared?: ManifestConfig): Promise<ManifestConfig> {
  const name = configFileOf({ local: shared !== undefined });
  const before = shared ?? { sources: DEFAULT_SOURCES, core: [], problems: [] };
  const problems = [...before.problems];
  const text = readSmallText(root, name, problems);
  const file =
    text === undefined ? undefined : (await import("../base/formats/jsonc.js")).readJsonc(name, text, problems);
  if (!file) return { ...before, problems };

  const report: Report = (path, message, fix) =>
    problems.push({ file: name, line: file.lineOf(path), message, fix, severity: "error" });
  const { version = 1, sources, core = {} } = fieldsOf(file.data, ["version", "sources", "core"], [], report);
  if (Number(textOfValue(version)) !== 1)
    report(
      ["version"],
      `This toolcrib reads version 1, not ${JSON.stringify(version)}.`,
      "Upgrade toolcrib, or change the number.",
    );
  if (sources !== undefined && !Array.isArray(sources))
    report(["sources"], "sources must be a list.", 'Write it like [{"kind": "builtin"}].');
  return {
    sources: Array.isArray(sources) ? await readSources(sources, root, report, shared) : before.sources,
    core: [...before.core, { file: name, rules: readCore(core, report) }],
    problems,
  };
}

/** The config that the whole team has. Use this for anything that is written to a committed file. */
export const readSharedConfig = (root: string): Promise<ManifestConfig> => readConfigFile(root);

/** The team's config in the checkout at `root`, with this person's own. Only the main checkout has the local file. */
export async function readConfig(root: string, main = root): Promise<ManifestConfig> {
  return readConfigFile(main, await readSharedConfig(root));
}

/**
 * Whether steering shows a tool. The first match decides: excluded name, included name, excluded prefix or category,
 * included prefix or category. With no match, `byDefault` decides.
 */
export function isCore({ name, category }: ToolEntry, rules: CoreRules, byDefault: boolean): boolean {
  const covers = (prefixes: string[] = [], categories: string[] = []) =>
    prefixes.some((prefix) => name.startsWith(prefix.replace(/\*$/, ""))) || categories.includes(category);
  if (rules.excludeNames?.includes(name)) return false;
  if (rules.includeNames?.includes(name)) return true;
  if (covers(rules.excludePrefixes, rules.excludeCategories)) return false;
  return byDefault || covers(rules.includePrefixes, rules.includeCategories);
}
