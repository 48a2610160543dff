import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Checkout } from "../../base/files/paths.js";
import { cachedHooksPath } from "../../base/git/config.js";
import { gitIn } from "../../base/git/git.js";
import { expandHome } from "../../base/process/which.js";
import { readSettings } from "../../base/settings/settings.js";
import { lazy } from "../../base/waiting.js";
import { declaredReadsOf } from "../../catalog/discovery/discover.js";
import type { Situation } from "../../policy/action.js";
import { governingPaths } from "../../policy/governing.js";
import { listGrants } from "../../policy/grants.js";
import { sandboxIsOff } from "../../policy/sandbox/state.js";
import { isTrusted } from "../../policy/trust.js";
import { CONFIG_FILE, LOCAL_CONFIG_FILE } from "../../sources/manifest-files.js";
import type { HookEvent } from "./event.js";

/** The folders and files that the repository's tools are defined in, if it has chosen its own. */
async function sourcePaths({ repository: { main } }: HookEvent): Promise<string[]> {
  const files = [CONFIG_FILE, LOCAL_CONFIG_FILE].filter((file) => existsSync(join(main, file)));
  if (files.length === 0) return [];
  const { readConfig } = await import("../../sources/config.js");
  return (await readConfig(main)).sources.flatMap(({ config }) => config.path ?? []);
}

/**
 * What policy needs to know, read from files without opening a portal. `inCheckout` completes it for one checkout. The host runs
 * the call itself, so there is no sandbox unless the settings require one, or nobody is there.
 */
export async function readSituation(event: HookEvent, signal: AbortSignal) {
  const { repository, stateFolder } = event;
  const { main } = repository;
  const trusted = isTrusted(repository);
  const loaded = await readSettings(main, trusted);
  const { settings } = loaded;
  const cache = (name: string) => join(stateFolder, "cache", name);
  const declaredReads = lazy(async () => (trusted ? declaredReadsOf(main, cache("agent-tools.json")) : new Map()));
  const sandbox = lazy(async () => new (await import("../../policy/sandbox/sandbox.js")).Sandbox(repository));
  const inCheckout = (checkout: Checkout): Situation => ({
    ...loaded,
    mainCheckout: main,
    signal,
    secrets: [],
    runTask: event.runTask,
    trusted: () => trusted,
    async sandbox() {
      if (settings.sandbox.mode !== "required" && !event.runTask)
        return { on: false, why: "the host runs it", fix: "" };
      const state = await (await sandbox()).state();
      if (!state.on && event.runTask) throw sandboxIsOff(state);
      return state;
    },
    governing: lazy(async () => {
      const hooks = await cachedHooksPath(repository, cache("hooks-path"));
      return governingPaths(checkout.root, [expandHome(hooks), ...(await sourcePaths(event))]);
    }),
    declaredReads,
    unkept: async (paths) =>
      (await import("../../checkpoints/unkept.js")).unkeptAt({ checkout, settings, signal }, paths),
    grants: () => listGrants(repository),
    denials: async () =>
      (await import("./approval.js")).inPortal(event, ({ store }) => store.approvals.denials(checkout.root)),
    filesOf: async (root) => (await import("../../tasks/verification/evidence.js")).workingTree(gitIn(root, signal)),
  });
  return { settings, declaredReads, sandbox, inCheckout };
}
