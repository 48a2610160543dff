import { messageOf } from "../../../base/errors.js";
import { diffChanges } from "../../../base/git/diff.js";
import { gitIn } from "../../../base/git/git.js";
import { MIB } from "../../../base/text.js";
import { withoutSecretDiffs } from "../../../policy/secrets/secret-output.js";
import type { Portal } from "../../../portal/portal.js";
import type { Task } from "../../../store/work.js";
import { hasWorktree, refOf } from "../../../tasks/lookup.js";
import { forkPoint } from "../../../tasks/overview.js";
import type { CheckoutContext } from "../../../tools/tool-context.js";
import { createCache } from "./cache.js";
import { notFound } from "./reply.js";
import type { TaskDetail } from "./wire.js";
import { CACHE_TTL_MS, changesOf } from "./work.js";

type Diff = TaskDetail["diff"];

const MAX_DIFF_CHARS = 2 * MIB;

async function diffOf({ taskServices, git, mask }: CheckoutContext, task: Task): Promise<Diff> {
  if (task.status !== "open") return { unavailable: "Only an open task has a diff." };
  try {
    const from = await forkPoint(taskServices, task);
    const { text } =
      !task.elsewhere && hasWorktree(task)
        ? await diffChanges(gitIn(task.path, taskServices.signal), { ref: from, pathspecs: [] })
        : await diffChanges(git, { ref: `${from}..${await refOf(git, task)}`, pathspecs: [] });
    // Truncate the end only. A cut in the middle could remove the header that marks a file's lines as secret.
    const whole = mask(withoutSecretDiffs(text));
    return {
      text: whole.length > MAX_DIFF_CHARS ? `${whole.slice(0, MAX_DIFF_CHARS)}\n(The rest is too long.)` : whole,
    };
  } catch (error) {
    return {
      unavailable: task.elsewhere
        ? `Its worktree is on ${task.elsewhere}, and its branch shows here once it is pushed and fetched.`
        : `Git could not make its diff: ${messageOf(error)}`,
    };
  }
}

/** Returns a function that reads one task's notes, latest verification and review, and diff. Diffs are cached. */
export function taskReader(portal: Portal): (id: string) => Promise<TaskDetail> {
  const { store } = portal;
  const diffs = createCache<Diff>(CACHE_TTL_MS);
  return async (id) => {
    const task = await store.tasks.get(id);
    if (!task) throw notFound("task");
    const [notes, stamps, diff] = await Promise.all([
      store.notes.list([{ scope: "task", subject: id }]),
      Promise.all((["verify", "review"] as const).map((kind) => store.stamps.latest({ kind, task: id }))),
      diffs(id, await changesOf(store, task), async () => diffOf(await portal.context(task), task)),
    ]);
    const evidence = stamps
      .filter((stamp) => stamp !== undefined)
      .map(({ kind, passed, summary, artifactId, createdAt }) => ({
        kind,
        passed: passed === 1,
        summary,
        artifactId,
        createdAt,
      }));
    return { title: task.title, isOpen: task.status === "open", notes, evidence, diff };
  };
}
