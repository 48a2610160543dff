import { ToolError } from "../../../base/errors.js";
import { isAncestor } from "../../../base/git/branches.js";
import { readBranches } from "../../../tasks/branches.js";
import { type Opened, startTask } from "../../../tasks/life-cycle/start.js";
import { mainGit } from "../../../tasks/services.js";
import type { GitHub } from "../../connectors/github/client/client.js";
import { getPull, type Pull } from "../../connectors/github/client/pulls.js";
import { isSameRepository, repositoryAt } from "../../connectors/github/client/remote.js";
import { accessOf, pushesTo, staleBaseWarning } from "../../connectors/github/forks.js";
import { githubOf } from "../../connectors/github/target.js";
import type { CheckoutContext } from "../../tool-context.js";
import { fetchHead } from "./following.js";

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
  const { head, base } = pull;
  const isOwn = await pushesTo(context, github, pull);
  const isFork = !isOwn && !isSameRepository(head.repo?.full_name, base.repo?.full_name);
  // Someone who pushes to a fork can still add to a branch of the base repository, through the remote for that.
  const { remotes } = await accessOf(context);
  const pushRemote =
    isOwn || isFork || context.store.isShared
      ? undefined
      : remotes.find(({ push }) => isSameRepository(repositoryAt(push), github.repository))?.name;
  return { github, pull, isFork, pushRemote, isCopy: !(isOwn || pushRemote) || head.ref === base.ref };
}

/**
 * Throws if a local branch has the name of a pull request's branch but has diverged from it, since it may be unrelated
 * work. A branch that is only ahead or behind is the same work.
 */
async function refuseDivergedBranch(context: CheckoutContext, github: GitHub, pull: Pull): Promise<void> {
  const { number, head } = pull;
  const git = mainGit(context.taskServices);
  const branches = await readBranches(context.taskServices);
  const local = branches.local.get(head.ref);
  if (!local) return;
  await fetchHead(context, github, pull);
  if ((await isAncestor(git, local, head.sha)) || (await isAncestor(git, head.sha, local))) return;
  const next = `If it is the same work, task.start with branch "${head.ref}". If not, ask the user to rename theirs.`;
  const message = `The local branch ${head.ref} and #${number} each have commits that the other lacks.`;
  throw new ToolError("CONFLICT", message, { next });
}

/** Starts a task on a pull request's branch. If it cannot push there, it gets a local copy, named pr/NUMBER. */
export async function startFromPull(
  { github, pull, isCopy, pushRemote }: Awaited<ReturnType<typeof pullToStart>>,
  title: string | undefined,
  context: CheckoutContext,
): Promise<Opened> {
  const { taskServices, store, mask } = context;
  const branch = isCopy ? `pr/${pull.number}` : pull.head.ref;
  const warnings = isCopy
    ? [`It comes from ${pull.head.repo?.full_name ?? "a fork"}, so task.pr cannot add to it.`]
    : [];
  if (isCopy) {
    await fetchHead(context, github, pull);
    // Without a leading "+", this fetch only fast-forwards, and it never moves a branch that is checked out.
    const refspec = `${pull.head.sha}:refs/heads/${branch}`;
    const moved = await mainGit(taskServices).attempt(["fetch", "--quiet", ".", refspec]);
    if (moved.exitCode !== 0)
      warnings.push(`The branch ${branch} was there before, and is not at its head, ${pull.head.sha}.`);
  } else await refuseDivergedBranch(context, github, pull);
  if (pushRemote) await mainGit(taskServices).output(["config", `branch.${branch}.pushRemote`, pushRemote]);
  const opened = await startTask(taskServices, {
    title: mask(title ?? pull.title).trim(),
    branch,
    base: pull.base.ref,
  });
  await store.tasks.update(opened.task.id, { pullRequest: pull.number });
  warnings.push(...(await staleBaseWarning(context, github, pull.base.ref)));
  return { ...opened, warnings: [...opened.warnings, ...warnings] };
}
