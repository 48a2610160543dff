import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { isObject, type JsonObject } from "../formats/json.js";
import { fileFingerprint, type Problem, readSmallText } from "../formats/small-text.js";
import type { TomlFile } from "../formats/toml.js";
import { didYouMean, normalizeName } from "../nearest.js";
import { readRule } from "./rules.js";
import { SETTINGS, type Settings } from "./schema.js";
import type { SettingsTable } from "./setting.js";

/** A repository's settings files. Later files override earlier ones. */
export const SETTINGS_FILES = ["ai-workspace.toml", "ai-workspace.local.toml"];

/** The user's own settings for all repositories. A repository's settings files override them. */
const USER_FILE = "settings.toml";

/**
 * A typo under [policy] or [sandbox] could loosen a guard, so it is an error there. Errors block all calls but reads.
 */
const severityIn = (table = "") => (["policy", "sandbox"].includes(table) ? "error" : "warning");

export function userSettingsFolder(): string {
  const { XDG_CONFIG_HOME = "" } = process.env;
  return join(isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : join(homedir(), ".config"), "toolcrib");
}

export interface LoadedSettings {
  settings: Settings;
  /** The mistakes found in the files. An invalid value is ignored. */
  problems: Problem[];
}

type Tables = Record<string, SettingsTable>;

const findKey = (name: string, known: object) =>
  Object.keys(known).find((key) => normalizeName(key) === normalizeName(name));

function applyFile(
  tables: Tables,
  values: Record<string, JsonObject>,
  toml: TomlFile,
  trusted: boolean,
  problems: Problem[],
): void {
  const report = (path: string[], severity: Problem["severity"], message: string, fix: string, skip = 0) =>
    problems.push({ file: toml.file, line: toml.lineOf(path, skip), message, fix, severity });

  for (const [written, table] of Object.entries(toml.data)) {
    const name = findKey(written, tables);
    const specs = name && tables[name];
    const target = name && values[name];
    if (!specs || !target) {
      // Other programs share this file, so report an unknown name only if it was clearly meant for toolcrib.
      const keys = isObject(table) ? Object.keys(table) : [written];
      // `homes` are the known tables that have one of these keys, and `home` is the one that was probably meant.
      const homes = Object.keys(tables).filter((known) => keys.some((key) => findKey(key, tables[known] ?? {})));
      const home =
        homes.find((known) => didYouMean(written, [known])) ??
        homes.find((known) => keys.some((key) => key.includes("_") && findKey(key, tables[known] ?? {})));
      const looksLikeRules = /"(decision|execute|publish|destructive)":"(ask|deny)"|^\["toolcrib"/i.test(
        JSON.stringify([written, table], (_key, value) => (typeof value === "bigint" ? 0 : value)),
      );
      const notRead = `[${written}] is not read by toolcrib.`;
      if (looksLikeRules && !home && typeof table === "object")
        report([written], "error", notRead, "Its policy goes under [policy], and rules under [[policy.rules]].");
      else if (homes[0] && !isObject(table) && (home || !Array.isArray(table) || written === "rules"))
        report([written], "error", `${written} is outside its table.`, `Put it under [${homes[0]}].`);
      else if (home) report([written], severityIn(home), notRead, `Did you mean [${home}]?`);
      continue;
    }
    if (!isObject(table)) {
      report([written], "error", `${written} must be a table.`, `Write it as [${name}], with its keys below.`);
      continue;
    }
    for (const [writtenKey, raw] of Object.entries(table)) {
      const key = findKey(writtenKey, specs);
      const spec = key && specs[key];
      if (!key || !spec) {
        const hint = didYouMean(writtenKey, Object.keys(specs)).trim();
        const severity = severityIn(name);
        const fix = hint || `Its keys: ${Object.keys(specs).join(", ")}.`;
        if (hint || severity === "error")
          report([written, writtenKey], severity, `[${name}] has no key "${writtenKey}".`, fix);
        continue;
      }
      const value = spec.read(raw);
      // Each rule has its own [[policy.rules]] header, so the index of the invalid rule leads to its line.
      const badRule = key === "rules" && Array.isArray(raw) ? raw.findIndex((rule) => !readRule(rule)) : 0;
      const fix = "Change it, or remove it for the default.";
      if (value !== undefined) target[key] = spec.merge ? spec.merge(target[key], value, trusted) : value;
      else report([written, writtenKey], "error", `${key} must be ${spec.expected}.`, fix, badRule);
    }
  }
}

/**
 * Reads and merges the settings files. `more` defines extra tables, such as those of connectors. Tables that are not
 * defined are neither read nor checked.
 */
export async function readSettings(mainCheckout: string, trusted = false, more: Tables = {}): Promise<LoadedSettings> {
  const tables: Tables = { ...SETTINGS, ...more };
  const problems: Problem[] = [];
  const values = Object.fromEntries(
    Object.entries(tables).map(([name, specs]) => [
      name,
      Object.fromEntries(Object.entries(specs).map(([key, spec]) => [key, spec.default])),
    ]),
  );
  const files = [
    { root: "", file: join(userSettingsFolder(), USER_FILE), trusted: true },
    ...SETTINGS_FILES.map((file) => ({ root: mainCheckout, file, trusted })),
  ];
  for (const source of files) {
    const text = readSmallText(source.root, source.file, problems);
    const toml = text ? (await import("../formats/toml.js")).parseToml(source.file, text, problems) : undefined;
    if (toml) applyFile(tables, values, toml, source.trusted, problems);
  }
  // The cast is safe: every key of SETTINGS got its default above, and was replaced only by a value from its own
  // `read`.
  return { settings: values as Settings, problems };
}

/** Returns a function that gives the current settings. It reads the files again only if they or their trust changed. */
export function watchSettings(
  mainCheckout: string,
  isTrusted: () => boolean,
  more: Tables,
): () => Promise<LoadedSettings> {
  const userFile = join(userSettingsFolder(), USER_FILE);
  const files = SETTINGS_FILES.map((file) => join(mainCheckout, file));
  let last: { fingerprint: string; loaded: Promise<LoadedSettings> } | undefined;
  return () => {
    const fingerprints = files.map(fileFingerprint);
    const trusted = fingerprints.some((fingerprint) => fingerprint !== "absent") && isTrusted();
    const fingerprint = [fileFingerprint(userFile), ...fingerprints, trusted].join();
    if (last?.fingerprint !== fingerprint) last = { fingerprint, loaded: readSettings(mainCheckout, trusted, more) };
    return last.loaded;
  };
}
