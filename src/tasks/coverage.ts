import { matchPatterns } from "../files/patterns.js";
import type { Check } from "../settings/checks.js";
import type { Git } from "../system/git.js";
import { sha256 } from "../system/hash.js";

/** For each check that names its paths, a hash of those files in `tree`. None where they match no file, as after a slip. */
export async function coverageOf(git: Git, tree: string, checks: Check[]): Promise<Map<Check, string>> {
  const coverage = new Map<Check, string>();
  if (!checks.some(({ paths }) => paths)) return coverage;
  const { exitCode, stdout } = await git.attempt(["ls-tree", "-r", "-z", tree]);
  if (exitCode !== 0 || stdout.droppedBytes > 0) return coverage;
  const entries = stdout.text.split("\0").filter(Boolean);
  for (const check of checks) {
    const covers = matchPatterns(check.paths ?? []);
    const covered = entries.filter((entry) => {
      const path = entry.slice(entry.indexOf("\t") + 1);
      // A submodule is one entry, whatever the check names inside it.
      return covers(path) || (entry.startsWith("160000") && check.paths?.some((name) => name.includes(`${path}/`)));
    });
    if (covered.length > 0) coverage.set(check, sha256(covered.join("\0")));
  }
  return coverage;
}
