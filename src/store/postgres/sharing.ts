import type { Repository } from "../../base/git/repository.js";
import type { Machine } from "../backend.js";

/** A file in the state folder that names the database which this clone last used. */
export const DATABASE_MARKER = "database";

/** How a clone reaches the store that it shares with others. */
export interface SharedStoreConfig {
  url: string;
  repository: Repository;
  machine(): Machine;
}
