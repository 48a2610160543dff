import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseEnv } from "node:util";
import { unavailable } from "../../base/errors.js";
import { readSmallText } from "../../base/formats/small-text.js";
import type { Repository } from "../../base/git/repository.js";
import { NETWORK_VARIABLES } from "../../base/network/variables.js";
import { inheritedEnvironment } from "../../base/process/environment.js";
import { which } from "../../base/process/which.js";
import type { SandboxRequest } from "../../policy/sandbox/request.js";
import type { Place } from "../../policy/sandbox/sandbox.js";
import { isSecretName, secretsIn } from "../../policy/secrets/secrets.js";
import { addressOf, Filler, mapValues } from "../filler.js";
import { configFileOf } from "../manifest-files.js";
import { passwordsIn } from "./argument-passwords.js";
import { importedSecrets } from "./connection/credentials.js";
import { isPerTask, type ServerConfig } from "./server-config.js";

/** The only variables that a server inherits, beside those for the network: the ones that programs need in order to run. */
const BASIC_VARIABLES =
  /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+_(HOME|DIR)|APPDATA|LOCALAPPDATA|USERPROFILE|SYSTEM(ROOT|DRIVE)|PROGRAMFILES|PATHEXT|COMSPEC|TE?MP)$/i;
const SCRIPT = /^[^-].*\.([cm]?[jt]s|py|rb|sh|jar)$/;

/** The checkout that a server works for, with its task's variables. */
export interface ServerCheckout {
  root: string;
  variables: NodeJS.ProcessEnv;
  /** What the sandbox needs to know of the task, if the server runs in there. */
  place?: Place;
  requested?: SandboxRequest | undefined;
}

/** A per-task server works in the call's checkout. A shared server always works in the main checkout. */
export const checkoutFor = (config: ServerConfig, { main }: Repository, checkout: ServerCheckout): ServerCheckout =>
  isPerTask(config) ? checkout : { root: main, variables: {}, requested: checkout.requested };

export interface Program {
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

export interface Address {
  url: URL;
  headers: Record<string, string>;
  oauth: Record<string, string>;
}

/** A server's config with its placeholders filled in. `secrets` lists the values in it that results must not show. */
export type Endpoint = (Program | Address) & { secrets: string[] };

function programOf(words: string[], cwd: string, env: NodeJS.ProcessEnv, inMain: (path: string) => string): string[] {
  // A config written for Windows may start with `cmd /c`, which is dropped on other systems.
  const needlessShell =
    process.platform !== "win32" && /^cmd(\.exe)?$/i.test(words[0] ?? "") && /^\/c$/i.test(words[1] ?? "");
  const [command = "", ...args] = needlessShell
    ? words.slice(2).flatMap((word, _index, all) => (all.length > 1 ? word : word.split(/\s+/)))
    : words;
  // A new worktree has no installed packages or build output yet, so fall back to the main checkout's files.
  const local = `./node_modules/.bin/${command}`;
  const places = command.includes("/") ? [command, inMain(command)] : [command, local, inMain(local)];
  const program = places.map((place) => which(place, { cwd, env })).find(Boolean);
  if (!program) throw unavailable(`its program, ${command}, was not found`, "install it or mend the server's command");
  const located = (word: string) =>
    SCRIPT.test(word) && !existsSync(resolve(cwd, word)) && existsSync(inMain(word)) ? inMain(word) : word;
  return [program, ...args.map(located)];
}

/**
 * Fills in a server's placeholders. If one has no value, this throws `UNAVAILABLE` rather than pass it on unfilled. The
 * error names what is missing, and never shows a variable's value.
 */
export function endpointOf(
  config: ServerConfig,
  repository: Repository,
  { root, variables }: ServerCheckout,
): Endpoint {
  const inherited = inheritedEnvironment();
  const imported = importedSecrets(repository, config.name).read();
  const fromFile: NodeJS.Dict<string> = {};
  const filler = new Filler(config, root, [imported, variables, fromFile, inherited]);
  const fill = filler.fill.bind(filler);

  if (config.envFile) {
    const files = [root, repository.main].map((workspace) =>
      resolve(workspace, fill(config.envFile ?? "", { workspace })),
    );
    const text = files.map((file) => readSmallText("", file, [])).find((content) => content !== undefined);
    if (text === undefined) throw unavailable(`its envFile, ${config.envFile}, was not found`, "create it");
    Object.assign(fromFile, parseEnv(text));
  }
  const words = [fill(config.command ?? ""), ...(config.args ?? []).map((word) => fill(word, { bare: false }))];
  const own = { ...fromFile, ...mapValues(config.env, (value, key) => fill(value, { secret: isSecretName(key) })) };
  const folder = resolve(root, fill(config.cwd ?? "."));
  const url = fill(config.url ?? "");
  const inMain = (path: string) => resolve(folder, path).replace(join(root, "/"), () => join(repository.main, "/"));
  const cwd = existsSync(folder) ? folder : inMain(".");
  const headers = filler.headers(config.headers);
  const oauth = mapValues(config.oauth, (value, key) => fill(value, { secret: isSecretName(key) }));
  filler.requireValues();

  const address = config.url && addressOf(url, headers);
  const all = filler.secrets(headers, [...Object.values(imported).flatMap((value) => value ?? []), ...secretsIn(own)]);
  if (address) return { url: address, headers, oauth, secrets: all };
  if (!existsSync(cwd))
    throw unavailable(`its working folder, ${config.cwd}, is not there`, `mend cwd in ${configFileOf(config)}`);
  const env = {
    ...Object.fromEntries(
      Object.entries(inherited).filter(([name]) => BASIC_VARIABLES.test(name) || NETWORK_VARIABLES.includes(name)),
    ),
    ...variables,
    ...own,
  };
  return { argv: programOf(words, cwd, env, inMain), cwd, env, secrets: [...all, ...passwordsIn(words)] };
}
