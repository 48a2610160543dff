import { existsSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { entryAt, namesIn } from "../../../base/files/paths.js";
import { MADE_FROM } from "../../../base/git/main-checkout.js";
import type { PathRule } from "../backends/backend.js";
import type { SandboxSpec } from "../spec.js";

/** The files that a hook may rewrite: a commit's message, and what tools such as lint-staged save and restore. */
const FOR_HOOKS = /MSG$|^MERGE_(HEAD|MODE)$|\.patch$/;
/** These would change git's settings, or make it run code. */
const CONTROLS = ["commondir", "config.worktree", "hooks", MADE_FROM];

/** A link, such as the one to git-crypt's keys, cannot be made read-only. `guardGitFolder` puts it back instead. */
const targetOf = (path: string) => (entryAt(path)?.isSymbolicLink() ? readlinkSync(path) : undefined);

const writableFolder = ({ git, checkout, confinement }: SandboxSpec) =>
  git?.isHook && confinement.writable ? checkout.gitDirs[0] : undefined;

/**
 * Git's folders are read-only. A hook, though, edits the commit's message there and keeps files of its own. So it may add to
 * its checkout's folder, while all else that is in there stays read-only.
 */
export function gitFolderRules(spec: SandboxSpec): PathRule[] {
  const folder = writableFolder(spec);
  const readOnly = spec.checkout.gitDirs.map((path): PathRule => ({ path, access: "read" }));
  if (!folder) return readOnly;
  const kept = namesIn(folder).filter((name) => !FOR_HOOKS.test(name) && !targetOf(join(folder, name)));
  return [
    ...readOnly,
    { path: folder, access: "write" },
    ...kept.map((name): PathRule => ({ path: join(folder, name), access: "read" })),
  ];
}

/** Returns a function that undoes what a hook must not do to git's folder. Git must not run before that. */
export function guardGitFolder(spec: SandboxSpec): () => void {
  const folder = writableFolder(spec);
  const absent = folder ? CONTROLS.map((name) => join(folder, name)).filter((path) => !existsSync(path)) : [];
  const entries = folder ? namesIn(folder).map((name) => join(folder, name)) : [];
  const links = entries.map((path) => ({ path, target: targetOf(path) }));
  return () => {
    for (const path of absent) rmSync(path, { recursive: true, force: true });
    for (const { path, target } of links) {
      if (!target || targetOf(path) === target) continue;
      rmSync(path, { recursive: true, force: true });
      symlinkSync(target, path);
    }
  };
}
