import { messageOf } from "../../../base/errors.js";
import type { Task } from "../../../store/work.js";
import type { GitHub } from "../../connectors/github/client/client.js";
import { disableAutoMerge } from "../../connectors/github/client/merging.js";
import type { Pull } from "../../connectors/github/client/pulls.js";
import { githubBriefly, pullOfTask } from "../../connectors/github/target.js";
import type { CheckoutContext } from "../../tool-context.js";

/**
 * Turns auto-merge off before `commit` is pushed to a pull request, and returns a warning if it did. GitHub would keep
 * it on, and merge a commit that nobody has approved.
 */
export async function endAutoMerge(github: GitHub, pull: Pull | undefined, commit: string): Promise<string[]> {
  if (pull?.state !== "open" || !pull.auto_merge || pull.head.sha === commit) return [];
  await disableAutoMerge(github, pull);
  return [`Auto-merge of #${pull.number} was for ${pull.head.sha}, and is now off. github.pr.merge asks for it again.`];
}

/** Like `endAutoMerge`, for a plain push. That needs only git, so it goes on if the pull request cannot be read. */
export async function endAutoMergeOfTask(context: CheckoutContext, task: Task, commit: string): Promise<string[]> {
  const find = async () => {
    const github = await githubBriefly(context);
    return { github, pull: await pullOfTask(context, github, task) };
  };
  return find().then(
    ({ github, pull }) => endAutoMerge(github, pull, commit),
    (error: unknown) => [`If auto-merge is on for #${task.pullRequest}, it now covers this push: ${messageOf(error)}`],
  );
}
