import { join } from "node:path";
import { watchGitConfig } from "../../base/git/config.js";
import { locateRepository } from "../../base/git/repository.js";
import { hasBarePath } from "../../base/process/login-shell.js";
import { expandHome } from "../../base/process/which.js";
import { RequestCache } from "../../base/request-cache.js";
import { type LoadedSettings, watchSettings } from "../../base/settings/settings.js";
import { stateFolder } from "../../base/state-folders.js";
import { type Availability, createAvailability } from "../../catalog/availability.js";
import { governingPaths } from "../../policy/governing.js";
import { Sandbox } from "../../policy/sandbox/sandbox.js";
import { CheckoutSecrets } from "../../policy/secrets/checkout-secrets.js";
import { watchTrust } from "../../policy/trust.js";
import { configsOf } from "../../sources/config.js";
import { LiveCatalog } from "../../sources/live-catalog.js";
import { Servers } from "../../sources/mcp/servers.js";
import { mcpSource } from "../../sources/mcp/source.js";
import { Locks } from "../../store/locks.js";
import type { Store } from "../../store/records.js";
import { createStore } from "../../store/store.js";
import { sweepSessions } from "../../tasks/agents/open-calls.js";
import { FAMILY_SETTINGS } from "../../tools/families.js";
import type { Call } from "../call.js";
import { Telemetry } from "../telemetry/telemetry.js";
import { wantsSpans } from "../telemetry/variables.js";
import { lazyCheckpointDatabase } from "./checkpoint-database.js";
import { portalSecrets, type ShellState, useLoginShell } from "./login-shell.js";
import { Resources } from "./resources.js";
import { type StrayEdits, watchStrayEdits } from "./stray-edits.js";
import { sharingOf } from "./team-store.js";

/** What the calls of one portal share. */
export interface Services extends ShellState {
  stateFolder: string;
  store: Store;
  locks: Locks;
  checkpoints: ReturnType<typeof lazyCheckpointDatabase>;
  strayEdits: StrayEdits;
  checkoutSecrets: CheckoutSecrets;
  servers: Servers;
  resources: Resources;
  /** Present if the OpenTelemetry environment variables ask for spans. */
  telemetry: Telemetry | undefined;
  cache: RequestCache;
  trusted(): boolean;
  settings(): Promise<LoadedSettings>;
  catalog: LiveCatalog;
  availability: Availability;
  sandbox: Sandbox;
  hooksPath(): Promise<string>;
  /** The paths in the checkout at `root` that govern what agents may do. */
  governing(root: string): Promise<string[]>;
  /** The calls in flight, by trace id. */
  calls: Map<string, Call>;
}

export function createServices(cwd: string): Services {
  const repository = locateRepository(cwd);
  const folder = stateFolder(repository);

  const locks = new Locks(folder);
  const cache = new RequestCache();
  const trusted = cache.memoize(watchTrust(repository));
  const resources = new Resources();
  const catalog = new LiveCatalog(repository, { cache, trusted });
  const gitConfig = watchGitConfig(repository);
  const hooksPath = async () => expandHome((await gitConfig()).values.get("core.hookspath") ?? "");
  const settings = cache.memoize(watchSettings(repository.main, trusted, FAMILY_SETTINGS));
  const governing = async (root: string) => governingPaths(root, [await hooksPath(), ...(await catalog.sourcePaths())]);
  const sandbox = new Sandbox(repository, { settings: async () => (await settings()).settings, gitConfig, governing });
  sandbox.guardAllGit();
  const shared = {
    repository,
    stateFolder: folder,
    store: createStore(folder, locks, sharingOf(repository), () => sweepSessions(folder)),
    locks,
    checkpoints: lazyCheckpointDatabase(folder),
    secrets: portalSecrets(process.env),
    login: { isBare: hasBarePath() },
    strayEdits: watchStrayEdits(),
    checkoutSecrets: new CheckoutSecrets(repository.main, join(folder, "cache")),
    cache,
    trusted,
    settings,
    catalog,
    availability: createAvailability(sandbox.inspection),
    sandbox,
    hooksPath,
    governing,
    resources,
    telemetry: wantsSpans(process.env)
      ? resources.get("telemetry", () => new Telemetry({ ...process.env }))
      : undefined,
    calls: new Map<string, Call>(),
  };
  const services: Services = Object.assign(shared, {
    servers: new Servers({
      ...shared,
      configs: async () => configsOf(mcpSource, await catalog.config()),
      ready: async () => useLoginShell(services, (await shared.settings()).settings, true),
    }),
  });
  return services;
}
