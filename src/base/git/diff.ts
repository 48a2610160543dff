import { EXCEPT_TEMPORARY } from "../files/atomic.js";
import type { Captured } from "../process/capture.js";
import { emptyTree } from "./changes.js";
import { noteEncrypted } from "./encrypted.js";
import { type Git, gitFailure, resolveCommit, untrackedFiles } from "./git.js";
import { addCommand } from "./sparse.js";
import { withTempIndex } from "./staging.js";

export interface DiffOptions {
  ref?: string | undefined;
  pathspecs: string[];
  staged?: boolean | undefined;
  stat?: boolean | undefined;
}

/** These flags override user settings that would run a program, or produce a diff that `fs.patch` cannot read. */
export const PLAIN_DIFF_FLAGS = ["--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/"];

/** A summary in which git shortens no path. */
export const WHOLE_PATHS_STAT = ["--stat=5000", "--stat-graph-width=30"];

/** Runs `git diff`. A comparison with the files on disk includes untracked files. The index is not changed. */
export async function diffChanges(git: Git, { ref, pathspecs, staged, stat }: DiffOptions): Promise<Captured> {
  // Before the first commit there is no HEAD, so the base is the empty tree.
  const base = (await resolveCommit(git, "HEAD")) ?? (await emptyTree(git));
  // Use `git show` for `X^!`. If X is the first commit, `git diff X^!` would compare it with the files on disk.
  const [command, revision] = ref?.endsWith("^!")
    ? [["show", "--format=", "--first-parent", "-m"], ref.slice(0, -2)]
    : [["diff", ...(staged ? ["--cached"] : [])], ref ?? base];
  const args = [...command, ...PLAIN_DIFF_FLAGS, ...(stat ? WHOLE_PATHS_STAT : []), revision, "--", ...pathspecs];
  const diff = async (env?: NodeJS.ProcessEnv) => {
    const result = await git.attempt(args, { env });
    if (result.exitCode !== 0) throw gitFailure("diff", result);
    return { ...result.stdout, text: await noteEncrypted(git, result.stdout.text, "git diff") };
  };
  if (staged || /\.\.|\^!$/.test(ref ?? "")) return diff();

  const untracked = await untrackedFiles(git, ["--exclude-standard", "--", ...pathspecs]);
  if (untracked.length === 0) return diff();
  return withTempIndex(git, async (env) => {
    // Ignore errors: a file that git cannot add has no diff to show.
    await git.attempt([...(await addCommand(git)), "--intent-to-add", "--ignore-errors", EXCEPT_TEMPORARY], { env });
    // Newer versions of git add a nested repository that has no commit, and then fail to diff it. Remove such entries.
    for (const nested of untracked.filter((path) => path.endsWith("/")))
      if ((await git.attempt(["-C", nested, "rev-parse", "--verify", "--quiet", "HEAD"])).exitCode !== 0)
        await git.attempt(["update-index", "--force-remove", "--", nested.slice(0, -1)], { env });
    return diff(env);
  });
}
