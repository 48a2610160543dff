import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { entryAt, namesIn } from "../../base/files/paths.js";
import { type Git, gitFile } from "../../base/git/git.js";
import type { Repository } from "../../base/git/repository.js";

/** What git, Git LFS and toolcrib keep in a git folder. Git's one-off files, such as MERGE_MSG, have names in capitals. */
const KNOWN =
  /^([A-Z_]+|.*\.lock|branches|common|commondir|config(\.worktree)?|description|fsmonitor.*|gc\..*|gitdir|hooks|index.*|info|lfs|locked|logs|lost-found|modules|next-index.*|objects|packed-refs.*|rebase-.*|refs|reftable|remotes|rr-cache|sequencer|shallow.*|sharedindex\..*|toolcrib.*|worktrees)$/;

/**
 * A filter may keep its state in git's folder, as git-crypt does with its keys, and each worktree has a git folder of its
 * own. So this links whatever is not git's own into the new worktree's. With links, locking the repository locks all.
 */
export async function shareFilterState({ git: main }: Repository, worktree: Git): Promise<void> {
  const entries = [...new Set(main ? [main.dir, main.commonDir] : [])].flatMap((folder) =>
    namesIn(folder).flatMap((name) => (KNOWN.test(name) ? [] : { name, path: join(folder, name) })),
  );
  if (entries.length === 0) return;
  const { stdout } = await worktree.attempt(["config", "--name-only", "--get-regexp", "^filter\\."]);
  if (!/^filter\.(?!lfs\.)/m.test(stdout.text)) return;
  for (const { name, path } of entries) {
    const link = gitFile(worktree, name);
    if (!entryAt(link)) symlinkSync(path, link, "junction");
  }
}
