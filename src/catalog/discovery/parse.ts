import type { Problem } from "../../base/formats/small-text.js";
import { parseYaml, type YamlNode, type YamlPair } from "../../base/formats/yaml-file.js";
import { didYouMean, normalizeName } from "../../base/nearest.js";
import { clip } from "../../base/text.js";
import { type CliTool, ENTRY_KEYS, TOOLS_FILE } from "./cli-tool.js";

const KEYS = Object.keys(ENTRY_KEYS);
const MAX_PARSE_ATTEMPTS = 20;
const VARIABLE_NAME = /^[A-Za-z_]\w*$/;

type Report = (line: number, severity: Problem["severity"], message: string, fix: string) => void;

const knownKey = (written: string) => KEYS.find((key) => normalizeName(key) === normalizeName(written));

/** A node as the text that its author meant. YAML parses a sentence with a colon as a map, so maps are turned back. */
function textOf(node: YamlNode | undefined, bullet = ""): string {
  if (!node) return "";
  if (node.kind === "scalar") return node.text;
  if (node.kind === "map" && node.source.startsWith("{")) return node.source.trim();
  if (node.kind === "map")
    return node.pairs
      .map(({ key, value }) => `${key}:${value.kind === "list" ? "\n" : " "}${textOf(value, "  - ")}`.trimEnd())
      .join("\n");
  const items = node.items.map((item) => textOf(item).trim()).filter(Boolean);
  return items.map((item) => (bullet && !item.startsWith("- ") ? bullet + item : item)).join("\n");
}

function listOf(node: YamlNode | undefined): string[] {
  return textOf(node)
    .split(/[\n,]/)
    .map((item) => item.replace(/^\s*- /, "").trim())
    .filter(Boolean);
}

function fieldsOf(id: string, pairs: YamlPair[], report: Report): Map<string, YamlNode> {
  const fields = new Map<string, YamlNode>();
  for (const { key: written, line, value } of pairs) {
    const key = knownKey(written);
    const hint = key ? "" : didYouMean(written, KEYS).trim();
    if (key && fields.has(key)) report(line, "warning", `${id} has ${key} twice, and this one is used.`, "Remove one.");
    if (key) fields.set(key, value);
    else if (value.kind === "map" && value.pairs.some((pair) => knownKey(pair.key) === "command")) {
      report(
        line,
        "error",
        `${written} is indented under ${id}, so it is left out.`,
        "Start a tool's id at the left margin.",
      );
    } else if (hint) report(line, "warning", `${id} has the unknown key "${clip(written, 60)}".`, hint);
  }
  return fields;
}

function readEntry({ key: id, line, value }: YamlPair, report: Report): CliTool | undefined {
  const skip = (why: string, fix: string) => void report(line, "error", `${clip(id, 60)} is left out: ${why}.`, fix);
  if (value.kind !== "map") {
    const program = value.kind === "scalar" && /^[\w./-]+$/.test(value.text) ? value.text : "PROGRAM";
    return skip(
      "it has no keys under it",
      knownKey(id) ? "Indent this line under its tool's id." : `Put "command: ${program}" on the next line, indented.`,
    );
  }
  const fields = fieldsOf(id, value.pairs, report);
  const command = textOf(fields.get("command")).trim();
  if (!command) return skip("it has no command", 'Add "command: PROGRAM" under it.');
  if (command.includes("\n"))
    return skip(
      "its command is more than one program name",
      "Give the program alone, and put arguments in instructions.",
    );
  const listed = listOf(fields.get("env"));
  for (const name of listed) {
    const message = `The env of ${id} has an item that is not a variable's name.`;
    if (!VARIABLE_NAME.test(name)) report(line, "warning", message, "List names only, never values.");
  }
  return {
    id,
    command,
    line: fields.get("command")?.line,
    name: textOf(fields.get("name")) || id,
    description: textOf(fields.get("description")),
    whenToUse: textOf(fields.get("when_to_use"), "- "),
    instructions: textOf(fields.get("instructions"), "- "),
    readOnly: listOf(fields.get("read_only")),
    env: listed.filter((name) => VARIABLE_NAME.test(name)),
  };
}

/** The indexes of the lines that start an entry: the keys that are indented no further than the first key. */
function entryStarts(lines: string[]): number[] {
  const isKey = (line: string) => /^ *[^\s#%`-]/.test(line);
  const margin = lines.find(isKey)?.search(/\S/) ?? 0;
  return lines.flatMap((line, index) => (isKey(line) && line.search(/\S/) <= margin ? [index] : []));
}

/** Parses the YAML. One syntax error would lose every entry, so broken entries are blanked and the rest is reparsed. */
function parseAroundFaults(text: string, problems: Problem[]): YamlNode[] {
  const lines = text.split("\n");
  const starts = entryStarts(lines);
  function leaveOut(entry: number, fault: Problem): void {
    const start = starts[entry] ?? 0;
    const id = /^ *([^\s#][^:]{0,59}):/.exec(lines[start] ?? "")?.[1];
    problems.push({ ...fault, message: id ? `${fault.message} ${id} is left out.` : fault.message });
    lines.fill("", start, starts[entry + 1]);
  }
  for (let tries = 0; tries < MAX_PARSE_ATTEMPTS; tries++) {
    const warnings: Problem[] = [];
    const parsed = parseYaml(TOOLS_FILE, lines.join("\n"), warnings);
    if (Array.isArray(parsed)) {
      problems.push(...warnings);
      return parsed;
    }
    // On the first attempt, parse each entry alone. In the whole file, an unclosed quote is reported only at the end.
    const broken = (tries > 0 ? [] : starts).flatMap((start, entry) => {
      const alone = parseYaml(TOOLS_FILE, lines.slice(start, starts[entry + 1]).join("\n"));
      return Array.isArray(alone) || alone.message.includes("no anchor")
        ? []
        : [{ entry, fault: { ...alone, line: start + (alone.line ?? 1) } }];
    });
    const entry = starts.findLastIndex((start) => start < (parsed.line ?? 1));
    if (broken.length === 0 && !lines[starts[entry] ?? -1]) {
      problems.push(parsed);
      break;
    }
    for (const found of broken.length > 0 ? broken : [{ entry, fault: parsed }]) leaveOut(found.entry, found.fault);
  }
  return [];
}

/** Parses `agent-tools.yaml`. A broken entry is skipped and adds a problem; the other entries still work. */
export function parseTools(text: string, problems: Problem[]): CliTool[] {
  const report: Report = (line, severity, message, fix) =>
    problems.push({ file: TOOLS_FILE, line, message, fix, severity });
  const tools = new Map<string, CliTool>();
  for (const document of parseAroundFaults(text, problems)) {
    if (document.kind !== "map") {
      report(
        document.line,
        "error",
        "This is not a map of tool ids.",
        'Write each as "ID:", with "command: PROGRAM" indented under it.',
      );
      continue;
    }
    for (const pair of document.pairs) {
      // `$schema` is for editors, and is not a tool.
      if (pair.key === "$schema") continue;
      const tool = readEntry(pair, report);
      if (tool && tools.has(tool.id))
        report(pair.line, "warning", `${tool.id} is defined twice, and this one is used.`, "Remove or rename one.");
      if (tool) tools.set(tool.id, tool);
    }
  }
  return [...tools.values()];
}
