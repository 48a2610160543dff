import { stateFolder } from "../../base/files/state-folders.js";
import { locateRepository } from "../../base/git/repository.js";
import { Glance } from "../../base/glance.js";
import { inheritedEnvironment } from "../../base/process/environment.js";
import { hasBarePath } from "../../base/process/login-shell.js";
import { type LoadedSettings, watchSettings } from "../../base/settings/settings.js";
import { type Availability, createAvailability } from "../../catalog/availability.js";
import { watchHooksPath } from "../../policy/governing.js";
import { Sandbox } from "../../policy/sandbox/sandbox.js";
import { secretsIn } from "../../policy/secrets/secrets.js";
import { watchTrust } from "../../policy/trust.js";
import { LiveCatalog } from "../../sources/live-catalog.js";
import { Servers } from "../../sources/mcp/servers.js";
import { Locks } from "../../store/locks.js";
import type { Store } from "../../store/records.js";
import { createStore } from "../../store/store.js";
import type { Call } from "../call.js";
import { type StrayEdits, watchStrayEdits } from "../execute/stray-edits.js";
import { Telemetry } from "../telemetry/telemetry.js";
import { headerSecretsIn, wantsSpans } from "../telemetry/variables.js";
import { type Inheritance, useLoginShell } from "./login-shell.js";
import { Residents } from "./residents.js";
import { databaseSecrets, sharingOf } from "./team-store.js";

/** What the calls of one portal share. */
export interface Services extends Inheritance {
  stateFolder: string;
  store: Store;
  locks: Locks;
  strayEdits: StrayEdits;
  servers: Servers;
  residents: Residents;
  /** Present where the OpenTelemetry variables ask for spans. */
  telemetry: Telemetry | undefined;
  glance: Glance;
  trusted(): boolean;
  settings(): Promise<LoadedSettings>;
  catalog: LiveCatalog;
  availability: Availability;
  sandbox: Sandbox;
  hooksPath(): Promise<string>;
  /** The calls in flight, by trace id. */
  calls: Map<string, Call>;
}

/** With the portal's own credentials. The longest comes first, so that none is left half masked. */
const withOwnSecrets = (secrets: string[]): string[] =>
  [...new Set([...secrets, ...headerSecretsIn(inheritedEnvironment()), ...databaseSecrets()])].sort(
    (a, b) => b.length - a.length,
  );

export function createServices(cwd: string): Services {
  const repository = locateRepository(cwd);
  const folder = stateFolder(repository);
  const sandbox = new Sandbox(repository);
  const locks = new Locks(folder);
  const glance = new Glance();
  const trusted = glance.once(watchTrust(repository));
  const residents = new Residents();
  let secrets = withOwnSecrets(secretsIn(process.env));
  const shared = {
    repository,
    stateFolder: folder,
    store: createStore(folder, locks, sharingOf(repository)),
    locks,
    get secrets() {
      return secrets;
    },
    // They are set anew once the login shell has been asked.
    set secrets(found) {
      secrets = withOwnSecrets(found);
    },
    login: { isBare: hasBarePath() },
    strayEdits: watchStrayEdits(),
    glance,
    trusted,
    settings: glance.once(watchSettings(repository.main, trusted)),
    catalog: new LiveCatalog(repository, { glance, trusted }),
    availability: createAvailability(sandbox.inspection),
    sandbox,
    hooksPath: watchHooksPath(repository),
    residents,
    telemetry: wantsSpans(process.env)
      ? residents.get("telemetry", () => new Telemetry({ ...process.env }))
      : undefined,
    calls: new Map<string, Call>(),
  };
  const services: Services = Object.assign(shared, {
    servers: new Servers(shared, async () => useLoginShell(services, (await shared.settings()).settings, true)),
  });
  return services;
}
