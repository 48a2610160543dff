import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { readSmallText } from "../../../base/formats/small-text.js";
import { sha256 } from "../../../base/hash.js";
import { ECOSYSTEMS } from "../../commands/packages.js";
import { secretValuesIn } from "../../secrets/file-values.js";
import { isSecretName } from "../../secrets/secrets.js";
import type { PathRule } from "../backends/backend.js";
import { rulesFor } from "../policy.js";
import { type Configuration, readConfiguration, VARIABLES } from "./configuration.js";

/** A reference to a variable, as in `${NPM_TOKEN}` or Maven's `${env.TOKEN}`. */
const REFERENCE = /\$\{(?:env\.)?(\w+)[^}]*\}/g;

/** The logins in `~/.netrc` that are for a registry. pip, uv and Go look there. */
function registryLogins({ hosts }: Configuration): string {
  const logins = (readSmallText(homedir(), ".netrc", []) ?? "").split(/(?=\b(?:machine|default)\s)/);
  return logins
    .filter((login) => hosts.some((host) => host.startsWith(`${/^machine\s+(\S+)/.exec(login)?.[1]}:`)))
    .join("");
}

/**
 * Shows the package managers their configuration. Only a call that is known to run one gets its credentials. Any other,
 * such as a test, gets a copy without them, so it can neither print a token nor publish with it.
 */
export function credentialsFor(configuration: Configuration, packageManagers: string[], sessionFolder: () => string) {
  const ecosystems = packageManagers.flatMap((name) => ECOSYSTEMS.get(name) ?? []);
  const copy = (path: string, text: string): PathRule[] => {
    const from = join(sessionFolder(), sha256(path).slice(0, 12));
    writeFileSync(from, text, { mode: 0o600 });
    return [{ path, access: "read", from }];
  };
  const rules = configuration.files.flatMap(({ path, text, ecosystem }) => {
    const withoutReferences = text.replace(REFERENCE, (whole, name: string) => (isSecretName(name) ? "" : whole));
    const redacted = secretValuesIn(text, 1).reduce((rest, secret) => rest.replaceAll(secret, ""), withoutReferences);
    return ecosystems.includes(ecosystem) || redacted === text ? rulesFor("read", [path]) : copy(path, redacted);
  });
  const logins = ecosystems.length > 0 && registryLogins(configuration);
  const own = configuration.files.filter(({ ecosystem }) => ecosystems.includes(ecosystem));
  const referenced = own.flatMap(({ text }) => [...text.matchAll(REFERENCE)].map(([, name]) => name));
  return {
    rules: [
      ...rules,
      ...rulesFor("read", configuration.certificates),
      ...(logins ? copy(join(homedir(), ".netrc"), logins) : []),
    ],
    needsVariable: (name: string) => referenced.includes(name) || ecosystems.some((each) => VARIABLES[each].test(name)),
  };
}

/** The credentials that a package manager may be given, and that results must not show. */
export function credentialValues(env: NodeJS.ProcessEnv): string[] {
  const configuration = readConfiguration(env);
  return [...configuration.files.map(({ text }) => text), registryLogins(configuration)].flatMap((text) =>
    secretValuesIn(text),
  );
}
