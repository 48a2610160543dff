import { ToolError } from "../../../base/errors.js";
import { locateRepository } from "../../../base/git/repository.js";
import { DATABASE_URL } from "../../../base/process/environment.js";
import { stateFolder } from "../../../base/state-folders.js";
import { sharingOf } from "../../../portal/services/team-store.js";
import { Locks } from "../../../store/locks.js";
import { copyStore } from "../../../store/postgres/copy.js";
import { describeDatabase } from "../../../store/postgres/server.js";
import { print, printJson, table, warn } from "../output.js";

export async function copy(cwd: string, { json }: { json?: boolean }): Promise<void> {
  const repository = locateRepository(cwd);
  const sharing = sharingOf(repository);
  if (!sharing)
    throw new ToolError("CONFIG_ERROR", `${DATABASE_URL} is not set, so there is nowhere to copy to.`, {
      next: "Set it to the team's database: postgres://user:password@host:5432/database.",
    });
  const locks = new Locks(stateFolder(repository));
  const copied = await copyStore(stateFolder(repository), locks, sharing).finally(() => locks.close());
  if (json) {
    printJson(copied);
    return;
  }
  const rows = Object.entries(copied.counts).map(([kind, { added, total }]) => [kind, `${added}`, `${total - added}`]);
  print(table([["RECORDS", "COPIED", "ALREADY THERE"], ...rows]));
  print(
    `\nThey are in ${describeDatabase(sharing.url)}, and the SQLite store is as it was. Restart your agents with ${DATABASE_URL} set.`,
  );
  for (const warning of copied.warnings) warn(warning);
}
