import { toToolError } from "../../base/errors.js";
import type { Repository } from "../../base/git/repository.js";
import { stateFolder } from "../../base/state-folders.js";
import { forgottenDatabase, sharingOf } from "../../portal/services/team-store.js";
import { Locks } from "../../store/locks.js";
import { repositoryName } from "../../store/postgres/repository-name.js";
import { describeDatabase } from "../../store/postgres/server.js";
import { createStore } from "../../store/store.js";
import { type Finding, fault, forPeople, fromProblem, ok } from "./finding.js";

export async function checkStore(repository: Repository): Promise<Finding[]> {
  const folder = stateFolder(repository);
  const sharing = sharingOf(repository);
  const locks = new Locks(folder);
  const store = createStore(folder, locks, sharing);
  try {
    await store.tasks.live();
    const where = sharing
      ? `PostgreSQL at ${describeDatabase(sharing.url)}, shared by the clones of ${await repositoryName(sharing)}`
      : `SQLite in ${folder}`;
    return [ok("store", `${where}.`), ...forgottenDatabase(repository).map(fromProblem)];
  } catch (error) {
    const { message, next } = toToolError(error);
    return [fault("store", message, forPeople(next))];
  } finally {
    await store.close();
    locks.close();
  }
}
