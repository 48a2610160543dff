import type { ArgumentTemplate } from "./argument-template.js";

export const TOOLS_FOLDER = ".toolcrib/tools";

/** A tool that is defined in YAML. */
export type ScriptBinding = { kind: "script"; file: string; run: ArgumentTemplate };

/** A tool that is defined in TypeScript. `previews` says that it has a `preview` function. */
export type ModuleBinding = { kind: "module"; file: string; previews?: true };
