import { join } from "node:path";
import { entryAt } from "../../base/files/paths.js";
import { checkoutAt } from "../../base/git/repository.js";
import { withCheckpoint } from "../../checkpoints/checkpoint.js";
import type { Location } from "../../checkpoints/history.js";
import { openHistory } from "../../checkpoints/history.js";
import { editedInSkippedFolders } from "../../checkpoints/journal.js";
import { isDependencyName } from "../../checkpoints/scanning/generated-folders.js";
import type { TaskServices, Workplace } from "../services.js";

/** A task's or a plain checkout's place in the database of checkpoints. */
export const locationOf = ({ stateFolder }: TaskServices, { id, path }: Workplace): Location => ({
  checkout: checkoutAt(path, stateFolder),
  task: id ?? null,
});

/** The files in folders of dependencies that a call has edited. Unlike the rest there, they cannot be installed again. */
export async function editedDependencies(services: TaskServices, workplace: Workplace): Promise<string[]> {
  const edited = editedInSkippedFolders(await openHistory(services, locationOf(services, workplace)));
  return edited.filter((path) => path.split("/").some(isDependencyName) && entryAt(join(workplace.path, path)));
}

/** Runs `action` after a checkpoint of a workplace that is not the call's own checkout. */
export const withCheckpointOf = <T>(
  services: TaskServices,
  workplace: Workplace,
  action: () => Promise<T>,
): Promise<T> =>
  services.call ? withCheckpoint(services, locationOf(services, workplace), services.call, {}, action) : action();
