import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  visit,
  type YAMLError,
} from "yaml";
import { type Problem, withoutPasteMarks } from "./small-text.js";

/** Limits the expanded size of a file, because aliases can make a small file expand to a huge one. */
const MAX_NODES = 200_000;

/**
 * A YAML value with its line number and source text. Aliases and merge keys are resolved. A scalar's `text` is its
 * value as written, so `1.10` does not become `1.1`. It is empty for null.
 */
export type YamlNode = { line: number; source: string } & (
  | { kind: "scalar"; value: unknown; text: string }
  | { kind: "list"; items: YamlNode[] }
  | { kind: "map"; pairs: YamlPair[] }
);

export interface YamlPair {
  key: string;
  line: number;
  value: YamlNode;
}

class YamlSyntaxError extends Error {
  constructor(
    message: string,
    readonly line: number,
    readonly fix: string,
  ) {
    super(message);
  }
}

function likelyFix({ code }: YAMLError, line: string): string {
  if (code === "TAB_AS_INDENT" || /^ *\t/.test(line)) return "Indent with spaces, not tabs.";
  if (/^\s*[\w-]+:\s+([[{@`%*"'].*|.*:(\s.*)?)$/.test(line))
    return "Put the whole value in quotes, or on the next line after a |.";
  if (/^\s*[\w-]+:\S/.test(line)) return "Put a space after the colon.";
  return "Check that line's indentation, quotes and colon.";
}

function toNodes(
  documents: Document[],
  text: string,
  lines: LineCounter,
  warn: (line: number, message: string) => void,
): YamlNode[] {
  let count = 0;
  // Resolve all aliases in one pass, because the library's `Alias.resolve` walks the whole document on every call.
  const targets = new Map<unknown, unknown>();
  for (const document of documents) {
    const anchors = new Map<string, unknown>();
    visit(document, {
      Node(_key, node) {
        if (isAlias(node)) targets.set(node, anchors.get(node.source));
        else if (node.anchor) anchors.set(node.anchor, node);
      },
    });
  }
  function convert(node: unknown, parentLine: number, depth: number): YamlNode {
    const [start, end] = (isNode(node) && node.range) || [];
    const at = {
      line: start === undefined ? parentLine : lines.linePos(start).line,
      source: text.slice(start ?? 0, end ?? 0),
    };
    if (++count > MAX_NODES || depth > 100)
      throw new YamlSyntaxError("Its aliases never end", at.line, "Write the values out.");
    const child = (inner: unknown, line = at.line) => convert(inner, line, depth + 1);
    if (isAlias(node)) {
      const target = targets.get(node);
      if (target) return child(target);
      throw new YamlSyntaxError(
        `There is no anchor &${node.source}`,
        at.line,
        "Put a value that starts with * in quotes.",
      );
    }
    if (isSeq(node)) return { ...at, kind: "list", items: node.items.map((item) => child(item)) };
    if (!isMap(node)) {
      const value = isScalar(node) ? node.value : null;
      const plain = isScalar(node) && node.type === "PLAIN";
      const after = text.slice(end, (end ?? 0) + 30);
      // In `fix #12` or `use the #general channel`, the "#" was probably meant as text.
      if (plain && (/^ #\d/.test(after) || (at.source.includes(" ") && /^ #\w+ /.test(after))))
        warn(at.line, 'YAML takes " #" for the start of a comment, so this text is cut there.');
      if (plain && /^![^!]/.test(node.tag ?? ""))
        warn(at.line, `YAML takes ${node.tag} for a tag, so it is not part of this text.`);
      return {
        ...at,
        kind: "scalar",
        value,
        text: value === null ? "" : (isScalar(node) && node.source) || String(value),
      };
    }
    const own = node.items.map((pair) => {
      const key = child(pair.key);
      return {
        key: (key.kind === "scalar" && key.text) || key.source,
        line: key.line,
        value: child(pair.value, key.line),
      };
    });
    const taken = new Set(own.map(({ key }) => key));
    const merged = own
      .flatMap(({ key, value }) => (key !== "<<" ? [] : value.kind === "list" ? value.items : [value]))
      .flatMap((base) => (base.kind === "map" ? base.pairs : []))
      .filter(({ key }) => !taken.has(key) && taken.add(key));
    return { ...at, kind: "map", pairs: [...merged, ...own.filter(({ key }) => key !== "<<")] };
  }
  return documents.map((document) => convert(document.contents, 1, 0));
}

/** Parses a YAML file. Returns its non-empty documents, or a problem that describes its first error. */
export function parseYaml(file: string, written: string, warnings: Problem[] = []): YamlNode[] | Problem {
  const text = withoutPasteMarks(written);
  const lineCounter = new LineCounter();
  const warn = (line: number, message: string) =>
    warnings.push({ file, line, message, fix: "Put the value in quotes.", severity: "warning" });
  try {
    const documents = parseAllDocuments(text, { lineCounter, uniqueKeys: false, prettyErrors: false });
    const [error] = documents.flatMap(({ errors }) => errors);
    if (!error)
      return toNodes(documents, text, lineCounter, warn).filter(
        (node) => node.kind !== "scalar" || node.value !== null,
      );
    const { line } = lineCounter.linePos(Math.min(error.pos[0], text.trimEnd().length));
    throw new YamlSyntaxError(error.message, line, likelyFix(error, text.split("\n")[line - 1] ?? ""));
  } catch (fault) {
    if (fault instanceof RangeError)
      return { file, message: "This is nested too deeply.", fix: "Check its brackets and dashes.", severity: "error" };
    if (!(fault instanceof YamlSyntaxError)) throw fault;
    const { line, message, fix } = fault;
    return { file, line, message: `This is not valid YAML (${message}).`, fix, severity: "error" };
  }
}
