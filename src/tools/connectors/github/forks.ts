import * as z from "zod";
import { resolveCommit } from "../../../base/git/git.js";
import { UPSTREAM } from "../../../base/git/remotes.js";
import { readBranches } from "../../../tasks/branches.js";
import { pushRemote } from "../../../tasks/pushed.js";
import type { CheckoutContext } from "../../tool-context.js";
import type { Service } from "../http/service.js";
import type { Access } from "./client/access.js";
import { createGitHub, type GitHub } from "./client/client.js";
import { cachedAccess } from "./client/connect.js";
import type { Pull } from "./client/pulls.js";
import { isSameRepository, repositoryAt } from "./client/remote.js";
import { githubConnector } from "./connector.js";

export const accessOf = (context: CheckoutContext) =>
  cachedAccess(githubConnector.settingsIn(context.settings), context);

/**
 * Returns the repository that gets the pull requests. The remote "upstream" counts only if GitHub knows `repository` as
 * a fork of it, because a private copy of a project has such a remote too, and its work must stay private.
 */
export async function baseRepository(service: Service, repository: string, { upstream }: Access): Promise<string> {
  if (!upstream) return repository;
  const ancestor = z.object({ full_name: z.string() }).nullish();
  const shape = z.object({ parent: ancestor, source: ancestor });
  const { parent, source } = await createGitHub(service, repository).json({ path: "" }, shape);
  return [parent, source].some((each) => isSameRepository(each?.full_name, upstream)) ? upstream : repository;
}

/** The repository that `branch` is pushed to, as OWNER/NAME. */
export async function pushRepositoryOf(context: CheckoutContext, github: GitHub, branch: string): Promise<string> {
  const [{ remotes, repository }, name] = await Promise.all([
    accessOf(context),
    pushRemote(context.taskServices, branch),
  ]);
  const remote = remotes.find((each) => each.name === name);
  const location = [remote?.push, remote].find((each) => each?.host && each.host === remotes[0]?.host);
  return repository && location ? repositoryAt(location) : github.repository;
}

/** Names the `branch` of the repository `from` as the head of a new pull request. */
export function headIn(github: GitHub, from: string, branch: string): { head: string; head_repo?: string } {
  if (isSameRepository(from, github.repository)) return { head: branch };
  const [owner] = from.split("/");
  // OWNER:BRANCH is not enough where one organization owns both repositories.
  return { head: `${owner}:${branch}`, ...(isSameRepository(owner, github.owner) && { head_repo: from }) };
}

/** Reads a caller's `head`. The bare name of a local branch means that branch in the repository that it is pushed to. */
export async function givenHead(context: CheckoutContext, github: GitHub, head: string, repo: string | undefined) {
  const isLocal = !repo && !head.includes(":") && (await resolveCommit(context.git, `refs/heads/${head}`));
  return isLocal ? headIn(github, await pushRepositoryOf(context, github, head), head) : { head };
}

/**
 * Whether a push of a pull request's branch would reach it. GitHub's name for the base repository is preferred, because
 * the remote may still use a name from before a rename.
 */
export async function pushesTo(context: CheckoutContext, github: GitHub, { head, base }: Pull): Promise<boolean> {
  const pushed = await pushRepositoryOf(context, github, head.ref);
  const own = isSameRepository(pushed, github.repository) ? (base.repo?.full_name ?? pushed) : pushed;
  return isSameRepository(head.repo?.full_name, own);
}

/** Warns if tasks start from the fork's own branch, and not from the one that they are proposed for. */
export async function staleBaseWarning(context: CheckoutContext, github: GitHub, base: string): Promise<string[]> {
  const { remotes } = await accessOf(context);
  const upstream = remotes.find((remote) => isSameRepository(repositoryAt(remote), github.repository));
  const { remote } = await readBranches(context.taskServices);
  if (!upstream || upstream.name === remote) return [];
  const theirs = `${upstream.name}/${base}`;
  const mayFollow = upstream.name === UPSTREAM && !context.store.isShared;
  const lasting = mayFollow ? `, and they follow ${UPSTREAM} once the default branch tracks it` : "";
  return [
    `Tasks follow ${remote}, which may lag behind ${upstream.name}. task.sync {"from":"${theirs}"} catches up${lasting}.`,
  ];
}
