import { messageOf, ToolError } from "../../../base/errors.js";
import { FETCH, isAncestor } from "../../../base/git/branches.js";
import { gitIn, resolveCommit } from "../../../base/git/git.js";
import type { Task } from "../../../store/work.js";
import { fetchBranch, readBranches } from "../../../tasks/branches.js";
import { type Opened, startTask } from "../../../tasks/life-cycle/start.js";
import { mainGit } from "../../../tasks/services.js";
import { createGitHub, type GitHub } from "../../connectors/github/client/client.js";
import { getPull, type Pull } from "../../connectors/github/client/pulls.js";
import { mergeStatusOf } from "../../connectors/github/client/threads.js";
import { githubConnector } from "../../connectors/github/connector.js";
import { accessOf, githubOf, isFromFork, pullOfTask } from "../../connectors/github/target.js";
import type { CheckoutContext } from "../../tool-context.js";

/** Listing and finishing tasks must work offline, so they wait only this long for GitHub. */
const LOOKUP_TIMEOUT_MS = 8000;

type PullSummary = { number: number; state: string; url: string } & Partial<Awaited<ReturnType<typeof mergeStatusOf>>>;

/** Fetches a pull request's head commit from refs/pull/N/head, which exists even for a fork or a deleted branch. */
async function fetchHead(context: CheckoutContext, github: GitHub, { number, head }: Pull): Promise<void> {
  const git = gitIn(context.mainCheckout, github.signal);
  if (await resolveCommit(git, head.sha)) return;
  const { remotes } = await accessOf(context);
  const remote = remotes.find(({ path }) => path.toLowerCase() === github.repository.toLowerCase()) ?? remotes[0];
  await git.output([...FETCH, "--", remote?.name ?? "origin", `refs/pull/${number}/head`]);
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
    if (state === "open" && mergeStatus) pulls.set(task.id, { ...known, ...(await mergeStatusOf(github, number)) });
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
    const github = createGitHub({ ...(await githubConnector.connect(context)), signal }, access.repository);
    await Promise.all(pushed.map((task) => follow(github, task).catch(warn)));
  }
  if (tasks.length > 0) await followAll().catch(warn);
  return { pulls, warnings: [...warnings] };
}

/** Finds the open pull request that the `pr` input of task.start names, as 12, "#12" or a URL. */
export async function pullToStart(given: number | string, context: CheckoutContext) {
  const github = await githubOf(context);
  const [, repository = github.repository, number] =
    /^(?:https?:\/\/[^/]+\/([^/]+\/[^/]+)\/pull\/|#)?(\d{1,9})(?:[/?#].*)?$/.exec(String(given).trim()) ?? [];
  if (!number || repository.toLowerCase() !== github.repository.toLowerCase())
    throw new ToolError("VALIDATION_ERROR", `pr is no pull request of ${github.repository}.`, {
      next: "Pass the number or address of one of its own. That of another repository needs a clone of that.",
    });
  const pull = await getPull(github, Number(number));
  if (pull.state !== "open")
    throw new ToolError("CONFLICT", `#${number} is ${pull.state}.`, {
      next: `Start a task without pr${pull.state === "closed" ? ", or reopen it with github.pr.update" : ""}.`,
    });
  return { github, pull, isFork: await isFromFork(context, pull) };
}

/**
 * Throws if a local branch has the name of a pull request's branch but has diverged from it, since it may be unrelated
 * work. A branch that is only ahead or behind is the same work.
 */
async function refuseDivergedBranch({ taskServices }: CheckoutContext, { number, head }: Pull): Promise<void> {
  const git = mainGit(taskServices);
  const branches = await readBranches(git);
  const local = branches.local.get(head.ref);
  if (!local) return;
  await fetchBranch(taskServices, branches, head.ref);
  if ((await isAncestor(git, local, head.sha)) || (await isAncestor(git, head.sha, local))) return;
  const next = `If it is the same work, task.start with branch "${head.ref}". If not, ask the user to rename theirs.`;
  const message = `The local branch ${head.ref} and #${number} each have commits that the other lacks.`;
  throw new ToolError("CONFLICT", message, { next });
}

/** Starts a task on a pull request's branch. For a fork, the task gets a local copy of the branch, named pr/NUMBER. */
export async function startFromPull(
  { github, pull, isFork }: Awaited<ReturnType<typeof pullToStart>>,
  title: string | undefined,
  context: CheckoutContext,
): Promise<Opened> {
  const { taskServices, store, mask } = context;
  const branch = isFork ? `pr/${pull.number}` : pull.head.ref;
  const warnings = isFork ? ["It comes from a fork, so task.pr cannot add to it."] : [];
  if (isFork) {
    await fetchHead(context, github, pull);
    // Without a leading "+", this fetch only fast-forwards, and it never moves a branch that is checked out.
    const refspec = `${pull.head.sha}:refs/heads/${branch}`;
    const moved = await mainGit(taskServices).attempt(["fetch", "--quiet", ".", refspec]);
    if (moved.exitCode !== 0)
      warnings.push(`The branch ${branch} was there before, and is not at its head, ${pull.head.sha}.`);
  } else await refuseDivergedBranch(context, pull);
  const opened = await startTask(taskServices, {
    title: mask(title ?? pull.title).trim(),
    branch,
    base: pull.base.ref,
  });
  await store.tasks.update(opened.task.id, { pullRequest: pull.number });
  return { ...opened, warnings: [...opened.warnings, ...warnings] };
}
