import type { Git } from "./git.js";

/** The flags that make `git commit-tree` follow `commit.gpgSign`. Unlike `git commit`, it ignores that setting. */
export async function signingFlags(git: Git): Promise<string[]> {
  const setting = await git.output(["config", "--type=bool", "--default=false", "commit.gpgSign"]);
  return setting.trim() === "true" ? ["-S"] : [];
}
