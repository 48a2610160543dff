import { matchPatterns } from "../../base/files/patterns.js";
import { type Git, pathsIn } from "../../base/git/git.js";
import { sha256 } from "../../base/hash.js";
import type { Check } from "../../base/settings/checks.js";
import { scriptDefinitions, usesScripts } from "./detect.js";

export interface Coverage {
  /** For each check with `paths`, a hash of those files and of the scripts it may run. Equal hashes share a result. */
  hashes: Map<Check, string>;
  /** A pattern that matches no file may be a typo, so its check gets a warning and no hash, and always runs. */
  warnings: string[];
}

/** Hashes the files that each check covers. `tree` must be the git tree of the files that are in `git.root`. */
export async function coverageOf(git: Git, tree: string, checks: Check[]): Promise<Coverage> {
  const coverage: Coverage = { hashes: new Map(), warnings: [] };
  if (!checks.some(({ paths }) => paths)) return coverage;
  const { exitCode, stdout } = await git.attempt(["ls-tree", "-r", "-z", tree]);
  if (exitCode !== 0 || stdout.droppedBytes > 0) return coverage;
  const entries = pathsIn(stdout.text);
  const coveredBy = (patterns: string[]) => {
    const covers = matchPatterns(patterns);
    return (entry: string) => {
      const path = entry.slice(entry.indexOf("\t") + 1);
      // A submodule (mode 160000) is a single entry, so it is covered if a pattern names any path inside it.
      return covers(path) || (entry.startsWith("160000") && patterns.some((name) => name.includes(`${path}/`)));
    };
  };
  for (const check of checks) {
    const { command, paths } = check;
    if (!paths) continue;
    const unmatched = paths.find((pattern) => !pattern.startsWith("!") && !entries.some(coveredBy([pattern])));
    const covered = [...entries.filter(coveredBy(paths)), usesScripts(command) ? scriptDefinitions(git.root) : ""];
    if (unmatched) coverage.warnings.push(`No file matches ${unmatched}, so ${command} runs every time.`);
    else coverage.hashes.set(check, sha256(covered.join("\0")));
  }
  return coverage;
}
