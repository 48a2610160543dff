import { isObject, type JsonObject } from "../../base/formats/json.js";
import { clip } from "../../base/text.js";
import type { ToolEntry } from "../entry.js";
import { alternatives, listOf, propertiesOf, typesOf } from "./json-schema.js";

const MAX_DEPTH = 3;
const MAX_CHOICES = 12;

function objectType(schema: JsonObject, root: JsonObject, depth: number): string {
  const fields = Object.entries(propertiesOf(schema));
  const isOpen = schema.additionalProperties !== false && (depth > 0 || isObject(schema.additionalProperties));
  if (fields.length === 0 && isOpen) return "object";
  const required = listOf(schema.required);
  const shown = fields.map(([name, field]) => {
    const key = /^[\w$-]+$/.test(name) ? name : JSON.stringify(name);
    return `${key}${required.includes(name) ? "" : "?"}: ${describeType(field, root, depth + 1)}`;
  });
  return `{${shown.join(", ")}}`;
}

function choicesOf(schema: JsonObject, root: JsonObject, depth: number): string[] {
  if ("const" in schema) return [JSON.stringify(schema.const)];
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => JSON.stringify(value));
  const types = typesOf(schema);
  if (types.length === 0) return ["any"];
  return types.map((type) => {
    if (depth >= MAX_DEPTH) return type;
    if (type === "object") return objectType(schema, root, depth);
    if (type !== "array") return type;
    const item = describeType(schema.items, root, depth + 1);
    return /^[^{]*\||\}\|/.test(item) ? `(${item})[]` : `${item}[]`;
  });
}

/** Writes a schema in TypeScript's notation, which models read best. */
export function describeType(schema: unknown, root: JsonObject, depth = 0): string {
  const choices = [
    ...new Set(alternatives(schema, root).flatMap((alternative) => choicesOf(alternative, root, depth))),
  ];
  return (choices.length > MAX_CHOICES ? [...choices.slice(0, MAX_CHOICES), "…"] : choices).join("|");
}

/** A tool's name and input type, such as `fs.read {path: string, offset?: integer}`. */
export function signatureOf({ name, inputSchema }: Pick<ToolEntry, "name" | "inputSchema">): string {
  return `${name} ${describeType(inputSchema, inputSchema)}`;
}

/** A tool's signature and the start of its description, as one line of a list. */
export function summaryLine(tool: ToolEntry): string {
  return `${clip(signatureOf(tool), 400)} - ${clip(tool.description.trim().split("\n")[0] ?? "", 160)}${tool.unrecorded ? " (differs from the manifest, so it asks)" : ""}`;
}
