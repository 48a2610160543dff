import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Checkout } from "../../base/files/paths.js";
import { cachedHooksPath } from "../../base/git/config.js";
import { expandHome } from "../../base/process/which.js";
import { readSettings } from "../../base/settings/settings.js";
import { lazy } from "../../base/waiting.js";
import { declaredReadsOf } from "../../catalog/discovery/discover.js";
import type { Situation } from "../../policy/action.js";
import { governingPaths } from "../../policy/governing.js";
import { listGrants } from "../../policy/grants.js";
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
 * the call itself, so there is no sandbox unless the settings require one.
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
    trusted: () => trusted,
    sandbox: async () =>
      settings.sandbox.mode === "required"
        ? (await sandbox()).state()
        : { on: false, why: "the host runs it", fix: "" },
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
    // Only a call that asks to leave the sandbox is bound to the files, and a host's cannot ask that.
    filesOf: async () => "",
  });
  return { settings, declaredReads, sandbox, inCheckout };
}
