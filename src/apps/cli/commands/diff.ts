import { resolveCommit } from "../../../base/git/git.js";
import { oneLineOf } from "../../../base/terminal-text.js";
import { recoveryRef } from "../../../tasks/life-cycle/recovery.js";
import { findAnyTask, notPushedError, refOf } from "../../../tasks/lookup.js";
import { diffAsText } from "../../../tasks/review/diff.js";
import { mergesOf, unmergedRange } from "../../../tasks/review/ranges.js";
import { localTime, warn } from "../output.js";
import { showDiff } from "../pager.js";
import { folderOfTask } from "../repositories.js";
import { withPortal } from "../session.js";

/** Shows all that a task changes, or else what it has merged. */
export async function diff(cwd: string, name: string): Promise<void> {
  const text = await withPortal(await folderOfTask(cwd, name), async (portal) => {
    const task = await findAnyTask(portal.store, name);
    const { taskServices, git } = await portal.context(task);
    const isOpen = task.status === "open";
    if (isOpen && task.elsewhere && !(await resolveCommit(git, await refOf(git, task)))) throw notPushedError(task);
    const unmerged = isOpen ? await diffAsText(taskServices, await unmergedRange(taskServices, task)) : "";
    if (unmerged) return unmerged;
    const merges = (await mergesOf(taskServices, task)).map(async (merged) => {
      const when = localTime(new Date(merged.at).toISOString());
      const who = merged.approvedBy ? `, approved by ${merged.approvedBy}` : "";
      return `# ${oneLineOf(`'${task.title}' was merged into ${task.target} at ${when}${who}.`)}\n${await diffAsText(taskServices, merged)}`;
    });
    if (merges.length > 0) return (await Promise.all(merges)).join("\n");
    const isKept = await resolveCommit(git, recoveryRef(task));
    warn(isKept ? `It was discarded. Its work is kept as ${recoveryRef(task)}.` : "It has changed nothing.");
    return "";
  });
  if (text) await showDiff(text);
}
