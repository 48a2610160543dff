import { EXCEPT_TEMPORARY } from "../files/atomic.js";
import type { Captured } from "../process/capture.js";
import { type Git, gitFailure, resolveCommit, untrackedFiles } from "./git.js";
import { withScratchIndex } from "./staging.js";

export interface DiffOptions {
  ref?: string | undefined;
  pathspecs: string[];
  staged?: boolean | undefined;
  stat?: boolean | undefined;
}

/** The user's configuration must not turn the diff into something that `fs.patch` cannot read, or run a program. */
const PLAIN_DIFF_FLAGS = ["--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/"];

/** A diff that, where it compares with the files on disk, also shows the untracked ones. The index is not touched. */
export async function diffChanges(git: Git, { ref, pathspecs, staged, stat }: DiffOptions): Promise<Captured> {
  // Before the first commit there is no HEAD, so the base is the empty tree.
  const base =
    (await resolveCommit(git, "HEAD")) ?? (await git.output(["hash-object", "-t", "tree", "--stdin"])).trim();
  // `git diff X^!` compares a first commit with the files on disk, where `show` knows that it has no parent.
  const [command, revision] = ref?.endsWith("^!")
    ? [["show", "--format=", "--first-parent", "-m"], ref.slice(0, -2)]
    : [["diff", ...(staged ? ["--cached"] : [])], ref ?? base];
  const args = [...command, ...PLAIN_DIFF_FLAGS, ...(stat ? ["--stat=200"] : []), revision, "--", ...pathspecs];
  const diff = async (env?: NodeJS.ProcessEnv) => {
    const result = await git.attempt(args, { env });
    if (result.exitCode !== 0) throw gitFailure("diff", result);
    return result.stdout;
  };
  if (staged || /\.\.|\^!$/.test(ref ?? "")) return diff();

  const untracked = await untrackedFiles(git, ["--exclude-standard", "--", ...pathspecs]);
  if (untracked.length === 0) return diff();
  return withScratchIndex(git, async (env) => {
    // What cannot be added has no diff either.
    await git.attempt(["add", "--intent-to-add", "--ignore-errors", EXCEPT_TEMPORARY], { env });
    // Newer versions of git do add a nested repository that has no commit, and then fail to compare it.
    for (const nested of untracked.filter((path) => path.endsWith("/")))
      if ((await git.attempt(["-C", nested, "rev-parse", "--verify", "--quiet", "HEAD"])).exitCode !== 0)
        await git.attempt(["update-index", "--force-remove", "--", nested.slice(0, -1)], { env });
    return diff(env);
  });
}
