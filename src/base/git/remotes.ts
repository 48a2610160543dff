import type { Git } from "./git.js";
import { nameOfRemote } from "./remote-name.js";

/** The usual name of the remote for the repository that a fork was made from. */
export const UPSTREAM = "upstream";

export const remoteNames = async (git: Git): Promise<string[]> =>
  (await git.output(["remote"])).split("\n").filter(Boolean);

/** The remote to use where git's settings name none: "origin" if it exists, and otherwise the first. */
export const defaultRemote = (names: string[]): string | undefined => (names.includes("origin") ? "origin" : names[0]);

/** The remote that git's settings say to push `branch` to. */
export async function pushRemoteOf(git: Git, branch: string): Promise<string | undefined> {
  const names = await remoteNames(git);
  if (names.length < 2) return names[0];
  const keys = [`branch.${branch}.pushRemote`, "remote.pushDefault"];
  const values = await Promise.all(keys.map(async (key) => (await git.attempt(["config", key])).stdout.text.trim()));
  return values.find((value) => names.includes(value)) ?? defaultRemote(names);
}

/** Every address that a push to `remote` goes to. `pushurl` may be given several times. */
export const pushAddresses = async (git: Git, remote: string): Promise<string[]> =>
  (await git.output(["remote", "get-url", "--push", "--all", "--", remote])).split("\n").filter(Boolean);

/**
 * What to fetch from in order to see what was pushed to `remote`: its name, or the address of another repository that
 * `pushurl` or `pushInsteadOf` sends its pushes to. Someone who fetches over https and pushes over ssh has only one.
 */
export async function pushDestination(git: Git, remote: string): Promise<string> {
  const [fetched, pushed] = await Promise.all([
    git.output(["remote", "get-url", "--", remote]),
    pushAddresses(git, remote),
  ]);
  const own = nameOfRemote(fetched.trim(), git.root);
  return pushed.some((address) => nameOfRemote(address, git.root) === own) ? remote : (pushed[0] ?? remote);
}
