import { gitIn } from "../../base/git/git.js";
import { nameOfRemote } from "../../base/git/remote-name.js";
import { defaultRemote, remoteNames } from "../../base/git/remotes.js";
import type { SharedStoreConfig } from "./sharing.js";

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
