import { type Git, gitIn } from "../base/git/git.js";
import type { Repository } from "../base/git/repository.js";
import type { SandboxLaunch } from "../base/process/process.js";
import type { CheckpointedCall } from "../checkpoints/checkpoint.js";
import type { CheckpointServices } from "../checkpoints/history.js";
import type { Locks } from "../store/locks.js";
import type { Store } from "../store/records.js";

/** What the code for tasks and streams needs from the current call and its portal. */
export interface TaskServices extends CheckpointServices {
  repository: Repository;
  stateFolder: string;
  store: Store;
  /** The call that is running. Undefined until policy has allowed it. */
  call: CheckpointedCall | undefined;
  locks: Pick<Locks, "hold" | "holdOneOf" | "presence" | "isPresent">;
  progress(message: string): void;
  mask(text: string): string;
  /** Git's `core.hooksPath`. */
  hooksPath(): Promise<string>;
  /** Stops this portal's MCP servers, and resources such as browsers, that work in the checkout at `root`. */
  stopServersIn(root: string): Promise<void>;
  /** How to run the repository's code in the sandbox, in the checkout at `root`. Undefined for an unsandboxed call. */
  launchIn(root: string, options?: { ports?: number[]; temporary?: string }): Promise<SandboxLaunch | undefined>;
}

export const mainGit = ({ repository, signal }: TaskServices): Git => gitIn(repository.main, signal);
