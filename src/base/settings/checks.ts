import { isObject } from "../formats/json.js";
import { normalizeKeys } from "../nearest.js";
import { flag, readList, type Setting, texts } from "./setting.js";

export interface Check {
  command: string;
  /** The files that the check's result depends on, as .gitignore patterns. By default, all files. */
  paths?: string[];
  /** Set if the command cannot work in the sandbox. Each person approves that once. */
  sandbox?: false;
}

function readCheck(raw: unknown): Check | undefined {
  if (typeof raw === "string") return { command: raw.trim() };
  if (!isObject(raw)) return undefined;
  const { run, command = run, paths: written = [], sandbox: given = true, ...unknown } = normalizeKeys(raw);
  const paths = texts("").read(written);
  const sandbox = flag(true, "").read(given);
  if (
    typeof command !== "string" ||
    !command.trim() ||
    !paths ||
    sandbox === undefined ||
    Object.keys(unknown).length > 0
  )
    return undefined;
  return { command: command.trim(), ...(paths.length > 0 && { paths }), ...(!sandbox && { sandbox }) };
}

export function checks(description: string): Setting<Check[]> {
  const asTable = {
    type: "object",
    required: ["command"],
    additionalProperties: false,
    properties: {
      command: { type: "string" },
      paths: { type: "array", items: { type: "string" } },
      sandbox: { type: "boolean" },
    },
  };
  return {
    description,
    default: [],
    expected:
      'a list of commands, each as text, as { command = "pytest", paths = ["api"] } or as { command = "make e2e", sandbox = false }',
    jsonSchema: { type: "array", items: { anyOf: [{ type: "string" }, asTable] } },
    read: (raw) => readList(raw, readCheck)?.filter(({ command }) => command),
  };
}
