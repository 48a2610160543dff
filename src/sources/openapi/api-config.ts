import type { JsonObject } from "../../base/formats/json.js";
import { normalizeName, suggest } from "../../base/nearest.js";
import { wildcardPattern } from "../../base/text.js";
import { BadDeclaration } from "../../catalog/bad-declaration.js";
import { EFFECTS, type Effect, mostSevere } from "../../policy/effects.js";
import { listOfTexts, mapOf, secondsOf, sourceName, textOf } from "../config-values.js";
import type { SourceConfig } from "../source.js";

/** The keys of an `openapi` source, with descriptions. Both the parser and the published JSON Schema use this. */
export const API_KEYS = {
  name: "Its tools are NAME.OPERATION.",
  spec: "The path or the address of its OpenAPI document.",
  url: "The API's address. By default, the server that the document names.",
  headers: "Sent with each request to it.",
  include: 'Only these operations. * matches any text, as in "issue*".',
  exclude: "Never these operations.",
  effects: 'The effects of operations whose method gives the wrong one, as in {"search*": "read"}.',
  timeout: "For a call, in seconds. By default, 120.",
};

/** An API's config. Placeholders such as `${TOKEN}` in its strings are not filled in yet. */
export interface ApiConfig extends SourceConfig {
  name: string;
  spec: string;
  url?: string;
  headers?: Record<string, string>;
  include?: string[];
  exclude?: string[];
  effects?: Record<string, Effect>;
  timeout?: number;
  /** Set if the API is in `manifest.config.local.json`. It is not a key of the entry. */
  local?: true;
}

function effectsOf(key: string, value: unknown): Record<string, Effect> {
  const entries = Object.entries(mapOf(key, value)).map(([pattern, written]) => {
    const effect = EFFECTS.find((known) => known === normalizeName(written));
    if (effect) return [pattern, effect] as const;
    throw new BadDeclaration([key, pattern], `"${written}" is not an effect.`, suggest(written, "effects", EFFECTS));
  });
  return Object.fromEntries(entries);
}

const trimmed = (key: string, value: unknown) => textOf(key, value).trim();

const READERS: Record<keyof typeof API_KEYS, (key: string, value: unknown) => unknown> = {
  name: (key, value) => sourceName(textOf(key, value)),
  spec: trimmed,
  url: trimmed,
  headers: mapOf,
  include: listOfTexts,
  exclude: listOfTexts,
  effects: effectsOf,
  timeout: secondsOf,
};

/** Parses an `openapi` item of `manifest.config.json`. `earlier` has the APIs listed before it. */
export function readApiItem(item: JsonObject, earlier: ApiConfig[]): ApiConfig {
  const fields: JsonObject = {};
  for (const [written, value] of Object.entries(item)) {
    const [key, read] = Object.entries(READERS).find(([known]) => known === normalizeName(written)) ?? [];
    if (key && read && value !== null && value !== "") fields[key] = read(key, value);
    if (key || /^(kind$|\$|\/\/|_)/i.test(written)) continue;
    const fix = suggest(written, "keys", Object.keys(API_KEYS));
    throw new BadDeclaration([written], `"${written}" is not a known key.`, fix);
  }
  const { name, spec } = fields;
  if (typeof name !== "string" || !name)
    throw new BadDeclaration(["name"], "An API has no name with Latin letters or digits in it.", 'Add "name": "shop".');
  if (typeof spec !== "string")
    throw new BadDeclaration([], `The API ${name} has no spec.`, "Give the path or the address of its document.");
  if (earlier.some((other) => other.name === name))
    throw new BadDeclaration(["name"], `Two APIs are named ${name}.`, "Rename one.");
  return { ...fields, name, spec };
}

/** The names by which the config may refer to an operation: its id in the document, and its tool's name. */
export const matchesAny = (pattern: string, names: string[]): boolean =>
  names.some((name) => wildcardPattern(pattern.trim()).test(name));

export function isIncluded({ include = [], exclude = [] }: ApiConfig, names: string[]): boolean {
  const matches = (pattern: string) => matchesAny(pattern, names);
  return (include.length === 0 || include.some(matches)) && !exclude.some(matches);
}

const EFFECT_BY_METHOD: Record<string, Effect> = { GET: "read", HEAD: "read", DELETE: "destructive" };

/** In `effects`, an operation's own name wins over patterns, and of several patterns the most severe one wins. */
export function effectOf({ effects = {} }: ApiConfig, method: string, names: string[]): Effect {
  const matching = Object.entries(effects).filter(([pattern]) => matchesAny(pattern, names));
  const exact = matching.filter(([pattern]) => !pattern.includes("*"));
  const chosen = (exact.length > 0 ? exact : matching).map(([, effect]) => effect);
  return chosen.length > 0 ? mostSevere(chosen) : (EFFECT_BY_METHOD[method] ?? "publish");
}
