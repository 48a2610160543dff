import type { Git } from "./git.js";

export const remoteNames = async (git: Git): Promise<string[]> =>
  (await git.output(["remote"])).split("\n").filter(Boolean);

/** The remote to use where git's settings name none: "origin" if it exists, and otherwise the first. */
export const defaultRemote = (names: string[]): string | undefined => (names.includes("origin") ? "origin" : names[0]);

/** The first of the remotes `names` that one of the git settings `keys` names, or else the default remote. */
export async function configuredRemote(git: Git, names: string[], keys: string[]): Promise<string | undefined> {
  if (names.length < 2) return names[0];
  const values = await Promise.all(keys.map(async (key) => (await git.attempt(["config", key])).stdout.text.trim()));
  return values.find((value) => names.includes(value)) ?? defaultRemote(names);
}

/** The remote that `branch` is pushed to. In a fork, that is not the one that the default branch comes from. */
export const pushRemoteOf = async (git: Git, branch: string): Promise<string | undefined> =>
  configuredRemote(git, await remoteNames(git), [`branch.${branch}.pushRemote`, "remote.pushDefault"]);

/**
 * What to fetch from in order to see what was pushed to `remote`: its name, or the address that `pushurl` or
 * `pushInsteadOf` sends its pushes to.
 */
export async function pushDestination(git: Git, remote: string): Promise<string> {
  const addressOf = async (...flags: string[]) =>
    (await git.output(["remote", "get-url", ...flags, "--", remote])).trim();
  const [fetched, pushed] = await Promise.all([addressOf(), addressOf("--push")]);
  return pushed === fetched ? remote : pushed;
}
