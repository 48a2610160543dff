import { existsSync } from "node:fs";
import { withFiles } from "../../checkpoints/checkpoint.js";
import { recordEndings } from "../../checkpoints/history.js";
import { checkoutsWithUnfinishedSteps } from "../../checkpoints/journal.js";
import { scanCheckout } from "../../checkpoints/scanning/scan.js";
import { pruneIfDue } from "../../checkpoints/storage/retention.js";
import { notifyOfStop } from "../../tasks/status/notify.js";
import { inPortal } from "./approval.js";
import type { HookEvent } from "./event.js";
import { openTasksOf } from "./messages.js";
import { Places } from "./places.js";

/**
 * Does what the hooks around each call have put off. It records what the turn's last calls changed, before a person's own edits
 * can mix with that, moves the traces into the store, and tells the user of work to review.
 */
export function endTurn(event: HookEvent): Promise<void> {
  return inPortal(event, async (portal) => {
    const { taskServices, settings } = await portal.context();
    const db = await taskServices.checkpointDatabase();
    await recordEndings(db, event.stateFolder);
    const places = new Places(event);
    for (const root of checkoutsWithUnfinishedSteps(db, Date.now()).filter(existsSync))
      await withFiles(taskServices, places.at(root), scanCheckout);
    // A run does this itself, once its host has exited.
    for (const task of event.runTask ? [] : openTasksOf(event)) await notifyOfStop(taskServices, task);
    await pruneIfDue(db, settings.checkpoints, Date.now());
  });
}
