import { isObject, type JsonObject } from "../../base/formats/json.js";
import { byteLength, clip } from "../../base/text.js";
import type { ToolEntry } from "../entry.js";
import { alternatives, listOf, propertiesOf, typesOf } from "./json-schema.js";

const MAX_DEPTH = 3;
const MAX_CHOICES = 12;
const MAX_SIGNATURE_BYTES = 600;

/** How much of a schema is shown: its levels, and the fields of each object. Required fields are the last to be left out. */
interface Detail {
  depth: number;
  fields: number;
}

const IN_FULL: Detail = { depth: MAX_DEPTH, fields: Number.POSITIVE_INFINITY };
const LESS_AND_LESS: Detail[] = [
  IN_FULL,
  { ...IN_FULL, depth: 2 },
  ...[16, 12, 8, 5].map((fields) => ({ depth: 2, fields })),
  { depth: 1, fields: 8 },
];

function objectType(schema: JsonObject, root: JsonObject, depth: number, detail: Detail): string {
  const fields = Object.entries(propertiesOf(schema));
  const isOpen = schema.additionalProperties !== false && (depth > 0 || isObject(schema.additionalProperties));
  if (fields.length === 0 && isOpen) return "object";
  const isRequired = ([name]: [string, unknown]) => listOf(schema.required).includes(name);
  const kept = new Set(
    [...fields.filter(isRequired), ...fields.filter((field) => !isRequired(field))].slice(0, detail.fields),
  );
  const shown = fields
    .filter((field) => kept.has(field))
    .map((field) => {
      const [name, type] = field;
      const key = /^[\w$-]+$/.test(name) ? name : JSON.stringify(name);
      return `${key}${isRequired(field) ? "" : "?"}: ${describeType(type, root, depth + 1, detail)}`;
    });
  return `{${[...shown, ...(kept.size < fields.length ? ["…"] : [])].join(", ")}}`;
}

function choicesOf(schema: JsonObject, root: JsonObject, depth: number, detail: Detail): string[] {
  if ("const" in schema) return [JSON.stringify(schema.const)];
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => JSON.stringify(value));
  const types = typesOf(schema);
  if (types.length === 0) return ["any"];
  return types.map((type) => {
    if (depth >= detail.depth) return type;
    if (type === "object") return objectType(schema, root, depth, detail);
    if (type !== "array") return type;
    const item = describeType(schema.items, root, depth + 1, detail);
    return /^[^{]*\||\}\|/.test(item) ? `(${item})[]` : `${item}[]`;
  });
}

/** Writes a schema in TypeScript's notation, which models read best. */
export function describeType(schema: unknown, root: JsonObject, depth = 0, detail = IN_FULL): string {
  const choices = [
    ...new Set(alternatives(schema, root).flatMap((alternative) => choicesOf(alternative, root, depth, detail))),
  ];
  return (choices.length > MAX_CHOICES ? [...choices.slice(0, MAX_CHOICES), "…"] : choices).join("|");
}

/** A tool's name and input type, such as `fs.read {path: string, offset?: integer}`. A large schema is shown in less detail. */
export function signatureOf({ name, inputSchema }: Pick<ToolEntry, "name" | "inputSchema">): string {
  let signature = name;
  for (const detail of LESS_AND_LESS) {
    signature = `${name} ${describeType(inputSchema, inputSchema, 0, detail)}`;
    if (byteLength(signature) <= MAX_SIGNATURE_BYTES) break;
  }
  return clip(signature, MAX_SIGNATURE_BYTES);
}

/** A tool's signature and the start of its description, as one line of a list. */
export function summaryLine(tool: ToolEntry): string {
  return `${clip(signatureOf(tool), 400)} - ${clip(tool.description.trim().split("\n")[0] ?? "", 160)}${tool.unrecorded ? " (differs from the manifest, so it asks)" : ""}`;
}
