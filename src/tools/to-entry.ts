import * as z from "zod";
import { isObject, type JsonObject } from "../base/formats/json.js";
import { needsOf } from "../catalog/declaration.js";
import { type Binding, DEFAULT_TIMEOUT_SECONDS, type ToolEntry } from "../catalog/entry.js";
import type { Tool } from "./define.js";

export function inputSchemaOf(input: z.ZodType): JsonObject {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(input, {
    io: "input",
    override({ jsonSchema }) {
      // A plain z.object silently drops unknown fields. Make the schema refuse them, as the portal never drops input.
      if (jsonSchema.properties && jsonSchema.additionalProperties === undefined)
        jsonSchema.additionalProperties = false;
      // Leave out a default that looks like a date or a path, since it may differ between runs. zod still applies it.
      if (/\d{4}|[/\\].*[/\\]/.test(JSON.stringify(jsonSchema.default) ?? "")) delete jsonSchema.default;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return schema;
}

/** Builds the manifest entry of a tool that is defined in TypeScript. */
export function toEntry(tool: Omit<Tool, "run" | "preview">, binding: Binding): ToolEntry {
  const { name, description, effect, example, notes, keywords } = tool;
  return {
    name,
    category: tool.category ?? name.split(".")[0] ?? name,
    description,
    inputSchema: inputSchemaOf(tool.input),
    effect,
    binding,
    timeout: tool.timeout ?? DEFAULT_TIMEOUT_SECONDS,
    ...(tool.needs && { needs: needsOf(tool.needs) }),
    ...(isObject(example) && { example }),
    ...(notes && { notes }),
    ...(keywords && { keywords }),
  };
}
