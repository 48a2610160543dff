import { createScanner, type Node, type ParseError, parse, parseTree, printParseErrorCode } from "jsonc-parser";
import { isObject, type JsonObject } from "../../../base/formats/json.js";
import { MAX_JSON_DEPTH, tooDeepAt } from "../../../base/formats/jsonc.js";
import { countNewlines } from "../../../base/text.js";
import { UneditableFile } from "./uneditable-file.js";

// jsonc-parser's `modify` reformats neighbouring values and can move their comments. `insertJson` and `removeJson` only
// add or remove text, and removing an insertion restores the exact original text.

export type JsonPath = (string | number)[];

const OPTIONS = { allowTrailingComma: true };

/** The value at `path` in nested objects, or undefined if a step is missing or is not an object. */
export function valueAt(data: unknown, path: JsonPath): unknown {
  return path.reduce((value, key) => (isObject(value) ? value[key] : undefined), data);
}

/** Parses JSON with comments and trailing commas. Throws `UneditableFile` unless the text is one valid object. */
export function parseJsonc(text: string): JsonObject {
  const deepAt = tooDeepAt(text);
  if (deepAt !== undefined)
    throw new UneditableFile(`it is nested over ${MAX_JSON_DEPTH} levels deep`, countNewlines(text, deepAt) + 1);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, OPTIONS);
  const [error] = errors;
  if (error)
    throw new UneditableFile(
      `it is not valid JSON (${printParseErrorCode(error.error)})`,
      countNewlines(text, error.offset) + 1,
    );
  if (!isObject(value)) throw new UneditableFile("it is not a JSON object");
  return value;
}

/** The array item or the property (key and value) at `key`. If a key is repeated the last wins, as it does in hosts. */
function memberOf(parent: Node | undefined, key: string | number): Node | undefined {
  if (typeof key === "number") return parent?.children?.[key];
  return parent?.children?.findLast((property) => property.children?.[0]?.value === key);
}

const valueNode = (member: Node | undefined) => (member?.type === "property" ? member.children?.[1] : member);

function nodeAt(text: string, path: JsonPath): Node {
  const node = path.reduce((parent, key) => valueNode(memberOf(parent, key)), parseTree(text, [], OPTIONS));
  if (!node) throw new Error(`There is nothing at ${path.join(".")}.`);
  return node;
}

const endOf = (node: Node) => node.offset + node.length;
const splice = (text: string, from: number, to: number, insert = "") => text.slice(0, from) + insert + text.slice(to);
const indentAt = (text: string, offset: number) =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";

/** The offset of the comma that follows `node`, past any comments. */
function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/**
 * Appends a property to the object at `path`, in the file's own style. Without `key`, appends an item to the array at
 * `path`.
 */
export function insertJson(text: string, path: JsonPath, key: string | undefined, value: unknown): string {
  const parent = nodeAt(text, path);
  const last = parent.children?.at(-1);
  const close = endOf(parent) - 1;
  const label = key === undefined ? "" : `${JSON.stringify(key)}: `;
  const trailingComma = last && commaAfter(text, last) !== undefined ? "," : "";
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const unit = /^([ \t]+)"/m.exec(text)?.[1] ?? "  ";
  const outer = indentAt(text, parent.offset);
  const indent =
    last && text.lastIndexOf("\n", last.offset) > parent.offset ? indentAt(text, last.offset) : outer + unit;
  // Keep arrays of simple words, such as ["serve"], on one line, as formatters do.
  const pretty = JSON.stringify(value, null, unit).replace(
    /\[\n\s*("[\w-]+"(,\n\s*"[\w-]+")*)\n\s*\]/g,
    (_all, words: string) => `[${words.replace(/\n\s*/g, " ")}]`,
  );
  const block = eol + indent + label + pretty.replaceAll("\n", eol + indent) + trailingComma;

  const lastBreak = /\r?\n[ \t]*$/.exec(text.slice(parent.offset, close));
  let edited: string;
  if (lastBreak) edited = splice(text, parent.offset + lastBreak.index, parent.offset + lastBreak.index, block);
  else if (parent.length === 2) edited = splice(text, close, close, block + eol + outer);
  else {
    const at = text.slice(0, close).trimEnd().length;
    edited = splice(text, at, at, ` ${label}${JSON.stringify(value)}${trailingComma}`);
  }
  return last && !trailingComma ? splice(edited, endOf(last), endOf(last), ",") : edited;
}

/** Removes the property or item at `path`, and its comma. Comments around it are kept. */
export function removeJson(text: string, path: JsonPath): string {
  const parent = nodeAt(text, path.slice(0, -1));
  const member = memberOf(parent, path.at(-1) ?? "");
  const siblings = parent.children ?? [];
  if (!member) return text;
  const previous = siblings[siblings.indexOf(member) - 1];
  const comma = commaAfter(text, member);
  let edited = comma === undefined ? text : splice(text, comma, comma + 1);

  // Remove the member's whole line, unless something else is on that line.
  const alone = /^[ \t]*\r?\n/.test(edited.slice(endOf(member)));
  const lead = (alone ? /\r?\n[ \t]*$| ?$/ : / ?$/).exec(edited.slice(parent.offset, member.offset))?.[0] ?? "";
  edited = splice(edited, member.offset - lead.length, endOf(member));

  const commaBefore = comma === undefined && previous ? commaAfter(text, previous) : undefined;
  if (commaBefore !== undefined) return splice(edited, commaBefore, commaBefore + 1);
  const close = endOf(parent) - 1 - (text.length - edited.length);
  return edited.slice(parent.offset + 1, close).trim() === "" ? splice(edited, parent.offset + 1, close) : edited;
}
