import { isObject } from "../formats/json.js";
import { normalizeKeys } from "../nearest.js";
import { choice, readList, type Setting } from "./setting.js";

/** The decisions, in order from the loosest to the strictest. */
export const DECISIONS = ["allow", "ask", "deny"] as const;

export type Decision = (typeof DECISIONS)[number];

export interface Rule {
  /** A tool's name, in which `*` is a wildcard. */
  tool: string;
  /** The leading words of a command, as one line or as a list. */
  command?: string | string[];
  decision: Decision;
}

const decisions = choice("ask", DECISIONS, "");

export function readRule(raw: unknown): Rule | undefined {
  if (!isObject(raw)) return undefined;
  const { tool = "*", command, decision: written, ...unknown } = normalizeKeys(raw);
  const decision = decisions.read(written);
  // Reject unknown keys, because a misspelt `command` would turn a narrow rule into one for the whole tool.
  if (!decision || typeof tool !== "string" || !tool.trim() || Object.keys(unknown).length > 0) return undefined;
  if (command === undefined) return Object.keys(raw).length > 1 ? { tool: tool.trim(), decision } : undefined;
  const words: unknown[] = [command].flat();
  if (!words.every((word) => typeof word === "string")) return undefined;
  // A list holds the words of one command. A space in its first item suggests a list of commands, so reject that.
  if (Array.isArray(command) && /\s/.test(words[0] ?? "")) return undefined;
  // Reject a command that is only wildcards and punctuation, because it would match every command.
  if (!/[^\s*:"']/.test(words.join(""))) return undefined;
  return { tool: tool.trim(), command: typeof command === "string" ? command : words, decision };
}

export const RULES: Setting<Rule[]> = {
  description: "The strictest matching rule wins over the effect's default. The rules of all files apply together.",
  default: [],
  expected:
    'tables under [[policy.rules]], each with a tool or a command, a decision of "allow", "ask" or "deny", and no other key',
  jsonSchema: {
    type: "array",
    items: {
      type: "object",
      required: ["decision"],
      additionalProperties: false,
      properties: { tool: { type: "string" }, command: { type: "string" }, decision: { enum: DECISIONS } },
    },
  },
  read: (raw) => readList(raw, readRule),
  merge: (current, wanted, trusted) => [
    ...current,
    ...wanted.filter(({ decision }) => trusted || decision !== "allow"),
  ],
};
