// The sandbox hides the home folder. This file lists what stays visible, because programs need it.

import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { isWithin, namesIn } from "../../base/files/paths.js";

const words = (text: string) => text.trim().split(/\s+/);

/** Where version managers keep languages and their settings, and where test runners keep browsers. */
const TOOLCHAINS = words(`
  .nvm .fnm .volta .nodenv .asdf .pyenv .rbenv .rvm .rustup .sdkman .jdks .goenv .ghcup .opam .nix-profile sdk
  .tool-versions .python-version .nvmrc .node-version .cargo/bin .cargo/env .local/bin .local/lib .local/pipx
  .local/share/mise .local/state/mise .config/mise .local/share/fnm .local/share/pipx
  .local/share/uv/python .local/share/uv/tools .local/share/gem .virtualenvs .pyenv/versions
  .cache/ms-playwright .cache/puppeteer .cache/Cypress .cache/selenium
  Library/Caches/ms-playwright Library/Caches/Cypress Library/Python Library/Android/sdk .fonts .local/share/fonts`);

/** Variables that name a toolchain's folder, or a file of certificates. */
const PATH_VARIABLES =
  /^((JAVA|ANDROID|RUSTUP|VOLTA|MAVEN|M2|DOTNET)_(HOME|ROOT)|(NVM|FNM|ASDF_DATA|MISE_DATA|SDKMAN)_DIR|PYENV_ROOT|GOROOT|VIRTUAL_ENV|CONDA_PREFIX|UV_PYTHON_INSTALL_DIR|PLAYWRIGHT_BROWSERS_PATH|CHROME_(BIN|PATH)|\w*(CERTS?|CERT_FILE|CERT_DIR|CA_BUNDLE|CAINFO|CAFILE))$/i;

/**
 * What the programs in a folder need: the whole installation if the folder is the `bin` beside a `lib`, and otherwise
 * only itself. A service's CLI often keeps its login beside its `bin`.
 */
function installationOf(folder: string): string {
  const parent = dirname(folder);
  const isShared = isWithin(parent, join(homedir(), ".local"));
  return !isShared && existsSync(join(parent, "lib")) ? parent : folder;
}

/** The installations that the links in a folder lead to, as those in `~/.local/bin` do. */
function linkedInstallations(folder: string): string[] {
  const targets = namesIn(folder).flatMap((name) =>
    existsSync(join(folder, name)) ? realpathSync.native(join(folder, name)) : [],
  );
  return targets
    .filter((target) => dirname(target) !== folder)
    .map((target) => (installationOf(dirname(target)) === dirname(target) ? target : installationOf(dirname(target))));
}

const programPaths = new Map<string, string[]>();

function programsOn(path: string): string[] {
  const folders = [...path.split(delimiter).filter(isAbsolute), dirname(process.execPath)];
  const own = folders.filter((folder) => isWithin(homedir(), folder));
  return [...new Set([...folders, ...own.map(installationOf), ...own.flatMap(linkedInstallations)])];
}

/** The paths that programs and their toolchains are read from. */
export function toolchainPaths(env: NodeJS.ProcessEnv): string[] {
  const key = `${homedir()}\n${env.PATH}`;
  const programs = programPaths.get(key) ?? programsOn(env.PATH ?? "");
  programPaths.set(key, programs);
  const named = Object.entries(env).flatMap(([name, value = ""]) =>
    PATH_VARIABLES.test(name) && isAbsolute(value) ? value : [],
  );
  const paths = [...programs, ...named, ...TOOLCHAINS.map((path) => join(homedir(), path))];
  return paths.filter((path) => !isWithin(path, homedir()));
}

/** The sockets through which a program reaches the desktop's keyring. */
export function keyringSockets({ DBUS_SESSION_BUS_ADDRESS = "", XDG_RUNTIME_DIR }: NodeJS.ProcessEnv): string[] {
  const named = /unix:path=([^,;]+)/.exec(DBUS_SESSION_BUS_ADDRESS)?.slice(1) ?? [];
  return XDG_RUNTIME_DIR ? [...named, join(XDG_RUNTIME_DIR, "bus")] : named;
}
