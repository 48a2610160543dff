import { basename } from "node:path";
import { isObject, type JsonObject } from "../../base/formats/json.js";
import { fingerprintsOf, type Problem, readSmallText } from "../../base/formats/small-text.js";
import { parseYaml, type YamlNode } from "../../base/formats/yaml-file.js";
import { normalizeName } from "../../base/nearest.js";
import { BadDeclaration } from "../../catalog/bad-declaration.js";
import { declareTool, TOOL_KEYS, withKnownKeys } from "../../catalog/declaration.js";
import { defaultsOf, flatten, listOf, propertiesOf } from "../../catalog/schema/json-schema.js";
import type { DefinedTool, ReadResult } from "../read-result.js";
import { type ArgumentTemplate, badRun, checkTemplate } from "./argument-template.js";

function toJson(node: YamlNode): unknown {
  if (node.kind === "scalar") return node.value;
  return node.kind === "list"
    ? node.items.map(toJson)
    : Object.fromEntries(node.pairs.map(({ key, value }) => [key, toJson(value)]));
}

const pairAt = (node: YamlNode | undefined, key: string | number) =>
  node?.kind === "map"
    ? node.pairs.findLast((pair) => normalizeName(pair.key) === normalizeName(String(key)))
    : undefined;

function lineAt(node: YamlNode, [key, ...rest]: (string | number)[]): number {
  const pair = key === undefined ? undefined : pairAt(node, key);
  if (!pair) return node.line;
  return rest.length > 0 ? lineAt(pair.value, rest) : pair.line;
}

/**
 * An argument exactly as typed: `1.10` stays "1.10", and an unquoted `{to}`, which YAML parses as a map, stays "{to}".
 */
function wordOf(node: YamlNode): string {
  if (node.kind === "scalar") return node.value === null ? node.source : node.text;
  if (node.kind === "map" && /^\{[\w-]*\??\}$/.test(node.source.trim())) return node.source.trim();
  throw badRun(`The argument on line ${node.line} is not text.`, "Put it in quotes; lists in run nest only one deep.");
}

function templateOf(run: YamlNode | undefined): ArgumentTemplate {
  if (run?.kind === "list")
    return run.items.map((item) => (item.kind === "list" ? item.items.map(wordOf) : wordOf(item)));
  if (run?.kind === "scalar" && /^[\w./-]+$/.test(run.text)) return [run.text];
  throw badRun(
    "run must be a list of arguments, since it never meets a shell.",
    "Write it like [python3, scripts/task.py].",
  );
}

/** The fields that `node` declares. The tool's name defaults to the name of its file. */
function fieldsOf(node: YamlNode, file: string): JsonObject {
  const written = toJson(node);
  if (!isObject(written))
    throw new BadDeclaration(
      [],
      "This is not a tool.",
      "Give it name, description and run; or start the file's name with _ to have it passed over.",
    );
  return { name: basename(file).replace(/\.ya?ml$/i, ""), ...withKnownKeys(written, Object.keys(TOOL_KEYS)) };
}

function bindingOf(node: YamlNode, file: string, inputSchema: JsonObject) {
  const run = templateOf(pairAt(node, "run")?.value);
  const flat = flatten(inputSchema, inputSchema);
  const alwaysGiven = [...listOf(flat.required).map(String), ...Object.keys(defaultsOf(flat))];
  checkTemplate(run, Object.keys(propertiesOf(flat)), alwaysGiven);
  return { kind: "script", file, run };
}

/** Reads one YAML file, which holds a tool, a list of tools, or several documents. */
export function readScriptFile(root: string, file: string): ReadResult {
  const fingerprints = fingerprintsOf(root, [file]);
  const tools: DefinedTool[] = [];
  const problems: Problem[] = [];
  const text = readSmallText(root, file, problems, { confined: true });
  const parsed = text === undefined ? [] : parseYaml(file, text, problems);
  if (!Array.isArray(parsed)) return { fingerprints, tools, problems: [parsed] };
  if (text !== undefined && parsed.length === 0)
    problems.push({ file, message: "It defines no tool.", fix: "Write one, or remove the file.", severity: "warning" });

  for (const node of parsed.flatMap((document) => (document.kind === "list" ? document.items : [document]))) {
    const { entry, fault } = declareTool(
      () => fieldsOf(node, file),
      (inputSchema) => bindingOf(node, file, inputSchema),
    );
    if (entry) tools.push({ entry, file, line: lineAt(node, ["name"]) });
    if (fault) problems.push(fault.toProblem(file, lineAt(node, fault.path)));
  }
  return { fingerprints, tools, problems };
}
