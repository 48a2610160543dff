import type { Runner, Source } from "../source.js";
import type { ProjectBinding } from "./tools.js";

const runner: Runner<ProjectBinding> = {
  origin: ({ file }) => file,
  listedAs: "Project scripts, each with {args?: string[]}",
  load: async ({ binding }) => (await import("./tools.js")).loadProjectScript(binding),
};

/** The scripts of package.json, the targets of a Makefile and the recipes of a justfile, as `run.NAME`. */
export const projectSource: Source = {
  kind: "project",
  byDefault: {},
  read: async (_config, { root, readCache }) => [
    await readCache.cached("project", async () => (await import("./tools.js")).readProjectTools(root)),
  ],
  runners: { project: runner },
};
