import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { isObject, type JsonObject } from "../formats/json.js";
import type { TomlFile } from "../formats/toml.js";
import { fileFingerprint, type Problem, readTypedFile } from "../formats/typed-file.js";
import { didYouMean, plainName } from "../nearest.js";
import { readRule } from "./rules.js";
import { SETTINGS, type Settings } from "./schema.js";
import type { SettingsTable } from "./setting.js";

/** Later files override earlier ones. */
export const SETTINGS_FILES = ["ai-workspace.toml", "ai-workspace.local.toml"];

/** A person's settings for every repository, which those files override. */
const USER_FILE = "settings.toml";

/** In these tables a slip could loosen a guard, so whatever is not understood is an error, and only reads go on. */
const severityIn = (table = "") => (["policy", "sandbox"].includes(table) ? "error" : "warning");

export function userSettingsFolder(): string {
  const { XDG_CONFIG_HOME = "" } = process.env;
  return join(isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : join(homedir(), ".config"), "toolcrib");
}

export interface LoadedSettings {
  settings: Settings;
  /** Whatever is named here kept its default. */
  problems: Problem[];
}

type Tables = Record<string, SettingsTable>;

const findKey = (name: string, known: object) => Object.keys(known).find((key) => plainName(key) === plainName(name));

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
      // The file is shared with other programs, so an unknown name is reported only where it is plainly ours.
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
      // Each rule has a header of its own, so the one at fault is found by counting.
      const badRule = key === "rules" && Array.isArray(raw) ? raw.findIndex((rule) => !readRule(rule)) : 0;
      const fix = "Change it, or remove it for the default.";
      if (value !== undefined) target[key] = spec.merge ? spec.merge(target[key], value, trusted) : value;
      else report([written, writtenKey], "error", `${key} must be ${spec.expected}.`, fix, badRule);
    }
  }
}

/** `more` has the tables that families of tools add. Without it, those are neither read nor checked. */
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
    const text = readTypedFile(source.root, source.file, problems);
    const toml = text ? (await import("../formats/toml.js")).parseToml(source.file, text, problems) : undefined;
    if (toml) applyFile(tables, values, toml, source.trusted, problems);
  }
  // Every key of SETTINGS was given its default above, and only its own `read` has replaced one.
  return { settings: values as Settings, problems };
}

/** Gives the current settings, and reads the files again only when one has changed. */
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
