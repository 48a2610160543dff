import { isObject, type JsonObject, textOfValue } from "../base/formats/json.js";
import { normalizeName, suggest } from "../base/nearest.js";
import { EFFECTS } from "../policy/effects.js";
import { BadDeclaration } from "./bad-declaration.js";
import { type Binding, DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS, type Needs, type ToolEntry } from "./entry.js";
import { propertiesOf } from "./schema/json-schema.js";
import { schemaFault } from "./schema/schema-faults.js";
import { validate } from "./schema/validate.js";

/** The keys of a YAML or TypeScript tool, with descriptions. Both the parser and the published JSON Schema use this. */
export const TOOL_KEYS = {
  name: "What agents call it, such as db.migrate. In YAML, by default the file's name.",
  description: "What it does, in a sentence or two that a model can choose by.",
  effect: "What it can do. By default, execute.",
  input: "A JSON Schema for its input, which is an object.",
  run: "The program and its arguments. {field} stands for a field of the input.",
  category: "By default, the name's first part.",
  notes: "What is worth knowing once the tool is chosen.",
  keywords: "Other words that someone might search for it by.",
  example: "An input that works.",
  timeout: "In seconds. By default, 120.",
  needs: "What must be there for it to work: command, env, login.",
};

/** Returns `object` with its keys spelled as in `keys`. An unknown key throws, because it may be `effect` misspelt. */
export function withKnownKeys(object: JsonObject, keys: string[], at: string[] = []): JsonObject {
  const entries = Object.entries(object).flatMap(([written, value]) => {
    const key = keys.find((known) => normalizeName(known) === normalizeName(written));
    if (key || written === "$schema")
      return key && value !== null && value !== undefined ? [[key, value] as const] : [];
    throw new BadDeclaration([...at, written], `"${written}" is not a known key.`, suggest(written, "keys", keys));
  });
  return Object.fromEntries(entries);
}

function textOf(fields: JsonObject, key: string): string {
  const parts = [fields[key] ?? []].flat();
  if (parts.some((part) => typeof part === "object"))
    throw new BadDeclaration([key], `${key} must be text.`, "Put it in quotes.");
  return parts.join("\n").trim();
}

/** Parses the `needs` key of a declaration. Throws `BadDeclaration`. */
export function needsOf(needs: unknown): Needs | undefined {
  if (needs === undefined) return undefined;
  if (!isObject(needs))
    throw new BadDeclaration(["needs"], "needs must be a map.", "Write it like {command: psql, env: [DATABASE_URL]}.");
  const fields = withKnownKeys(needs, ["command", "env", "login"], ["needs"]);
  const words = (value: unknown) =>
    [value ?? []]
      .flat()
      .flatMap((item) => textOfValue(item).split(","))
      .map((word) => word.trim())
      .filter(Boolean);
  const command = words(fields.command);
  const env = words(fields.env).map((name) => name.replace(/^\$\{?|\}$/g, ""));
  if (env.some((name) => !/^[A-Za-z_]\w*$/.test(name)))
    throw new BadDeclaration(
      ["needs", "env"],
      "needs.env has an item that is not a variable's name.",
      "List names only, never values.",
    );
  const found: Needs = { ...(command.length > 0 && { command }), ...(env.length > 0 && { env }) };
  if (fields.login === undefined) return found;
  const { check, fix } = withKnownKeys(
    isObject(fields.login) ? fields.login : {},
    ["check", "fix"],
    ["needs", "login"],
  );
  if (Array.isArray(check) && check.length > 0 && typeof fix === "string")
    return { ...found, login: { check: check.map(textOfValue), fix } };
  throw new BadDeclaration(
    ["needs", "login"],
    "needs.login must have check and fix.",
    "Write it like {check: [gh, auth, status], fix: gh auth login}.",
  );
}

