import { matchPatterns } from "../../base/files/patterns.js";
import { type Git, pathsIn } from "../../base/git/git.js";
import { sha256 } from "../../base/hash.js";
import type { Check } from "../../base/settings/checks.js";
import { scriptDefinitions, usesScripts } from "./detect.js";

export interface Coverage {
  /** For each check that names its paths, a hash of those files and of the scripts that it may run. */
  hashes: Map<Check, string>;
  /** A path that matches nothing may be a slip, so its check has no hash. */
  warnings: string[];
}

/** `tree` holds the files that are in git's checkout. */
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
      // A submodule is one entry, whatever the check names inside it.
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
