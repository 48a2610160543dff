import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { gitIn } from "../../base/git/git.js";
import { defaultRemote, remoteNames } from "../../base/git/remotes.js";
import type { SharedStoreConfig } from "./sharing.js";

const withoutEnding = (path: string) => path.replace(/(\/?\.git)?\/*$/i, "");

/**
 * Normalizes a remote's address, so that ssh or https, with or without a user, a port or `.git`, give the same name.
 */
export function nameOfRemote(address: string, from: string): string {
  const [, host, path = ""] =
    /^(?!file:)[a-z+]+:\/\/(?:[^/]*@)?(\[[^\]]+\]|[^/:]+)(?::\d*)?\/*([^?#]*)/i.exec(address) ??
    /^(?!file:)(?:[^/@]*@)?([^/:\\]{2,}):\/*(.*)/i.exec(address) ??
    [];
  if (host) return `${host}/${withoutEnding(path)}`.toLowerCase();
  const folder = resolve(from, /^file:/i.test(address) ? fileURLToPath(address) : address);
  return withoutEnding(existsSync(folder) ? realpathSync(folder) : folder);
}

/**
 * Finds a name that all clones of the repository agree on: `toolcrib.repository` in git's config, or else the remote's
 * address. The first commit is a last resort, because forks share it and shallow clones lack it.
 */
export async function repositoryName({ repository, machine }: SharedStoreConfig): Promise<string> {
  const git = gitIn(repository.main);
  const answer = async (...args: string[]) => {
    const { exitCode, stdout } = await git.attempt(args);
    return exitCode === 0 ? (stdout.text.trim().split("\n").at(-1) ?? "") : "";
  };
  if (!repository.git) return machine().id;
  const named = await answer("config", "toolcrib.repository");
  if (named) return named;
  const remote = defaultRemote(await remoteNames(git));
  const address = remote && (await answer("config", `remote.${remote}.url`));
  if (address) return nameOfRemote(address, repository.main);
  return (await answer("rev-list", "--max-parents=0", "--first-parent", "HEAD")) || machine().id;
}
