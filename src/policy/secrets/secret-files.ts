import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { HOSTS } from "../../hosts/hosts.js";

/** Well-known secret files, as globs in the style of .gitignore, so that ripgrep can be given them too. */
export const SECRET_GLOBS = [
  ".env",
  ".env.*",
  "*.env",
  ".envrc",
  ".dev.vars",
  "id_rsa",
  "id_dsa",
  "id_ecdsa",
  "id_ed25519",
  "id_ecdsa_sk",
  "id_ed25519_sk",
  "*.pem",
  "*.key",
  "*.p12",
  "*.pfx",
  "*.ppk",
  "*.jks",
  "*.keystore",
  ".netrc",
  "_netrc",
  ".pgpass",
  ".pypirc",
  ".git-credentials",
  ".htpasswd",
  "credentials.json",
  ".credentials.json",
  "*.tfstate",
  "*.toolcrib-secret",
  "manifest.config.local.json",
  ".vault-token",
  ".s3cfg",
  ".my.cnf",
];

export const SECRET_IF_IGNORED_GLOBS = [
  ".npmrc",
  ".yarnrc.yml",
  "pip.conf",
  "*.tfvars",
  "*.tfvars.json",
  ".secrets",
  "*.secrets",
  ...["yaml", "yml", "toml", "json", "ini", "properties"].flatMap((ending) =>
    ["secret", "secrets", "secrets.*", "*.secrets", "credentials"].map((name) => `${name}.${ending}`),
  ),
  "auth.json",
  "local.settings.json",
  "*service-account*.json",
  "kubeconfig",
  ".mcp.json",
];

/** Folders and files under a home folder that hold credentials. */
const CREDENTIALS = [
  ".ssh",
  ".gnupg",
  ".aws",
  ".azure",
  ".kube",
  ".docker/config.json",
  ".config/gh",
  ".config/glab-cli",
  ".config/gcloud",
  ...HOSTS.flatMap(({ credentials = [] }) => credentials),
  ".netrc",
  ".pgpass",
  ".pypirc",
  ".git-credentials",
];

/** Files that hold credentials in the home folder, but are ordinary settings inside a project. */
const HOME_ONLY_SECRETS = [
  ".npmrc",
  ".yarnrc.yml",
  ".cargo/credentials",
  ".cargo/credentials.toml",
  ".m2/settings.xml",
  ".gradle/gradle.properties",
  ".gem/credentials",
];

export const HOME_SECRETS = [...CREDENTIALS, ...HOME_ONLY_SECRETS];

/** These globs use only `*`. A glob library would take a hook 5 ms to compile them. */
const patternOf = (globs: string[]) =>
  new RegExp(`^(?:${globs.join("|").replaceAll(".", "\\.").replaceAll("*", ".*")})$`, "is");
const SECRET_NAMES = patternOf(SECRET_GLOBS);
const SECRET_IF_IGNORED_NAMES = patternOf(SECRET_IF_IGNORED_GLOBS);
const SYSTEM_SECRETS = /^\/proc\/.*\/environ$|^\/etc\/g?shadow$/i;
/** Names that look secret but are not, such as `.env.example`, `id_rsa.pub` and `app.env.ts`. */
const HARMLESS = /[./](example|sample|template|dist|defaults|schema|pub)(\.env)?$|\.env\.(d\.)?[cm]?[jt]s$/i;

/** Whether `path` (absolute, or relative to a checkout's root) names a well-known secret file. */
export function isSecretFile(path: string): boolean {
  const plain = path.replaceAll("\\", "/");
  if (isAbsolute(path) && HOME_ONLY_SECRETS.some((file) => path === join(homedir(), file))) return true;
  const enclosed = `/${plain.toLowerCase()}/`;
  const isSecret =
    // Windows ignores dots and spaces at the end of a name.
    SECRET_NAMES.test(plain.slice(plain.lastIndexOf("/") + 1).replace(/(?<![. ])[. ]+$/, "")) ||
    CREDENTIALS.some((known) => enclosed.includes(`/${known.toLowerCase()}/`)) ||
    SYSTEM_SECRETS.test(plain);
  return isSecret && !HARMLESS.test(`/${plain}`);
}

/** Whether a file of this name holds secrets if git ignores it. One that is tracked is usually plain settings, or a template. */
export const mayBeSecretFile = (path: string): boolean =>
  SECRET_IF_IGNORED_NAMES.test(path.slice(path.lastIndexOf("/") + 1)) && !HARMLESS.test(`/${path}`);
