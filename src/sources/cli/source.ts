import type { Runner, Source, SourceConfig } from "../source.js";
import type { CliBinding } from "./tools.js";

const runner: Runner<CliBinding> = {
  origin: ({ command }) => `the command ${command}`,
  variables: ({ env }) => env,
  load: async ({ binding }) => (await import("./tools.js")).loadCli(binding),
};

/** The programs that `agent-tools.yaml` lists, as tools named `cli.ID`. */
export const cliSource: Source<Required<SourceConfig>> = {
  kind: "cli",
  byDefault: { path: "agent-tools.yaml" },
  read: async ({ path }, { root, readCache }) => [
    await readCache.cached(`cli ${path}`, async () => (await import("./tools.js")).readCliTools(root, path)),
  ],
  runners: { cli: runner },
};
