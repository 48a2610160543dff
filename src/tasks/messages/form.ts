// A form that an MCP server wants filled in, as a question in text. MCP allows only flat forms: each field is a text, a
// number, a yes or no, or a choice of one or several.

import { ToolError } from "../../base/errors.js";
import { isObject, type JsonObject, tryParseJson } from "../../base/formats/json.js";
import { clip } from "../../base/text.js";
import { listOf } from "../../catalog/schema/json-schema.js";
import { validate } from "../../catalog/schema/validate.js";

export type FormAnswer =
  | { action: "decline" | "cancel" }
  | { action: "accept"; content: Record<string, string | number | boolean | string[]> };

const MAX_OPTIONS = 10;
const LIMITS = ["format", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"];

const fieldsOf = ({ properties }: JsonObject): [string, JsonObject][] =>
  Object.entries(isObject(properties) ? properties : {}).map(([name, field]) => [name, isObject(field) ? field : {}]);

/** A field's choices, in any of the three ways in which MCP lets a server list them. */
function choicesOf(field: JsonObject): { value: unknown; title: string }[] {
  const { enum: values, enumNames, oneOf, anyOf } = isObject(field.items) ? field.items : field;
  if (field.type === "boolean")
    return [
      { value: true, title: "Yes" },
      { value: false, title: "No" },
    ];
  if (values)
    return listOf(values).map((value, index) => ({ value, title: String(listOf(enumNames)[index] ?? value) }));
  return listOf(oneOf ?? anyOf)
    .filter(isObject)
    .map(({ const: value, title }) => ({ value, title: String(title ?? value) }));
}

const titleOf = (field: JsonObject, value: unknown) =>
  choicesOf(field).find((choice) => choice.value === value)?.title ?? String(value);

function describeField(name: string, field: JsonObject, isRequired: boolean): string {
  const { title, description, type, default: usual } = field;
  const choices = choicesOf(field).map((choice) => choice.title);
  const facts = [
    isRequired ? "required" : "optional",
    choices.length > 0 ? `${type === "array" ? "any, with commas," : "one"} of ${choices.join(" / ")}` : type,
    ...LIMITS.filter((key) => key in field).map((key) => `${key} ${field[key]}`),
    usual !== undefined &&
      `by default ${[usual]
        .flat()
        .map((value) => titleOf(field, value))
        .join(", ")}`,
  ];
  const about = [title, description].filter(Boolean).join(". ");
  return `- ${name} (${facts.filter(Boolean).join("; ")})${about && `: ${clip(about, 500)}`}`;
}

function howToAnswer(form: JsonObject): string {
  const [first, second] = fieldsOf(form).map(([name]) => name);
  const filled = second
    ? `Answer in the form ${first}=VALUE ${second}=VALUE, or with a JSON object`
    : "Answer with the value";
  return `${first === undefined ? "Answer Accept" : filled}. To refuse, answer Decline or Cancel.`;
}

/** The lines that tell a person what a form wants, and the answers to offer. */
export function describeForm(form: JsonObject): { lines: string[]; options: string[] } {
  const fields = fieldsOf(form);
  const required = listOf(form.required);
  const choices = fields.length === 1 ? fields.flatMap(([, field]) => choicesOf(field)) : [];
  const needsNothing = fields.every(([name, field]) => !required.includes(name) || "default" in field);
  const offered =
    choices.length > 0 ? choices.slice(0, MAX_OPTIONS).map(({ title }) => title) : needsNothing ? ["Accept"] : [];
  return {
    lines: [...fields.map(([name, field]) => describeField(name, field, required.includes(name))), howToAnswer(form)],
    options: [...new Set([...offered, "Decline", "Cancel"])],
  };
}

function findChoice(field: JsonObject, text: string) {
  const choices = choicesOf(field);
  const isLike = (name: unknown) => String(name).toLowerCase() === text.toLowerCase();
  return (
    choices.find(({ title }) => title === text) ??
    choices.find(({ value }) => value === text) ??
    choices.find(({ value, title }) => isLike(title) || isLike(value))
  );
}

/** Turns what a person typed for a field into its value. Numbers are left to `validate`. */
function typedValue(field: JsonObject, text: string): unknown {
  const one = (word: string) => findChoice(field, word)?.value ?? word;
  if (field.type !== "array") return one(text);
  const words = findChoice(field, text) ? [text] : text.split(",").map((word) => word.trim());
  return words.filter(Boolean).map(one);
}

/** Reads `name=Ada Lovelace age=36`, a JSON object, or the bare value of a form's only field. */
function valuesIn(text: string, fields: Map<string, JsonObject>): JsonObject | undefined {
  const [only] = fields.size === 1 ? fields : [];
  const json = tryParseJson(text);
  if (isObject(json) && (!only || only[0] in json)) return json;
  if (/^accept$/i.test(text) && !(only && findChoice(only[1], text))) return {};
  if (only) {
    const [name, field] = only;
    return { [name]: typedValue(field, text.startsWith(`${name}=`) ? text.slice(name.length + 1) : text) };
  }
  const pairs = text.split(/\s+(?=[\p{L}\d_.-]+=)/u).map((pair) => /^([^\s=]+)=(.*)$/s.exec(pair));
  if (pairs.includes(null)) return undefined;
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, name = "", value = ""] = pair ?? [];
      return [name, typedValue(fields.get(name) ?? {}, value.replace(/^"(.*)"$/s, "$1"))];
    }),
  );
}

/** Reads a person's answer to a form, with defaults for the fields that it leaves out. Throws if it does not fit the form. */
export function readFormAnswer(form: JsonObject, text: string): FormAnswer {
  const fields = new Map(fieldsOf(form));
  const action = (["decline", "cancel"] as const).find((word) => word === text.toLowerCase());
  const isChoice =
    fields.size === 1 && [...fields.values()].some((field) => choicesOf(field).some(({ title }) => title === text));
  if (action && !isChoice) return { action };
  const given = valuesIn(text, fields);
  const defaults = [...fields].flatMap(([name, field]) => ("default" in field ? [[name, field.default]] : []));
  const schema = {
    type: "object",
    properties: Object.fromEntries(fields),
    required: listOf(form.required),
    additionalProperties: false,
  };
  const { value, faults } = validate({ ...Object.fromEntries(defaults), ...given }, schema);
  // The cast is safe because the value fits the form, whose fields the MCP SDK has checked to be flat.
  if (given && faults.length === 0) return { action: "accept", content: value as Record<string, string> };
  throw new ToolError(
    "VALIDATION_ERROR",
    `The answer does not fit the form. ${given ? faults.join(" ") : "It names no field."}`,
    {
      next: `The question is still open. ${howToAnswer(form)}`,
    },
  );
}
