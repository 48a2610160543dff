import type { Task } from "../../store/work.js";
import { type Branches, STREAM_PREFIX } from "../branches.js";
import { openTasks } from "../lookup.js";
import { isoTime, presentNote, streamSummary } from "../overview.js";
import type { TaskServices } from "../services.js";
import { overlapsAmong } from "./overlaps.js";

const RECENT_MERGES = 5;

/**
 * A stream's notes, tasks, recent merges and overlapping files. Finding overlaps runs git in every open task, so a
 * caller that shows several streams passes one cached `findOverlaps` for all of them.
 */
export async function streamContext(
  services: TaskServices,
  branches: Branches,
  name: string,
  findOverlaps = (open: Task[]) => overlapsAmong(services, open),
) {
  const { store } = services;
  const [summary, all, notes, merges] = await Promise.all([
    streamSummary(services, branches, name),
    openTasks(services),
    store.notes.list([{ scope: "stream", subject: name }]),
    store.tasks.mergedInto(STREAM_PREFIX + name, RECENT_MERGES),
  ]);
  const own = all.filter(({ stream }) => stream === name);
  // Overlaps with tasks outside this stream count too, because all work ends up in the default branch.
  const overlaps = (own.length > 0 ? await findOverlaps(all) : []).filter(({ tasks }) =>
    own.some(({ id }) => tasks.includes(id)),
  );
  return {
    ...summary,
    decisions: notes.map(presentNote),
    tasks: own.map(({ id, title, branch }) => ({ taskSession: id, title, branch })),
    recentMerges: merges.map(({ id, title, mergedCommit, mergedAt }) => ({
      taskSession: id,
      title,
      commit: mergedCommit,
      mergedAt: isoTime(mergedAt ?? 0),
    })),
    overlaps,
  };
}
