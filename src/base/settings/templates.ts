import { isObject } from "../formats/json.js";
import { type Setting, text } from "./setting.js";

export const MAX_PORTS = 20;

/** Matches a placeholder such as `{slug}`, or an environment variable such as `${PATH}`. */
const PLACEHOLDER = /(\$?)\{\s*([A-Za-z_]\w*)\s*\}/g;
const TASK_FIELDS = ["slug", "snake_slug", "id", "branch", "path", "main"];
const BRANCH_FIELDS = ["slug", "id", "user", "stream", "ticket", "date"];

/** The port that a placeholder names: 1 for `port`, 2 for `port2`, and so on. It is 0 for any other name. */
function portNumber(name: string): number {
  const [found, digits] = /^port_?(\d*)$/i.exec(name) ?? [];
  return found && Number(digits || 1) <= MAX_PORTS ? Number(digits || 1) : 0;
}

const placeholdersIn = (template: string) =>
  [...template.matchAll(PLACEHOLDER)].flatMap(([, dollar, name = ""]) => (dollar ? [] : name.toLowerCase()));

/** How many ports a task needs for these templates. */
export const portsNamedIn = (templates: string[]): number =>
  Math.max(0, ...templates.flatMap(placeholdersIn).map(portNumber));

/**
 * Fills in placeholders, in one pass so that inserted values are never expanded. An unknown `{name}` is left as it is.
 */
export function fillTemplate(
  template: string,
  fields: Record<string, string>,
  { ports = [], env }: { ports?: number[]; env?: NodeJS.ProcessEnv } = {},
): string {
  const field = (name: string) =>
    Object.hasOwn(fields, name) ? fields[name] : ports[portNumber(name) - 1]?.toString();
  return template.replace(PLACEHOLDER, (whole, dollar: string, name: string) => {
    if (!dollar) return field(name.toLowerCase()) ?? whole;
    // Treat lower-case `${port}` as a typo for `{port}`. Other names, such as `${PATH}`, are environment variables.
    return (name === name.toLowerCase() ? field(name) : undefined) ?? (env ? (env[name] ?? "") : whole);
  });
}

const listed = (names: string[]) => names.map((name) => `{${name}}`).join(", ");

export const BRANCH_PATTERN: Setting<string> = {
  ...text(`The name of a task's branch, with any of ${listed(BRANCH_FIELDS)}.`),
  default: "task/{slug}",
  expected: `text in quotes, with no placeholder but ${listed(BRANCH_FIELDS)}`,
  read: (raw) =>
    typeof raw === "string" && raw.trim() && placeholdersIn(raw).every((name) => BRANCH_FIELDS.includes(name))
      ? raw.trim()
      : undefined,
};

const isVariable = ([name, value]: [string, unknown]) =>
  /^[A-Za-z_]\w*$/.test(name) &&
  typeof value !== "object" &&
  !String(value).includes("\0") &&
  placeholdersIn(String(value)).every((placeholder) => portNumber(placeholder) || TASK_FIELDS.includes(placeholder));

export const VARIABLES: Setting<Record<string, string>> = {
  description: `Variables for all that a task runs, with any of ${listed(["port", "port2", ...TASK_FIELDS])}.`,
  default: {},
  expected: `a table such as { PORT = "{port}" }, with no placeholder but {port}, {port2} to {port${MAX_PORTS}}, ${listed(TASK_FIELDS)}`,
  jsonSchema: { type: "object", additionalProperties: { type: ["string", "number", "boolean"] } },
  read: (raw) =>
    isObject(raw) && Object.entries(raw).every(isVariable)
      ? Object.fromEntries(Object.entries(raw).map(([name, value]) => [name, String(value)]))
      : undefined,
  merge: (current, wanted, trusted) => (trusted ? { ...current, ...wanted } : current),
};
