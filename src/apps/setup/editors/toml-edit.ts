import { parse, patch, stringify } from "@decimalturn/toml-patch";
import { canonicalJson, isObject, type JsonObject } from "../../../base/formats/json.js";
import { appendParagraph, cutParagraph } from "./appended.js";
import { valueAt } from "./jsonc-edit.js";
import { UneditableFile } from "./uneditable-file.js";

export function readToml(text: string): JsonObject {
  try {
    return parse(text);
  } catch (error) {
    const line = error instanceof Error && "line" in error && typeof error.line === "number" ? error.line : undefined;
    throw new UneditableFile("it is not valid TOML", line);
  }
}

/** A copy of `data` with the table `[group.name]` set to `table`, or removed if `table` is undefined. */
function withTable(data: JsonObject, [group = "", name = ""]: string[], table: JsonObject | undefined): JsonObject {
  const { [group]: siblings, ...rest } = data;
  const tables = Object.entries({ ...(isObject(siblings) && siblings), [name]: table }).filter(
    ([, value]) => value !== undefined,
  );
  return tables.length > 0 ? { ...data, [group]: Object.fromEntries(tables) } : rest;
}

/**
 * Tries the `preferred` text edit, and then toml-patch. Returns the first result that parses to exactly the intended
 * data, so that an edit can never corrupt the file.
 */
function verifiedEdit(text: string, path: string[], table: JsonObject | undefined, preferred: () => string): string {
  const wanted = withTable(readToml(text), path, table);
  for (const edit of [preferred, () => patch(text, wanted)]) {
    try {
      const edited = edit();
      const data: JsonObject = parse(edited);
      const found = valueAt(data, path.slice(0, 2));
      if (canonicalJson(withTable(data, path, isObject(found) ? found : undefined)) === canonicalJson(wanted))
        return edited;
    } catch {
      // This edit does not work on the file's layout. Try the next edit.
    }
  }
  throw new UneditableFile("it is written in a way that cannot be changed safely");
}

/** Sets the table at `path`, such as `[mcp_servers.toolcrib]`. A new table is appended, so the rest is unchanged. */
export function setTomlTable(text: string, path: string[], table: JsonObject): string {
  const keys = stringify(table, { bracketSpacing: false }).trimEnd();
  return verifiedEdit(text, path, table, () => appendParagraph(text, `[${path.join(".")}]\n${keys}`));
}

export function removeTomlTable(text: string, path: string[]): string {
  // Matches the table or one of its sub-tables, up to its last key. Later comments belong to whatever follows.
  const table = new RegExp(
    String.raw`^\[${path.join("\\.")}(\.[^\]\n]*)?\].*(?:(?:\r?\n[ \t]*(?:#.*)?)*\r?\n[ \t]*[^\s[#].*)*`,
    "m",
  );
  const cut = (rest = text): string => {
    const found = table.exec(rest);
    return found ? cut(cutParagraph(rest, found.index, found.index + found[0].length)) : rest;
  };
  return verifiedEdit(text, path, undefined, cut);
}
