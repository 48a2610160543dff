// Finds the main checkout where it is not simply the folder that holds `.git`: beside a bare repository, for a submodule,
// and after `git init --separate-git-dir`.

import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { namesIn } from "../files/paths.js";
import { fileFingerprint, readSmallText } from "../formats/small-text.js";
import { childProcesses } from "../process/process-groups.js";

/** A file in the git folder of each worktree that toolcrib makes. It names the main checkout that it was made from. */
export const MADE_FROM = "toolcrib-main-checkout";

const read = (dir: string, name: string) => readSmallText(dir, name, [])?.trim() ?? "";
const ifCheckout = (path: string) => (path && existsSync(join(path, ".git")) ? realpathSync.native(path) : undefined);

/** Whether git keeps its refs in a database. The files named HEAD and the like then say nothing, and git must be asked. */
export const usesReftable = (dir: string): boolean => existsSync(join(dir, "reftable"));

const askedHeads = new Map<string, { fingerprint: string; ref: string }>();

function askForHead(dir: string): string {
  const fingerprint = fileFingerprint(join(dir, "reftable/tables.list"));
  const known = askedHeads.get(dir);
  if (known?.fingerprint === fingerprint) return known.ref;
  const args = [`--git-dir=${dir}`, "symbolic-ref", "--quiet", "HEAD"];
  const ref = childProcesses().spawnSync("git", args, { encoding: "utf8" }).stdout?.trim() ?? "";
  askedHeads.set(dir, { fingerprint, ref });
  return ref;
}

/** The branch that HEAD names in the git folder `dir`. Undefined if HEAD is detached. */
export const branchOf = (dir: string): string | undefined =>
  /refs\/heads\/(.+)/.exec(usesReftable(dir) ? askForHead(dir) : read(dir, "HEAD"))?.[1];

/** A value in the `[core]` section of a git folder's own configuration. */
function coreSetting(dir: string, key: "bare" | "worktree"): string | undefined {
  const sections = `${read(dir, "config.worktree")}\n${read(dir, "config")}`.split(/^\s*\[/m);
  const core = sections.filter((section) => /^core\]/i.test(section)).join("\n");
  return new RegExp(`^\\s*${key}\\s*=\\s*"?(.*?)"?\\s*$`, "im").exec(core)?.[1];
}

export const isBare = (dir: string): boolean => /^(true|yes|on|1)$/i.test(coreSetting(dir, "bare") ?? "");

/**
 * The worktree that has a bare repository's default branch, or else the one that is named after that branch. A worktree
 * that toolcrib made never counts, so that a task cannot supply its own settings.
 */
export function defaultWorktree(commonDir: string): string | undefined {
  const branch = branchOf(commonDir);
  const worktrees = namesIn(join(commonDir, "worktrees")).flatMap((name) => {
    const dir = join(commonDir, "worktrees", name);
    const dotGit = existsSync(join(dir, MADE_FROM)) ? "" : read(dir, "gitdir");
    const root = dotGit && ifCheckout(dirname(resolve(dir, dotGit)));
    return root ? { dir, root } : [];
  });
  const onBranch = branch ? worktrees.find(({ dir }) => branchOf(dir) === branch) : undefined;
  return (onBranch ?? worktrees.find(({ root }) => basename(root) === branch))?.root;
}

/** The main checkout of the linked worktree whose git folder is `dir`. Undefined if the repository has none. */
export function mainCheckoutOf({ dir, commonDir }: { dir: string; commonDir: string }): string | undefined {
  if (isBare(commonDir)) return defaultWorktree(commonDir) ?? ifCheckout(read(dir, MADE_FROM));
  if (basename(commonDir) === ".git") return dirname(commonDir);
  const configured = coreSetting(commonDir, "worktree");
  return ifCheckout(configured ? resolve(commonDir, configured) : read(dir, MADE_FROM));
}
