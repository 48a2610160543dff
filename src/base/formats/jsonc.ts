import {
  createScanner,
  findNodeAtLocation,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { countNewlines } from "../text.js";
import { isObject, type JsonObject } from "./json.js";
import { type Problem, withoutPasteMarks } from "./small-text.js";

export interface JsoncFile {
  data: JsonObject;
  /** The line number of the value at `path`. If that value is missing, the line of its nearest ancestor. */
  lineOf(path: (string | number)[]): number;
}

export const MAX_JSON_DEPTH = 100;

/**
 * Finds the offset at which `text` is first nested too deeply, if it is. Such text would overflow the parser's stack.
 */
export function tooDeepAt(text: string): number | undefined {
  const scanner = createScanner(text, true);
  for (let depth = 0; scanner.getPosition() < text.length; ) {
    scanner.scan();
    const mark = text[scanner.getTokenOffset()];
    if (mark === "]" || mark === "}") depth = Math.max(0, depth - 1);
    else if ((mark === "[" || mark === "{") && ++depth > MAX_JSON_DEPTH) return scanner.getTokenOffset();
  }
  return undefined;
}

/**
 * Parses a JSON object that may have comments and trailing commas. On an error, adds a problem and returns undefined.
 */
export function readJsonc(file: string, written: string, problems: Problem[]): JsoncFile | undefined {
  const text = withoutPasteMarks(written);
  const lineAt = (offset = 0) => countNewlines(text, offset) + 1;
  const refuse = (offset: number, message: string, fix: string) =>
    void problems.push({ file, line: lineAt(offset), message, fix, severity: "error" });
  const deepAt = tooDeepAt(text);
  if (deepAt !== undefined)
    return refuse(deepAt, `This is nested over ${MAX_JSON_DEPTH} levels deep.`, "Check that line's brackets.");
  const errors: ParseError[] = [];
  const data: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [error] = errors;
  const fix = "Check that line's quotes, commas and brackets.";
  if (error) return refuse(error.offset, `This is not valid JSON (${printParseErrorCode(error.error)}).`, fix);
  if (!isObject(data)) return refuse(0, "This is not a JSON object.", fix);
  const tree = parseTree(text);
  const lineOf: JsoncFile["lineOf"] = (path) => {
    const node = tree && findNodeAtLocation(tree, path);
    return node || path.length === 0 ? lineAt(node?.offset) : lineOf(path.slice(0, -1));
  };
  return { data, lineOf };
}
