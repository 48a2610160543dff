import { stripComments } from "jsonc-parser";
import { canonicalJson, isObject, type JsonObject } from "../../../base/formats/json.js";
import type { Content } from "../../../hosts/host.js";
import type { Editor } from "./editor.js";
import { insertJson, type JsonPath, parseJsonc, removeJson, valueAt } from "./jsonc-edit.js";
import { readToml, removeTomlTable, setTomlTable } from "./toml-edit.js";
import { UneditableFile } from "./uneditable-file.js";

const isEmpty = (value: unknown) => typeof value === "object" && value !== null && Object.keys(value).length === 0;

/** Appends `{}` to a file that is empty or has only comments, so that there is an object to edit. */
const asObject = (text: string) => (stripComments(text).trim() === "" ? `${text.replace(/[^\n]$/, "$&\n")}{}\n` : text);

const jsonAt = (text: string, path: JsonPath) => valueAt(parseJsonc(asObject(text)), path);

/** Adds the keys of `wanted` that the object at `path` lacks. Existing values are the user's choice, and are kept. */
function mergeJson(text: string, path: JsonPath, wanted: JsonObject): string {
  return Object.entries(wanted).reduce((edited, [key, value]) => {
    const current = valueAt(parseJsonc(edited), [...path, key]);
    if (current === undefined) return insertJson(edited, path, key, value);
    if (!isObject(value)) return edited;
    if (!isObject(current)) throw new UneditableFile(`its "${key}" is not an object`);
    return mergeJson(edited, [...path, key], value);
  }, text);
}

/** Wraps a value in objects: `nested(["a", "b"], 1)` is `{ a: { b: 1 } }`. */
const nested = (path: string[], value: unknown) =>
  path.reduceRight<JsonObject>((inner, key, index) => ({ [key]: index === path.length - 1 ? value : inner }), {});

/**
 * The editor logic that JSON server entries and hooks share. `own.find` locates toolcrib's part of the value at `path`,
 * and `own.add` inserts that part. `seed` is the initial content of a new file.
 */
function jsonEditor(
  { path, seed = {} }: { path: string[]; seed?: JsonObject },
  own: { find(value: unknown): JsonPath | undefined; add(text: string): string },
): Editor {
  const prefixes = path.map((_key, index) => path.slice(0, index + 1));
  const ours = (text: string) => own.find(jsonAt(text, path));
  return {
    has: (text) => ours(text) !== undefined,
    containers: (text) => prefixes.filter((prefix) => jsonAt(text, prefix) !== undefined),
    add: (text) => own.add(text.trim() === "" ? mergeJson(asObject(text), [], seed) : asObject(text)),
    remove(text, wasThere) {
      let edited = text;
      for (let inner = ours(edited); inner; inner = ours(edited)) edited = removeJson(edited, [...path, ...inner]);
      for (const prefix of prefixes.toReversed()) {
        if (isEmpty(valueAt(parseJsonc(edited), prefix)) && !wasThere(prefix)) edited = removeJson(edited, prefix);
      }
      const onlySeed = [{}, seed].some((bare) => edited.replace(/\s/g, "") === JSON.stringify(bare));
      return onlySeed && !wasThere([]) ? "" : edited;
    },
  };
}

/**
 * Whether an entry's command is plain `toolcrib`. Any other command, such as `npx`, is the user's own setup, so that
 * entry is never changed or removed.
 */
const startsToolcrib = (entry: unknown): entry is JsonObject =>
  isObject(entry) && [entry.command].flat()[0] === "toolcrib";

function serverConcern(entry: unknown, wanted: JsonObject): string | undefined {
  if (!isObject(entry)) return "is not an entry";
  if (entry.enabled === false || entry.disabled === true) return "is switched off";
  const words = ({ command, args = [] }: JsonObject) => [command, args].flat().join(" ");
  return words(entry) === words(wanted) ? undefined : `does not run "${words(wanted)}"`;
}

const keyPaths = (path: string[], entry: unknown): JsonPath[] =>
  Object.keys(isObject(entry) ? entry : {}).map((key) => [...path, key]);

/** The keys that `init` added to a server entry that the user had written by hand. */
const addedKeys = (path: string[], wanted: JsonObject, wasThere: (path: JsonPath) => boolean) =>
  Object.keys(wanted).filter((key) => !wasThere([...path, key]));

