import type { JsonObject } from "../base/formats/json.js";
import type { Effect } from "../policy/effects.js";

export const DEFAULT_TIMEOUT_SECONDS = 120;
export const MAX_TIMEOUT_SECONDS = 3600;
/** The limit on items and fields in one input. Validating many small values takes far more memory than their JSON. */
export const MAX_INPUT_VALUES = 100_000;

/** Makes a name that another program chose fit to be the end of a tool's name. */
export const toolNamePart = (name: string): string => name.replace(/[^\p{L}\p{N}_.:/-]/gu, "_").slice(0, 128);

/** How a tool runs. The source that made it defines the other fields. Paths are relative to the repository's root. */
export interface Binding {
  kind: string;
  /** Set if the tool's schema is too faulty to validate with, so any object is accepted as input. */
  unchecked?: true;
  [field: string]: unknown;
}

/** The programs, environment variables and login that a tool needs in order to work. */
export interface Needs {
  command?: string[];
  env?: string[];
  /** `check` is a command that exits with 0 if the user is logged in. `fix` is the command that logs them in. */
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
  /** If the effect depends on the input, this is the most severe effect that the tool itself has. */
  effect: Effect;
  binding: OwnBinding;
  /** In seconds. */
  timeout: number;
  needs?: Needs;
  example?: JsonObject;
  notes?: string;
  /** Other words that someone might use to search for the tool. */
  keywords?: string;
  /** The schema that an MCP server gives for the tool's structured results. */
  outputSchema?: JsonObject;
  /** Set if an MCP server's current definition differs from the recorded one. It is never written to a manifest. */
  unrecorded?: "changed" | "new";
}

export interface BuiltinManifest {
  tools: ToolEntry[];
  /** The names shown in steering unless a repository's rules say otherwise. */
  core: string[];
}
