import { existsSync } from "node:fs";
import { withFiles } from "../../checkpoints/checkpoint.js";
import type { History } from "../../checkpoints/history.js";
import { openHistory } from "../../checkpoints/history.js";
import { hasUnfinishedStep } from "../../checkpoints/journal.js";
import { scanCheckout } from "../../checkpoints/scanning/scan.js";
import type { CheckoutContext } from "../tool-context.js";

/** Opens the history of the call's checkout. If a call there is running or was killed, records its changes so far. */
export async function upToDateHistory(context: CheckoutContext): Promise<History> {
  const history = await openHistory(context.taskServices, context);
  if (hasUnfinishedStep(history) && existsSync(context.root))
    await withFiles(context.taskServices, context, scanCheckout);
  return history;
}
