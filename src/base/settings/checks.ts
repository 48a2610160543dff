import { isObject } from "../formats/json.js";
import { plainName } from "../nearest.js";
import { type Setting, texts } from "./setting.js";

export interface Check {
  command: string;
  /** The files that its result depends on, as lines of a .gitignore would name them. Without them, all. */
  paths?: string[];
}

function readCheck(raw: unknown): Check | undefined {
  if (typeof raw === "string") return { command: raw.trim() };
  if (!isObject(raw)) return undefined;
  const {
    run,
    command = run,
    paths: written = [],
    ...unknown
  } = Object.fromEntries(Object.entries(raw).map(([key, value]) => [plainName(key), value]));
  const paths = texts("").read(written);
  if (typeof command !== "string" || !command.trim() || !paths || Object.keys(unknown).length > 0) return undefined;
  return { command: command.trim(), ...(paths.length > 0 && { paths }) };
}

export function checks(description: string): Setting<Check[]> {
  const withPaths = {
    type: "object",
    required: ["command"],
    additionalProperties: false,
    properties: { command: { type: "string" }, paths: { type: "array", items: { type: "string" } } },
  };
  return {
    description,
    default: [],
    expected: 'a list of commands, each as text or as { command = "pytest", paths = ["api"] }',
    jsonSchema: { type: "array", items: { anyOf: [{ type: "string" }, withPaths] } },
    read(raw) {
      const all = [raw].flat().map(readCheck);
      return all.every((check) => check !== undefined) ? all.filter(({ command }) => command) : undefined;
    },
  };
}
