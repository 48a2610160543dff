import { NOT_TRUSTED } from "../../policy/trust.js";
import type { Runner, Source, SourceConfig } from "../source.js";
import { type ModuleBinding, type ScriptBinding, TOOLS_FOLDER } from "./bindings.js";

const listedAs = "Its own; tools.describe shows each";

const script: Runner<ScriptBinding> = {
  origin: ({ file }) => file,
  listedAs,
  lacks: ({ needs, binding }, { unmet }) =>
    unmet({ ...needs, command: [...(needs?.command ?? []), ...binding.run.slice(0, 1).flat()] }),
  async load(entry) {
    const { bindScript } = await import("./run-yaml.js");
    return { sandboxFields: "added", bind: (input) => bindScript(entry, input) };
  },
};

const module: Runner<ModuleBinding> = {
  origin: ({ file }) => file,
  listedAs,
  // Unlike a YAML tool, whose command a person can read and approve, a module must be run even to preview it.
  lacks: async ({ needs = {} }, { trusted, unmet }) => (trusted() ? unmet(needs) : NOT_TRUSTED),
  async load(entry) {
    const { bindModule } = await import("./run-module.js");
    return { sandboxFields: "added", bind: (input) => bindModule(entry, input) };
  },
};

/** A repository's own tools, written in YAML or TypeScript. */
export const scriptsSource: Source<Required<SourceConfig>> = {
  kind: "scripts",
  byDefault: { path: TOOLS_FOLDER },
  read: async ({ path }, context) => (await import("./read.js")).readToolFiles(path, context),
  runners: { script, module },
};
