import { homedir } from "node:os";
import { join, resolve, sep } from "node:path";
import { entryAt, isWithin, realLocation, wayTo } from "../base/files/paths.js";
import { fileFingerprint } from "../base/formats/typed-file.js";
import { gitIn } from "../base/git/git.js";
import type { Repository } from "../base/git/repository.js";
import { SETTINGS_FILES } from "../base/settings/settings.js";
import { HOSTS } from "../hosts/hosts.js";

/** What decides what an agent may do, or runs without being asked: settings, tools, hooks, and hosts' configuration. */
const GOVERNING = [
  ...SETTINGS_FILES,
  "agent-tools.yaml",
  ".toolcrib",
  ".husky",
  ".githooks",
  ".pre-commit-config.yaml",
  "lefthook.yml",
  ".lefthook.yml",
  "lefthook-local.yml",
  ...new Set(HOSTS.flatMap(({ governing }) => governing)),
];

function userGitConfigs(): string[] {
  const { GIT_CONFIG_GLOBAL, XDG_CONFIG_HOME } = process.env;
  if (GIT_CONFIG_GLOBAL) return [GIT_CONFIG_GLOBAL];
  return [join(homedir(), ".gitconfig"), join(XDG_CONFIG_HOME || join(homedir(), ".config"), "git/config")];
}

/** Gives git's `core.hooksPath`, and asks git again only when the repository's or the user's configuration has changed. */
export function watchHooksPath({ main, git }: Repository): () => Promise<string> {
  const configs = git ? [join(git.commonDir, "config"), ...userGitConfigs()] : [];
  let last: { fingerprint: string; path: Promise<string> } | undefined;
  return () => {
    const fingerprint = configs.map((file) => fileFingerprint(file)).join();
    const ask = async () =>
      git ? (await gitIn(main).attempt(["config", "--type=path", "core.hooksPath"])).stdout.text.trim() : "";
    if (last?.fingerprint !== fingerprint) last = { fingerprint, path: ask().catch(() => "") };
    return last.path;
  };
}

/** The governing paths of the checkout at `root`, from that root, with wherever links among them lead. */
export function governingPaths(root: string, extraPaths: string[]): string[] {
  const extra = extraPaths.filter(Boolean).map((path) => resolve(root, path));
  // The root has no link in it, so a name right in it leads elsewhere only if it is one.
  const mayLeadElsewhere = (path: string) => {
    const entry = entryAt(root + sep + path);
    return entry && (entry.isSymbolicLink() || path.includes("/"));
  };
  const linked = [...GOVERNING.filter(mayLeadElsewhere).map((path) => join(root, path)), ...extra.filter(entryAt)];
  const inside = [...extra, ...linked.map((path) => realLocation(path))].filter(
    (path) => path !== root && isWithin(root, path),
  );
  return [...new Set([...GOVERNING, ...inside.map((path) => wayTo(root, path))])];
}

/** The governing path that a change at `path` touches. Moving or deleting a folder touches all that is, or would be, in it. */
export function governingAt(path: string, governing: string[]): string | undefined {
  // macOS and Windows take another letter case for the same name.
  const changed = `${path.toLowerCase()}/`;
  return governing.find(
    (candidate) =>
      changed.startsWith(`${candidate.toLowerCase()}/`) || `${candidate.toLowerCase()}/`.startsWith(changed),
  );
}
