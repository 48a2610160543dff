import type { Repository } from "../../system/repository.js";
import type { Machine } from "../backend.js";

/** How a clone reaches the store that it shares with others. */
export interface Sharing {
  url: string;
  repository: Repository;
  machine(): Machine;
}
