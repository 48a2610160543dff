import { type Git, gitIn } from "../base/git/git.js";
import type { Repository } from "../base/git/repository.js";
import type { Launch } from "../base/process/process.js";
import type { Settings } from "../base/settings/schema.js";
import type { Locks } from "../store/locks.js";
import type { Store } from "../store/records.js";

/** What the work on tasks and streams needs of a call and its portal. */
export interface TaskServices {
  repository: Repository;
  stateFolder: string;
  store: Store;
  settings: Settings;
  signal: AbortSignal;
  locks: Pick<Locks, "hold" | "holdOneOf" | "presence" | "isPresent">;
  progress(message: string): void;
  mask(text: string): string;
  /** Git's `core.hooksPath`. */
  hooksPath(): Promise<string>;
  /** Stops this portal's MCP servers that work for that checkout. */
  stopServersIn(root: string): Promise<void>;
  /** How to run the repository's code in the checkout at `root`, where policy has put this call in the sandbox. */
  launchIn(root: string, options?: { ports?: number[]; temporary?: string }): Promise<Launch | undefined>;
}

export const mainGit = ({ repository, signal }: TaskServices): Git => gitIn(repository.main, signal);
