import * as z from "zod";
import { ToolError, unavailable } from "../../../base/errors.js";
import type { Task } from "../../../store/work.js";
import type { CheckoutContext } from "../../tool-context.js";
import { createGitHub, type GitHub } from "./client/client.js";
import { getPull, type Pull, pullsFrom } from "./client/pulls.js";
import { githubConnector } from "./connector.js";
import { accessOf, baseRepository, pushRepositoryOf } from "./forks.js";

const REPOSITORY = /^[\w.-]+\/[\w.-]+$/;
/** How far GitHub's clock may differ from this machine's when times are compared. */
const CLOCK_SKEW_MS = 300_000;
const LOOKUP_TIMEOUT_MS = 8000;

export const repoInput = {
  repo: z.string().regex(REPOSITORY).optional().describe("OWNER/NAME; by default, the remote's."),
};
export const numberInput = z
  .int()
  .min(1)
  .max(2 ** 31 - 1);
export const pullInput = {
  number: numberInput.optional().describe("By default, the pull request of this task or branch."),
  ...repoInput,
};
export const bodyInput = z.string().max(65_536);

/** Returns a client for `repo` (OWNER/NAME), or by default for the configured repository or the remote's. */
export async function githubOf(context: CheckoutContext, repo?: string, signal = context.signal): Promise<GitHub> {
  const service = { ...(await githubConnector.connect(context)), signal };
  const access = await accessOf(context);
  const { repository, remotes } = access;
  const named = repo ?? repository;
  if (named && REPOSITORY.test(named))
    return createGitHub(service, repo ?? (await baseRepository(service, named, access)));
  if (named) throw unavailable(`"${named}" is no repository's name.`, "set [github] repository to OWNER/NAME");
  const host = remotes[0]?.host;
  const next = "Pass repo, as OWNER/NAME.";
  if (!host) throw new ToolError("UNAVAILABLE", "The repository has no remote on GitHub.", { next });
  throw new ToolError("UNAVAILABLE", `The remote is on ${host}, which is not known as a GitHub.`, {
    next: `${next} For GitHub Enterprise, ask the user to run \`gh auth login --hostname ${host}\`, or to set GH_HOST.`,
  });
}

/** Like `githubOf`, for work that needs only git, such as listing or pushing tasks. It gives up on GitHub soon. */
export const githubBriefly = (context: CheckoutContext): Promise<GitHub> =>
  githubOf(context, undefined, AbortSignal.any([context.signal, AbortSignal.timeout(LOOKUP_TIMEOUT_MS)]));

/** Finds a branch's open pull request, or else its latest one that was created after the time `since`. */
export async function pullFrom(
  context: CheckoutContext,
  github: GitHub,
  branch: string,
  since = 0,
): Promise<Pull | undefined> {
  const pulls = await pullsFrom(github, await pushRepositoryOf(context, github, branch), branch);
  return (
    pulls.find(({ state }) => state === "open") ??
    pulls.find(({ created_at }) => Date.parse(created_at) > since - CLOCK_SKEW_MS)
  );
}

/** A task records only a number, which means another pull request, or none, once the repository is a different one. */
async function recordedPull(github: GitHub, { pullRequest, branch }: Task): Promise<Pull | undefined> {
  if (!pullRequest) return undefined;
  const pull = await getPull(github, pullRequest).catch((error: unknown) => {
    if (error instanceof ToolError && error.code === "NOT_FOUND") return undefined;
    throw error;
  });
  return [pull?.head.ref, `pr/${pull?.number}`].includes(branch) ? pull : undefined;
}

/** Finds a task's pull request: the recorded one, unless that is closed or merged and the branch has a newer one. */
export async function pullOfTask(context: CheckoutContext, github: GitHub, task: Task): Promise<Pull | undefined> {
  const recorded = await recordedPull(github, task);
  if (recorded?.state === "open") return recorded;
  const latest = await pullFrom(context, github, task.branch, task.createdAt);
  return latest && latest.number > (recorded?.number ?? 0) ? latest : recorded;
}

/** Finds the repository and pull request that a call refers to. Without `number`, uses the task's or the branch's. */
export async function targetOf(
  { number, repo }: { number?: number | undefined; repo?: string | undefined },
  context: CheckoutContext,
) {
  const github = await githubOf(context, repo);
  if (number) return { github, number };
  const task = context.task && !repo ? await context.store.tasks.get(context.task) : undefined;
  const branch = task?.branch ?? (await context.git.output(["branch", "--show-current"])).trim();
  const pull = task ? await pullOfTask(context, github, task) : branch && (await pullFrom(context, github, branch));
  if (pull) return { github, number: pull.number };
  throw new ToolError("NOT_FOUND", `${branch || "This checkout"} has no pull request in ${github.repository}.`, {
    next: task ? "Open one with task.pr, or pass number." : "Pass number, or the taskSession of the task that has one.",
  });
}
