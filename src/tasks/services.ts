import type { GitGuard } from "../base/git/git.js";
import { type Git, gitIn } from "../base/git/git.js";
import type { Repository } from "../base/git/repository.js";
import type { Launch } from "../base/process/process.js";
import type { Check } from "../base/settings/checks.js";
import type { CheckpointedCall } from "../checkpoints/checkpoint.js";
import type { CheckpointServices } from "../checkpoints/history.js";
import type { SandboxSpec } from "../policy/sandbox/spec.js";
import type { Locks } from "../store/locks.js";
import type { Store } from "../store/records.js";
import type { Task } from "../store/work.js";

/** A checkout in which commands run. A task or a temporary worktree has an `id`, and its own ports and variables. */
export type Workplace = Pick<Task, "id" | "slug" | "branch" | "path"> | { id?: undefined; path: string };

/** How a call runs the repository's code. An undefined result means outside the sandbox. */
export interface SandboxAccess {
  /** How to start a check, or a command of setup or teardown. */
  launchStep(workplace: Workplace, step: Check): Promise<Launch | undefined>;
  /** The sandbox for a background process, which has folders of its own because it outlives the portal. */
  specForBackground(
    workplace: Workplace,
    folders: { background: string; temporary: string },
  ): Promise<SandboxSpec | undefined>;
  /** How git's hooks run. Undefined is as for any other git of toolcrib's. */
  gitGuard(workplace: Workplace): GitGuard | undefined;
  /** Equal for two calls only if either may run the other's code: both would give it the same rights. */
  rights(): Promise<string>;
}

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
  /** Makes `mask` hide what the secret files at `root` hold now. Call it after a program, which may have written one. */
  learnSecrets(root: string): Promise<void>;
  /** Git's `core.hooksPath`. */
  hooksPath(): Promise<string>;
  /** Stops this portal's MCP servers, and resources such as browsers, that work in the checkout at `root`. */
  stopServersIn(root: string): Promise<void>;
  sandbox: SandboxAccess;
}

export const mainGit = ({ repository, signal }: TaskServices): Git => gitIn(repository.main, signal);
