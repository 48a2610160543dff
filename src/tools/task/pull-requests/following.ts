import { messageOf, ToolError } from "../../../base/errors.js";
import { FETCH } from "../../../base/git/branches.js";
import { gitIn, resolveCommit } from "../../../base/git/git.js";
import type { Task } from "../../../store/work.js";
import { readBranches } from "../../../tasks/branches.js";
import { mainGit } from "../../../tasks/services.js";
import type { GitHub } from "../../connectors/github/client/client.js";
import { mergeStatusOf, queueOf, waitingState } from "../../connectors/github/client/merging.js";
import type { Pull } from "../../connectors/github/client/pulls.js";
import { isSameRepository, repositoryAt } from "../../connectors/github/client/remote.js";
import { accessOf } from "../../connectors/github/forks.js";
import { githubOf, pullOfTask } from "../../connectors/github/target.js";
import type { CheckoutContext } from "../../tool-context.js";

/** Listing and finishing tasks must work offline, so they wait only this long for GitHub. */
const LOOKUP_TIMEOUT_MS = 8000;

type PullSummary = { number: number; state: string; url: string } & Partial<
  Awaited<ReturnType<typeof mergeStatusOf>> & ReturnType<typeof waitingState>
>;

/** Fetches a pull request's head commit from refs/pull/N/head, which exists even for a fork or a deleted branch. */
export async function fetchHead(context: CheckoutContext, github: GitHub, { number, head }: Pull): Promise<void> {
  const git = gitIn(context.mainCheckout, github.signal);
  if (await resolveCommit(git, head.sha)) return;
  const { remotes } = await accessOf(context);
  const [first] = remotes;
  const remote = remotes.find((each) => isSameRepository(repositoryAt(each), github.repository));
  // A clone of a fork may have no remote for the repository with the pull requests, which is on the same server.
  const source = remote?.name ?? first?.url.replace(repositoryAt(first), github.repository) ?? "origin";
  await git.output([...FETCH, "--", source, `refs/pull/${number}/head`]);
}

/** Looks up the pull requests of the pushed tasks, and records which are merged. A failure is only a warning. */
export async function syncPullStates(context: CheckoutContext, tasks: Task[], { mergeStatus = false } = {}) {
  const pulls = new Map<string, PullSummary>();
  const warnings = new Set<string>();
  const warn = (error: unknown) => {
    const next = error instanceof ToolError ? ` ${error.next}` : "";
    warnings.add(`GitHub could not tell how the pull requests stand: ${messageOf(error).replace(/\.$/, "")}.${next}`);
  };
  async function follow(github: GitHub, task: Task): Promise<void> {
    const pull = await pullOfTask(context, github, task);
    if (!pull) return;
    const { number, state, draft, html_url: url, head } = pull;
    const known = { number, state: state === "open" && draft ? "draft" : state, url };
    pulls.set(task.id, known);
    if (state === "open" && mergeStatus) {
      const [status, queue] = await Promise.all([mergeStatusOf(github, pull), queueOf(github, number)]);
      pulls.set(task.id, { ...known, ...status, ...waitingState(pull, queue) });
    }
    if (state !== "merged" || task.landedCommit === head.sha) return;
    await fetchHead(context, github, pull);
    await context.store.tasks.update(task.id, { landedCommit: head.sha });
  }
  async function followAll(): Promise<void> {
    const { fetched } = await readBranches(mainGit(context.taskServices));
    const pushed = tasks.filter(
      ({ pullRequest, leaseCommit, branch }) => pullRequest || leaseCommit || fetched.has(branch),
    );
    const access = pushed.length > 0 ? await accessOf(context) : undefined;
    if (!access?.repository || (!access.token && !pushed.some(({ pullRequest }) => pullRequest))) return;
    const signal = AbortSignal.any([context.signal, AbortSignal.timeout(LOOKUP_TIMEOUT_MS)]);
    const github = await githubOf(context, undefined, signal);
    await Promise.all(pushed.map((task) => follow(github, task).catch(warn)));
  }
  if (tasks.length > 0) await followAll().catch(warn);
  return { pulls, warnings: [...warnings] };
}
