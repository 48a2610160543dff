import { messageOf, ToolError } from "../../../base/errors.js";
import { FETCH } from "../../../base/git/branches.js";
import { gitIn, resolveCommit } from "../../../base/git/git.js";
import type { Task } from "../../../store/work.js";
import { pushedTasks } from "../../../tasks/branches.js";
import type { GitHub } from "../../connectors/github/client/client.js";
import { mergeStatusOf, waitingStateOf } from "../../connectors/github/client/merging.js";
import type { Pull } from "../../connectors/github/client/pulls.js";
import { isSameRepository, repositoryAt } from "../../connectors/github/client/remote.js";
import { accessOf } from "../../connectors/github/forks.js";
import { githubBriefly, pullOfTask } from "../../connectors/github/target.js";
import type { CheckoutContext } from "../../tool-context.js";

type PullSummary = { number: number; state: string; url: string } & Partial<
  Awaited<ReturnType<typeof mergeStatusOf>> & Awaited<ReturnType<typeof waitingStateOf>>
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
      const [status, waiting] = await Promise.all([mergeStatusOf(github, pull), waitingStateOf(github, pull)]);
      pulls.set(task.id, { ...known, ...status, ...waiting });
    }
    if (state !== "merged" || task.landedCommit === head.sha) return;
    await fetchHead(context, github, pull);
    await context.store.tasks.update(task.id, { landedCommit: head.sha });
  }
  async function followAll(): Promise<void> {
    const pushed = await pushedTasks(context.taskServices, tasks);
    const access = pushed.length > 0 ? await accessOf(context) : undefined;
    if (!access?.repository || (!access.token && !pushed.some(({ pullRequest }) => pullRequest))) return;
    const github = await githubBriefly(context);
    await Promise.all(pushed.map((task) => follow(github, task).catch(warn)));
  }
  if (tasks.length > 0) await followAll().catch(warn);
  return { pulls, warnings: [...warnings] };
}
