import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { type Checkout, isWithin } from "../../base/files/paths.js";
import { packagePath } from "../../base/package.js";
import { inheritedEnvironment } from "../../base/process/environment.js";
import { expandHome } from "../../base/process/which.js";
import { userSettingsFolder } from "../../base/settings/settings.js";
import { userStateFolder } from "../../base/state-folders.js";
import { HOME_SECRETS } from "../secrets/secret-files.js";

/** What a sandboxed process may do, beyond reading the machine and writing its temporary folder. */
export interface Confinement {
  /** Whether the process may write to the checkout and the package caches. */
  writable: boolean;
  network: boolean;
  /** Whether the process can read credentials in the home folder, such as ~/.ssh. */
  homeSecrets: boolean;
  /** Secret files to hide from the process. */
  hidden?: string[];
  /** Secret files that a person has allowed the process to read. */
  shown?: string[];
  /** Lets git write objects, refs and the index, but not its config. Used when git's hooks must run in the sandbox. */
  gitWritable?: boolean;
}

export interface SandboxPaths {
  checkout: Checkout;
  mainCheckout: string;
  /** The governing paths, relative to the checkout's root. They are mounted read-only. */
  governing: string[];
  /** Extra writable paths, from the `[sandbox] writable` setting. */
  writable: string[];
  /** The folder to mount as /tmp. The real /tmp is hidden because other programs keep their sockets there. */
  temporary: string;
}

const CACHES = [
  ".cache",
  ".npm",
  ".yarn/berry/cache",
  ".local/share/pnpm/store",
  ".pnpm-store",
  ".bun/install/cache",
  ".cargo/registry",
  ".cargo/git",
  ".cargo/.package-cache",
  "go/pkg",
  ".m2/repository",
  ".gradle/caches",
  ".nuget/packages",
];
const GIT_CONTROLS = ["config", "config.worktree", "hooks", "info", "modules", "commondir", "gitdir"];

const existing = (paths: string[]) => [
  ...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path))),
];
const mount = (flag: string, paths: string[]) => existing(paths).flatMap((path) => [flag, path, path]);
const hide = (paths: string[]) =>
  existing(paths).flatMap((path) =>
    statSync(path).isDirectory() ? ["--tmpfs", path] : ["--dev-bind", "/dev/null", path],
  );

/**
 * The direct children of `parent` that contain a `needed` path, and so must be mounted again after `parent` is hidden.
 */
function keptUnder(parent: string, needed: string[]): string[] {
  return needed
    .filter((path) => path !== parent && isWithin(parent, path))
    .map((path) => join(parent, path.slice(parent.length).split("/")[1] ?? ""));
}

/** The arguments for bwrap, without the command. Later mounts cover earlier ones, so their order matters. */
export function bubblewrapArguments(
  { writable, network, homeSecrets, gitWritable, hidden = [], shown = [] }: Confinement,
  paths: SandboxPaths,
): string[] {
  const { root, gitDirs, stateFolder } = paths.checkout;
  const home = homedir();
  const { PATH = "", XDG_CACHE_HOME = "" } = inheritedEnvironment();
  const onPath = PATH.split(delimiter).filter((folder) => folder.startsWith("/"));
  const needed = [
    ...onPath,
    ...existing([root, paths.mainCheckout, ...gitDirs, home, packagePath(), process.execPath, ...onPath]),
  ];
  const caches = [...CACHES.map((cache) => join(home, cache)), XDG_CACHE_HOME];
  const extra = paths.writable.map((path) => resolve(root, expandHome(path)));
  const governing = paths.governing.map((path) => join(root, path));
  const controls = gitDirs.flatMap((dir) => GIT_CONTROLS.map((name) => join(dir, name)));
  const shownOutside = shown.filter((path) => !isWithin(root, path) && !path.startsWith("/proc/"));
  const governingParents = governing.map(dirname).filter((folder) => folder !== root);
  const governingInside = governing.filter((path) => existsSync(path) && isWithin(root, realpathSync(path)));
  return [
    ...["--die-with-parent", "--unshare-user-try", "--unshare-pid", "--unshare-ipc"],
    // Without this, the root user would keep its capabilities and could remount everything as writable.
    ...["--cap-drop", "ALL"],
    ...(network ? [] : ["--unshare-net"]),
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    // A socket accepts connections even on a read-only mount, and Docker's or D-Bus's would be a way out of the
    // sandbox.
    ...hide(["/run", "/var/run", "/var/tmp"]),
    ...["--bind", paths.temporary, "/tmp", "--setenv", "TMPDIR", "/tmp"],
    ...mount("--ro-bind", [
      ...["/tmp", "/var/tmp"].flatMap((parent) => keptUnder(parent, needed)),
      "/etc/resolv.conf",
      "/run/current-system",
    ]),
    ...(writable ? mount("--bind", [...caches, ...extra]) : []),
    ...(homeSecrets ? [] : hide(HOME_SECRETS.map((secret) => join(home, secret)))),
    ...mount("--ro-bind", shownOutside),
    ...mount("--ro-bind", [paths.mainCheckout, userSettingsFolder()]),
    ...hide([userStateFolder()]),
    ...mount(writable ? "--bind" : "--ro-bind", [root]),
    // A mount point cannot be renamed. This stops a process from moving a governing file by renaming its folder.
    ...(writable ? mount("--bind", governingParents) : []),
    ...mount("--ro-bind", governingInside),
    ...mount("--ro-bind", [join(root, ".git"), ...gitDirs]),
    ...(gitWritable ? [...mount("--bind", gitDirs.toReversed()), ...mount("--ro-bind", controls)] : []),
    ...hide(hidden),
    // If the checkout is the home folder, mounting it has exposed toolcrib's own folders, so hide them again.
    ...hide([stateFolder, ...[userStateFolder(), userSettingsFolder()].filter((folder) => isWithin(root, folder))]),
  ];
}
