import { existsSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { isWithin } from "../../base/files/paths.js";
import { isSocketPath } from "../../base/network/hosts.js";
import { packagePath } from "../../base/package.js";
import { expandHome } from "../../base/process/which.js";
import { userSettingsFolder } from "../../base/settings/settings.js";
import { userStateFolder } from "../../base/state-folders.js";
import { HOME_SECRETS } from "../secrets/secret-files.js";
import type { PathRule } from "./backends/backend.js";
import { gitFolderRules } from "./git/folder.js";
import { keyringSockets, toolchainPaths } from "./home.js";
import type { SandboxSpec } from "./spec.js";

const SHARED_TEMPORARY = ["/tmp", "/var/tmp"];

/** The rules for those of `paths` that exist. A link is followed, and can still be used under its own name. */
export function rulesFor(access: PathRule["access"], paths: string[]): PathRule[] {
  return paths.flatMap((path) => {
    if (!existsSync(path)) return [];
    const real = realpathSync.native(path);
    return [
      { path: real, access },
      ...(real === path || access === "hidden" ? [] : [{ path, access, from: real, isLink: true }]),
    ];
  });
}

/** The direct children of the temporary folders that contain a `needed` path, and so must stay visible. */
function keptTemporary(needed: string[]): string[] {
  return [...SHARED_TEMPORARY, tmpdir()].flatMap((parent) =>
    needed
      .filter((path) => path !== parent && isWithin(parent, path))
      .map((path) => join(parent, path.slice(parent.length).split("/")[1] ?? "")),
  );
}

/** The rules for the machine as a whole: what is hidden, and what is shown again because programs need it. */
function machineRules({ confinement, checkout, mainCheckout, temporary, git }: SandboxSpec, env: NodeJS.ProcessEnv) {
  const home = homedir();
  const needed = [...toolchainPaths(env), ...(git?.files ?? []), packagePath(), mainCheckout, ...checkout.gitDirs];
  // Programs write their settings here, and may fail if they cannot. Nothing of it is kept.
  const scratch = [".config", ".pki"].map((name): PathRule => ({ path: join(home, name), access: "scratch" }));
  const homeRules = [
    ...rulesFor("hidden", [home, ...HOME_SECRETS.map((secret) => join(home, secret))]),
    ...(existsSync(home) ? scratch : []),
  ];
  return [
    // A socket accepts connections even if it is read-only, and Docker's or D-Bus's would be a way out of the sandbox.
    ...rulesFor("scratch", ["/run", "/var/tmp"]),
    ...rulesFor("hidden", [tmpdir()]),
    ...rulesFor("read", [
      ...keptTemporary([...needed, checkout.root, home]),
      "/etc/resolv.conf",
      "/run/current-system",
    ]),
    ...(confinement.logsIn ? rulesFor("read", keyringSockets(env)) : home === "/" ? [] : homeRules),
    ...rulesFor("read", needed),
    { path: "/tmp", access: "write", from: temporary, variable: "TMPDIR" } satisfies PathRule,
  ];
}

function checkoutRules(spec: SandboxSpec): PathRule[] {
  const { confinement, checkout, mainCheckout, governing } = spec;
  const { root, stateFolder } = checkout;
  const access = confinement.writable ? "write" : "read";
  const governed = governing.map((path) => join(root, path));
  const inside = (rules: PathRule[]) => rules.filter(({ path, from }) => !from && isWithin(root, path));
  return [
    ...rulesFor("read", [mainCheckout, userSettingsFolder()]),
    ...rulesFor("hidden", [userStateFolder()]),
    ...rulesFor(access, [root]),
    // A folder with a rule of its own cannot be renamed, which would move a governing file out of its place.
    ...inside(rulesFor(access, governed.map(dirname))).map((rule) => ({ ...rule, isPinned: true })),
    ...inside(rulesFor("read", governed)),
    ...rulesFor("read", [join(root, ".git")]),
    ...gitFolderRules(spec),
    ...rulesFor("hidden", [stateFolder, ...(confinement.hidden ?? [])]),
  ];
}

/**
 * What a sandboxed process may do with each path. The rule with the longest path decides, and among rules for the same
 * path, the last. `more` are the rules for package managers and git.
 */
export function pathRulesOf(spec: SandboxSpec, env: NodeJS.ProcessEnv, more: PathRule[]): PathRule[] {
  const { confinement, checkout, mainCheckout } = spec;
  const resolved = (root: string, paths: string[]) => paths.map((path) => resolve(root, expandHome(path)));
  const shown = (confinement.shown ?? []).filter(
    (path) => !isWithin(checkout.root, path) && !path.startsWith("/proc/"),
  );
  return [
    ...machineRules(spec, env),
    ...more,
    ...rulesFor("read", [
      ...resolved(mainCheckout, spec.readable),
      ...shown,
      ...confinement.hosts.filter(isSocketPath),
    ]),
    ...(confinement.writable ? rulesFor("write", resolved(checkout.root, spec.writable)) : []),
    ...checkoutRules(spec),
  ];
}
