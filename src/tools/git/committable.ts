import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { entryAt } from "../../base/files/paths.js";
import type { Git } from "../../base/git/git.js";
import { type GitStatus, readStatus } from "../../base/git/status.js";
import { refuseFiles, refuseUnresolved } from "../../tasks/merging/conflicts.js";

/**
 * Returns the status of the files to commit. Throws if there are none, if conflicts are unresolved, or if the commit
 * would track a file again.
 */
export async function committable(git: Git, pathspecs: string[]): Promise<GitStatus> {
  const status = await readStatus(git, pathspecs);
  if (status.clean && status.inProgress !== "merge") {
    throw new ToolError("CONFLICT", `There is nothing to commit${pathspecs.length > 0 ? " in those paths" : ""}.`, {
      next: "See git.status.",
    });
  }
  await refuseUnresolved(git, status);
  // If it is given paths, git commits what is on disk, which would undo `git rm --cached`.
  const untracking = status.files.filter(
    (file) => pathspecs.length > 0 && file.status === "deleted" && file.staged && entryAt(join(git.root, file.path)),
  );
  refuseFiles(
    untracking,
    (names) => `A commit with paths would track ${names} again, after git rm --cached.`,
    "Commit without paths, or run git commit through shell.run.",
  );
  return status;
}
