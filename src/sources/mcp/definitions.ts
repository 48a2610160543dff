import { isObject, type JsonObject } from "../../base/formats/json.js";
import { clip } from "../../base/text.js";
import { toolNamePart } from "../../catalog/entry.js";
import { schemaFault } from "../../catalog/schema/schema-faults.js";
import { type ServerTool, serverTool, type ToolDefinition } from "./server-record.js";

const MAX_FAULTS = 5;

/** A server's tools, capabilities and instructions, as the server sent them. */
export interface ServerListing {
  tools: unknown[];
  capabilities: JsonObject;
  instructions: string | undefined;
}

const object = (properties: JsonObject, required: string[] = []) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});

/**
 * A server's resources and prompts are offered as extra tools. Each key ends a tool's name, as in `docs.prompts.get`.
 */
const REQUESTS = {
  "resources.list": { needs: "resources", does: "List the resources, and the templates for more,", input: object({}) },
  "resources.read": {
    needs: "resources",
    does: "Read a resource",
    input: object({ uri: { type: "string" } }, ["uri"]),
  },
  "prompts.list": { needs: "prompts", does: "List the prompts", input: object({}) },
  "prompts.get": {
    needs: "prompts",
    does: "Get a prompt",
    input: object(
      { name: { type: "string" }, arguments: { type: "object", additionalProperties: { type: "string" } } },
      ["name"],
    ),
  },
};

/** In MCP, a tool that says that it writes is destructive unless it says otherwise. One that says neither is `execute`. */
function effectOf(annotations: unknown): Pick<ServerTool, "effect" | "isEffectImplied"> {
  const { readOnlyHint, destructiveHint }: JsonObject = isObject(annotations) ? annotations : {};
  if (readOnlyHint === true) return { effect: "read" };
  if (destructiveHint === true) return { effect: "destructive" };
  if (readOnlyHint === false && destructiveHint !== false) return { effect: "destructive", isEffectImplied: true };
  return { effect: "execute" };
}

function faultIn(schema: unknown): string | undefined {
  if (!isObject(schema) || (schema.type ?? "object") !== "object") return "It is not the schema of an object.";
  try {
    return schemaFault(schema, schema, true)?.message;
  } catch {
    return "It is nested too deeply.";
  }
}

/**
 * Turns a server's listing into manifest entries. A tool with a faulty schema is kept, and only its server checks its
 * input.
 */
export function entriesOf(
  server: string,
  { tools, capabilities, instructions }: ServerListing,
): { entries: ServerTool[]; faults: string[] } {
  const entries = new Map<string, ServerTool>();
  const faults = new Set<string>();
  const add = (ending: string, definition: ToolDefinition) => {
    const name = `${server}.${ending}`;
    if (!entries.has(name)) entries.set(name, serverTool(name, definition));
  };
  for (const tool of tools) {
    if (!isObject(tool) || typeof tool.name !== "string" || !tool.name.trim()) {
      faults.add("A tool with no name was left out.");
      continue;
    }
    const { name, description, title, inputSchema = { type: "object" }, outputSchema, annotations } = tool;
    const fault = faultIn(inputSchema);
    if (fault)
      faults.add(
        `The input of ${clip(name, 100)} is passed on unchecked, since its schema is faulty: ${clip(fault, 200)}`,
      );
    add(toolNamePart(name), {
      description:
        [description, title, name].filter((text) => typeof text === "string").find((text) => text.trim()) ?? name,
      inputSchema: isObject(inputSchema) ? inputSchema : { type: "object" },
      ...effectOf(annotations),
      binding: { kind: "mcp", server, tool: name, ...(fault && { unchecked: true }) },
      ...(isObject(outputSchema) && { outputSchema }),
    });
  }
  const addRequest = (request: string, fields: Omit<ToolDefinition, "effect" | "binding">) =>
    add(request, { ...fields, effect: "read", binding: { kind: "mcp", server, request } });
  for (const [request, { needs, does, input }] of Object.entries(REQUESTS))
    if (capabilities[needs])
      addRequest(request, { description: `${does} of the MCP server ${server}.`, inputSchema: input });
  if (instructions?.trim())
    addRequest("instructions", {
      description: `Read what the MCP server ${server} says of how to use it.`,
      inputSchema: object({}),
      notes: instructions,
    });
  return { entries: [...entries.values()], faults: [...faults].slice(0, MAX_FAULTS) };
}

/**
 * Applies `change` to the text in a tool definition, but not to names. An `enum`, `const` or `pattern` that would
 * change is dropped instead, and is left for the server to check.
 */
export function mapProse(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapProse(item, change));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).flatMap(([key, item]): [string, unknown][] => {
    if (isObject(item) || !/^(name|required|\$ref|enum|const|pattern)$/.test(key))
      return [[key, mapProse(item, change)]];
    const isConstraint = /^(enum|const|pattern)$/.test(key);
    return isConstraint && change(JSON.stringify(item)) !== JSON.stringify(item) ? [] : [[key, item]];
  });
  return Object.fromEntries(entries);
}
