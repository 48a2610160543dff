import type { Git } from "./git.js";

/** The first git with `fetch --no-write-fetch-head`. */
export const OLDEST_GIT = "2.29";

/** The installed git's version, such as "2.39.5". */
export async function gitVersion(git: Git): Promise<string> {
  return /\d+(\.\d+)+/.exec(await git.output(["version"]))?.[0] ?? "0";
}

export const isAtLeast = (version: string, wanted: string): boolean =>
  version.localeCompare(wanted, "en", { numeric: true }) >= 0;

/** Says that git is too old, if it is. */
export const tooOld = (version: string): string | undefined =>
  isAtLeast(version, OLDEST_GIT) ? undefined : `git ${version} is too old: toolcrib needs ${OLDEST_GIT} or later.`;