export function jsonServer(content: Extract<Content, { kind: "server" }>): Editor {
  const { path, entry } = content;
  const entryIn = (text: string) => jsonAt(text, path);
  const editor = jsonEditor(content, {
    find: (found) => (startsToolcrib(found) ? [] : undefined),
    add: (text) =>
      entryIn(text) === undefined || startsToolcrib(entryIn(text)) ? mergeJson(text, [], nested(path, entry)) : text,
  });
  return {
    ...editor,
    has: (text) => entryIn(text) !== undefined,
    concern: (text) => serverConcern(entryIn(text), entry),
    containers: (text) => [...(editor.containers?.(text) ?? []), ...keyPaths(path, entryIn(text))],
    remove(text, wasThere) {
      if (!wasThere(path)) return editor.remove(text, wasThere);
      return startsToolcrib(entryIn(text))
        ? addedKeys(path, entry, wasThere).reduce((edited, key) => removeJson(edited, [...path, key]), text)
        : text;
    },
  };
}

export function jsonHook(content: Extract<Content, { kind: "hook" }>): Editor {
  const { path, item } = content;
  const command = /"((?:[^"\\]|\\.)*toolcrib hook \w+(?: \w+)?)"/.exec(JSON.stringify(item))?.[0] ?? "";
  const listIn = (text: string) => JSON.stringify(jsonAt(text, path) ?? []);
  // Any command that runs `toolcrib hook` counts as wired, but only the command that `init` writes is ever removed.
  const has = (text: string) => /\btoolcrib hook \w/.test(listIn(text));
  const isOurs = (value: unknown) => JSON.stringify(value).includes(command);
  const editor = jsonEditor(content, {
    find(list) {
      const index = Array.isArray(list) ? list.findIndex(isOurs) : -1;
      const group: unknown = Array.isArray(list) ? list[index]?.hooks : undefined;
      // If the user has added a hook of their own to toolcrib's group, select only toolcrib's hook, not the group.
      if (Array.isArray(group) && group.length > 1) return [index, "hooks", group.findIndex(isOurs)];
      return index === -1 ? undefined : [index];
    },
    add(text) {
      const merged = mergeJson(text, [], nested(path, [item]));
      if (!Array.isArray(valueAt(parseJsonc(merged), path)))
        throw new UneditableFile(`its "${path.at(-1)}" is not a list`);
      const isTaken = content.isExclusive && listIn(merged) !== "[]";
      return has(merged) || isTaken ? merged : insertJson(merged, path, undefined, item);
    },
  });
  function concern(text: string): string | undefined {
    const call = /toolcrib hook \w+( \w+)?/.exec(command)?.[0] ?? "";
    if (parseJsonc(text).disableAllHooks === true) return "is switched off by disableAllHooks";
    return listIn(text).includes(call) ? undefined : `does not run "${call}"`;
  }
  return { ...editor, has, concern };
}

export function tomlServer({ path, entry }: Extract<Content, { kind: "server" }>): Editor {
  const entryIn = (text: string) => valueAt(readToml(text), path);
  return {
    has: (text) => entryIn(text) !== undefined,
    add(text) {
      const current = entryIn(text);
      if (!isObject(valueAt(readToml(text), path.slice(0, 1)) ?? {}))
        throw new UneditableFile(`its ${path[0]} is not a table`);
      if (current === undefined) return setTomlTable(text, path, entry);
      if (!startsToolcrib(current)) return text;
      const variables = [...new Set([current.env_vars ?? [], entry.env_vars].flat())];
      // `current` is spread first to keep the user's order of keys, and last to keep the user's values.
      const merged = { ...current, ...entry, ...current, env_vars: variables };
      return canonicalJson(merged) === canonicalJson(current) ? text : setTomlTable(text, path, merged);
    },
    concern: (text) => serverConcern(entryIn(text), entry),
    containers: (text) => (entryIn(text) === undefined ? [] : [path, ...keyPaths(path, entryIn(text))]),
    remove(text, wasThere) {
      const current = entryIn(text);
      if (!startsToolcrib(current)) return text;
      if (!wasThere(path)) return removeTomlTable(text, path);
      const added = addedKeys(path, entry, wasThere);
      const kept = Object.entries(current).filter(([key]) => !added.includes(key));
      return setTomlTable(text, path, Object.fromEntries(kept));
    },
  };
}
