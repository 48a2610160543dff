import { join } from "node:path";
import { messageOf } from "../../base/errors.js";
import { within } from "../../base/waiting.js";
import { type InstalledModel, modelHome } from "./installed.js";
import { withVectorCache } from "./vector-cache.js";
import { ModelWorker } from "./worker.js";

const TIMEOUT_MS = 120_000;
const QUERY = "erase a document";
const RELATED = "Delete a file.";
const UNRELATED = "Tomorrow will be sunny and warm.";

/** Runs the model as a search does. Returns why it is of no use, or undefined if it works. */
export async function faultOfModel(model: InstalledModel): Promise<string | undefined> {
  const worker = new ModelWorker(model);
  try {
    const cosines = await within(worker.compare("test", [RELATED, UNRELATED], QUERY), TIMEOUT_MS);
    if (!cosines) return "it takes too long to run";
    const [related = 0, unrelated = 0] = cosines;
    return related > unrelated ? undefined : "it does not tell related sentences from unrelated ones";
  } catch (error) {
    return messageOf(error).replace(/\.$/, "");
  } finally {
    worker.stop();
  }
}

/** Returns why the model's vectors cannot be used, or undefined if they can. */
export function faultOfCache(model: InstalledModel): string | undefined {
  try {
    withVectorCache(model, (cache) => cache.check());
    return undefined;
  } catch (error) {
    return `${join(modelHome(), model.cache)} is damaged or out of reach (${messageOf(error)})`;
  }
}
