import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readSmallText } from "../../base/formats/small-text.js";
import { inheritedEnvironment } from "../../base/process/environment.js";
import type { Launch } from "../../base/process/process.js";
import { isSecretName } from "../secrets/secrets.js";
import { BACKENDS } from "./backends/backends.js";
import { startBroker } from "./git/broker.js";
import { networkOf } from "./network.js";
import { cacheRules } from "./packages/caches.js";
import { readConfiguration } from "./packages/configuration.js";
import { credentialsFor } from "./packages/credentials.js";
import { pathRulesOf } from "./policy.js";
import { noteBlocked } from "./records.js";
import { refusedLocally } from "./refusals.js";
import type { SandboxSpec } from "./spec.js";

/** `env` without the variables that have secret names, except those that are allowed or needed. */
function withoutSecrets(
  env: NodeJS.ProcessEnv,
  { variables, confinement }: SandboxSpec,
  isNeeded: (name: string) => boolean,
) {
  const isSecret = (name: string) => isSecretName(name) || variables.secret.includes(name);
  const mayEnter = (name: string) =>
    confinement.logsIn || !isSecret(name) || variables.allowed.includes(name) || isNeeded(name);
  return Object.fromEntries(Object.entries(env).filter(([name]) => mayEnter(name)));
}

/** A folder for one process's sockets and files, which is made when it is first needed. */
export function temporarySession() {
  let folder: string | undefined;
  return {
    folder: () => (folder ??= realpathSync(mkdtempSync(join(tmpdir(), "toolcrib-")))),
    remove: () => folder && rmSync(folder, { recursive: true, force: true }),
  };
}

/** Returns the means to start processes in the sandbox that `spec` describes. */
export const launchFrom =
  (spec: SandboxSpec): Launch =>
  async (command) => {
    const { confinement, checkout, backend } = spec;
    const own = inheritedEnvironment();
    const session = temporarySession();
    const configuration = readConfiguration(own);
    const credentials = credentialsFor(
      configuration,
      spec.isTrusted ? confinement.packageManagers : [],
      session.folder,
    );
    const env = withoutSecrets(command.env, spec, credentials.needsVariable);
    // Husky's install would fail on the folder of hooks, which is read-only. A task gets that from the main checkout.
    const skipsHusky = confinement.packageManagers.length > 0 && !spec.git?.isHook;
    // uv warns each time that it cannot link from its cache, which is mounted apart.
    const added = { ...(skipsHusky && { HUSKY: "0" }), UV_LINK_MODE: env.UV_LINK_MODE ?? "copy" };
    const network = networkOf(spec, own, configuration);
    const broker = await startBroker({ ...spec, sandbox: spec }, { ...env, ...added }, session.folder);
    const close = async () => {
      await Promise.all([network.close(), broker.close()]);
      session.remove();
    };
    network.policy.sockets.push(...broker.sockets);
    const more = [...cacheRules(spec, own, configuration), ...credentials.rules, ...broker.rules];
    const policy = {
      paths: pathRulesOf(spec, own, more),
      network: confinement.network === "all" ? ("all" as const) : network.policy,
      sessionFolder: session.folder,
    };
    const wrapping = (await BACKENDS[backend.name]()).wrap(backend.program, policy, { ...command, env: broker.env });
    const wrapped = await wrapping.catch((error: unknown) => close().then(() => Promise.reject(error)));
    return {
      ...wrapped,
      async end(output) {
        const sawRefusal = wrapped.close();
        const reachable = [...network.policy.reachablePorts().flat(), ...network.policy.sockets];
        await close();
        if (!network.policy.proxy || policy.network === "all") return;
        const variables = [...Object.values(env), sawRefusal ? readSmallText(checkout.root, ".env", []) : ""];
        const context = [command.argv.join(" "), variables.join(" ")];
        noteBlocked(spec.report, refusedLocally({ output, context, sawRefusal, reachable }));
      },
    };
  };
