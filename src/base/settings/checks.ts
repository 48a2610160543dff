import { isObject } from "../formats/json.js";
import { normalizeKeys } from "../nearest.js";
import { readList, type Setting, texts } from "./setting.js";

export interface Check {
  command: string;
  /** The files that the check's result depends on, as .gitignore patterns. By default, all files. */
  paths?: string[];
}

function readCheck(raw: unknown): Check | undefined {
  if (typeof raw === "string") return { command: raw.trim() };
  if (!isObject(raw)) return undefined;
  const { run, command = run, paths: written = [], ...unknown } = normalizeKeys(raw);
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
    read: (raw) => readList(raw, readCheck)?.filter(({ command }) => command),
  };
}
