import { basename } from "node:path";
import { isObject } from "../../base/formats/json.js";
import { fingerprintsOf, type Problem, readTypedFile } from "../../base/formats/typed-file.js";
import { parseYaml, type YamlNode } from "../../base/formats/yaml-file.js";
import { plainName } from "../../base/nearest.js";
import { BadDeclaration } from "../../catalog/bad-declaration.js";
import { declaredEntry, TOOL_KEYS, withExample, withKnownKeys } from "../../catalog/declaration.js";
import { flatten, listOf, propertiesOf } from "../../catalog/schema/json-schema.js";
import type { Defined, Reading } from "../readings.js";
import type { ArgumentTemplate } from "./argument-template.js";
import { checkTemplate } from "./argument-template.js";

function toJson(node: YamlNode): unknown {
  if (node.kind === "scalar") return node.value;
  return node.kind === "list"
    ? node.items.map(toJson)
    : Object.fromEntries(node.pairs.map(({ key, value }) => [key, toJson(value)]));
}

const pairAt = (node: YamlNode | undefined, key: string | number) =>
  node?.kind === "map" ? node.pairs.findLast((pair) => plainName(pair.key) === plainName(String(key))) : undefined;

function lineAt(node: YamlNode, [key, ...rest]: (string | number)[]): number {
  const pair = key === undefined ? undefined : pairAt(node, key);
  if (!pair) return node.line;
  return rest.length > 0 ? lineAt(pair.value, rest) : pair.line;
}

/** As typed: `1.10` is not 1.1, and `{to}` without quotes, which YAML takes for a map, is a placeholder. */
function wordOf(node: YamlNode): string {
  if (node.kind === "scalar") return node.value === null ? node.source : node.text;
  if (node.kind === "map" && /^\{[\w-]*\??\}$/.test(node.source.trim())) return node.source.trim();
  throw new BadDeclaration(
    ["run"],
    `The argument on line ${node.line} is not text.`,
    "Put it in quotes; lists in run nest only one deep.",
  );
}

function templateOf(run: YamlNode | undefined): ArgumentTemplate {
  if (run?.kind === "list")
    return run.items.map((item) => (item.kind === "list" ? item.items.map(wordOf) : wordOf(item)));
  if (run?.kind === "scalar" && /^[\w./-]+$/.test(run.text)) return [run.text];
  throw new BadDeclaration(
    ["run"],
    "run must be a list of arguments, since it never meets a shell.",
    "Write it like [python3, scripts/task.py].",
  );
}

function readTool(node: YamlNode, file: string): ReturnType<typeof withExample> {
  const written = toJson(node);
  if (!isObject(written))
    throw new BadDeclaration(
      [],
      "This is not a tool.",
      "Give it name, description and run; or start the file's name with _ to have it passed over.",
    );
  const fields = { name: basename(file).replace(/\.ya?ml$/i, ""), ...withKnownKeys(written, Object.keys(TOOL_KEYS)) };
  const entry = declaredEntry(fields, (inputSchema) => {
    const run = templateOf(pairAt(node, "run")?.value);
    const flat = flatten(inputSchema, inputSchema);
    const defaulted = Object.entries(propertiesOf(flat)).flatMap(([name, field]) =>
      isObject(field) && "default" in field ? name : [],
    );
    checkTemplate(run, Object.keys(propertiesOf(flat)), [...listOf(flat.required).map(String), ...defaulted]);
    return { kind: "script", file, run };
  });
  return withExample(entry, "example" in fields ? fields.example : undefined);
}

/** Reads one YAML file, which holds a tool, a list of tools, or several documents. */
export function readScriptFile(root: string, file: string): Reading {
  const fingerprints = fingerprintsOf(root, [file]);
  const tools: Defined[] = [];
  const problems: Problem[] = [];
  const text = readTypedFile(root, file, problems, { confined: true });
  const parsed = text === undefined ? [] : parseYaml(file, text, problems);
  if (!Array.isArray(parsed)) return { fingerprints, tools, problems: [parsed] };
  if (text !== undefined && parsed.length === 0)
    problems.push({ file, message: "It defines no tool.", fix: "Write one, or remove the file.", severity: "warning" });

  for (const node of parsed.flatMap((document) => (document.kind === "list" ? document.items : [document]))) {
    const report = ({ path, message, fix }: BadDeclaration) =>
      problems.push({ file, line: lineAt(node, path), message, fix, severity: "error" });
    try {
      const { entry, fault } = readTool(node, file);
      tools.push({ entry, file, line: lineAt(node, ["name"]) });
      if (fault) report(fault);
    } catch (error) {
      if (!(error instanceof BadDeclaration)) throw error;
      report(error);
    }
  }
  return { fingerprints, tools, problems };
}
