import type { JsonObject } from "../base/formats/json.js";
import type { Effect } from "../policy/effects.js";

export const DEFAULT_TIMEOUT_SECONDS = 120;
export const LONGEST_TIMEOUT_SECONDS = 3600;
/** Checking small values takes far more memory than their JSON does. */
export const MOST_INPUT_VALUES = 100_000;

/** How a tool runs. Its other fields belong to the source that made it, and paths in them start at the root. */
export interface Binding {
  kind: string;
  /** No validator can use the tool's schema, so any object is accepted as input. */
  unchecked?: true;
  [field: string]: unknown;
}

/** What must be there for a tool to work. */
export interface Needs {
  command?: string[];
  env?: string[];
  /** `check` exits with 0 while the user is logged in, and `fix` is what they run to log in. */
  login?: { check: string[]; fix: string };
}

/** The input of a tool that passes arguments on to a program. */
export const ARGUMENTS_INPUT: JsonObject = {
  type: "object",
  properties: {
    args: { type: "array", items: { type: "string" }, description: "One item per argument; there is no shell." },
  },
  additionalProperties: false,
};

/** One tool in a manifest: all that the portal needs to find, show and validate it without loading its code. */
export interface ToolEntry<OwnBinding extends Binding = Binding> {
  name: string;
  category: string;
  description: string;
  inputSchema: JsonObject;
  /** Where the effect depends on the input, the gravest that the tool has of itself. */
  effect: Effect;
  binding: OwnBinding;
  /** In seconds. */
  timeout: number;
  needs?: Needs;
  example?: JsonObject;
  notes?: string;
  /** Other words that someone might search for it by. */
  keywords?: string;
  /** What an MCP server says of its structured results. */
  outputSchema?: JsonObject;
  /** How its server's definition differs from the recorded one. No manifest holds this. */
  unrecorded?: "changed" | "new";
}

export interface BuiltinManifest {
  tools: ToolEntry[];
  /** The names shown in steering unless a repository's rules say otherwise. */
  core: string[];
}
