import type { ArgumentTemplate } from "./argument-template.js";

export const TOOLS_FOLDER = ".toolcrib/tools";

/** A tool that is defined in YAML. */
export type ScriptBinding = { kind: "script"; file: string; run: ArgumentTemplate };

/**
 * A tool that is defined in TypeScript. `previews` says that it has a `preview` function, and `importsCheckout` that it
 * imports files which an agent can edit, so that it runs in the sandbox.
 */
export type ModuleBinding = { kind: "module"; file: string; previews?: true; importsCheckout?: true };