function inputOf(input: unknown = {}): JsonObject {
  const fix = "Write it like {type: object, properties: {name: {type: string}}}.";
  const notAnObjectSchema = () => new BadDeclaration(["input"], "input must be the JSON Schema of an object.", fix);
  if (!isObject(input)) throw notAnObjectSchema();
  const composed = ["anyOf", "oneOf", "allOf", "$ref"].some((key) => key in input);
  const hasOtherKeys = Object.keys(input).some((key) => !/^(additionalProperties|\$.*)$/.test(key));
  const fault = schemaFault(input, input);
  // This catches fields that are listed directly, as in `{name: {type: string}}`, without `properties` around them.
  if (!composed && !input.type && !input.properties && hasOtherKeys) throw notAnObjectSchema();
  if (fault) throw new BadDeclaration(["input", ...fault.path], `In input, ${fault.message}`, "Mend the schema.");
  if ((input.type ?? "object") !== "object") throw notAnObjectSchema();
  // Reject undeclared fields by default. Otherwise a misspelt field in a call would be silently ignored.
  const open = composed || (input.type === "object" && !input.properties);
  const schema = {
    type: "object",
    ...input,
    ...(!open && input.additionalProperties === undefined && { additionalProperties: false }),
  };
  if (schema.additionalProperties !== false || input.patternProperties) return schema;
  const stray = [input.required ?? []].flat().find((name) => !Object.hasOwn(propertiesOf(input), textOfValue(name)));
  if (stray === undefined) return schema;
  throw new BadDeclaration(
    ["input", "required"],
    `input requires "${stray}", which is not among its properties.`,
    "Add it there, or mend the name.",
  );
}

/** Gives the binding for a tool, from its checked input schema and its declared fields. */
type BindingFor = (inputSchema: JsonObject, fields: JsonObject) => Binding;

/** Checks what a person declared, and makes it a manifest entry. Throws `BadDeclaration`. */
function declaredEntry(fields: JsonObject, bindingFor: BindingFor): ToolEntry {
  const name = textOf(fields, "name");
  const description = textOf(fields, "description");
  if (!/^\w[\w.:/-]{0,127}$/.test(name))
    throw new BadDeclaration(
      ["name"],
      `"${name.slice(0, 60)}" cannot be a tool's name.`,
      "Use letters, digits, dots and dashes, as in db.migrate.",
    );
  if (!description)
    throw new BadDeclaration(
      ["description"],
      `${name} has no description.`,
      "Add one: it is how agents find the tool.",
    );
  const written = textOf(fields, "effect") || "execute";
  const effect = EFFECTS.find((known) => known === normalizeName(written));
  if (!effect)
    throw new BadDeclaration(["effect"], `"${written}" is not an effect.`, suggest(written, "effects", EFFECTS));
  const timeout = Number(textOfValue(fields.timeout ?? DEFAULT_TIMEOUT_SECONDS));
  if (!(timeout > 0 && timeout <= MAX_TIMEOUT_SECONDS))
    throw new BadDeclaration(
      ["timeout"],
      "timeout must be a number of seconds.",
      `Give one from 1 to ${MAX_TIMEOUT_SECONDS}, with no unit.`,
    );

  const inputSchema = inputOf(fields.input);
  const needs = needsOf(fields.needs);
  const notes = textOf(fields, "notes");
  const keywords = textOf(fields, "keywords");
  const category = textOf(fields, "category") || (name.split(".")[0] ?? name);
  return {
    name,
    category,
    description,
    inputSchema,
    effect,
    binding: bindingFor(inputSchema, fields),
    timeout,
    ...(needs && { needs }),
    ...(notes && { notes }),
    ...(keywords && { keywords }),
  };
}

/**
 * Turns a person's declaration of a tool into a manifest entry, or returns the fault that prevents it. An example that
 * fails the schema would teach models a wrong call, so the entry then comes without it, along with a fault.
 */
export function declareTool(
  readFields: () => JsonObject,
  bindingFor: BindingFor,
): { entry?: ToolEntry; fault?: BadDeclaration } {
  try {
    const fields = readFields();
    const entry = declaredEntry(fields, bindingFor);
    if (fields.example === undefined) return { entry };
    const { value, faults } = validate(fields.example, entry.inputSchema);
    if (faults.length === 0 && isObject(value)) return { entry: { ...entry, example: value } };
    const message = `The example of ${entry.name} does not meet its schema: ${faults.join(" ")}`;
    return { entry, fault: new BadDeclaration(["example"], message, "Mend the example or the schema.") };
  } catch (error) {
    if (error instanceof BadDeclaration) return { fault: error };
    throw error;
  }
}
