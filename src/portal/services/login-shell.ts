import { homedir } from "node:os";
import type { Repository } from "../../base/git/repository.js";
import { inheritedEnvironment } from "../../base/process/environment.js";
import { adoptLoginShell } from "../../base/process/login-shell.js";
import type { Settings } from "../../base/settings/schema.js";
import { secretsIn } from "../../policy/secrets/secrets.js";
import { isTrusted } from "../../policy/trust.js";
import { headerSecretsIn } from "../telemetry/variables.js";
import { databaseSecrets } from "./team-store.js";

export interface ShellState {
  repository: Repository;
  /** `isBare` means that PATH has only system folders. `done` is set once the login shell has been started. */
  login: { isBare: boolean; done?: Promise<void> };
  /** The values in the environment that must stay out of results and traces. */
  secrets: string[];
}

/** The secrets in `env`, plus the portal's own credentials. The longest come first, so that none is half masked. */
export function portalSecrets(env: NodeJS.ProcessEnv): string[] {
  const secrets = new Set([...secretsIn(env), ...headerSecretsIn(inheritedEnvironment()), ...databaseSecrets()]);
  return [...secrets].sort((a, b) => b.length - a.length);
}

/**
 * Loads the environment of the user's login shell, once. That can take a second, so it happens only if the call runs
 * programs (`needed`), or if PATH is too bare to find the user's tools.
 */
export async function useLoginShell(services: ShellState, { shell }: Settings, needed: boolean): Promise<void> {
  const { repository, login } = services;
  if (!login.done && shell.login && (needed || login.isBare)) {
    // mise and direnv pick tools by the folder that the shell starts in.
    login.done = adoptLoginShell(() => (isTrusted(repository) ? repository.main : homedir())).then(() => {
      services.secrets = portalSecrets(inheritedEnvironment());
    });
  }
  if (needed || login.isBare) await login.done;
}
