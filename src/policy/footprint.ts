import type { Effect } from "./effects.js";

/** What one call will touch, as far as policy needs to know. Paths are as the caller gave them. */
export interface Footprint {
  /** Replaces the effect in the manifest, for a tool whose effect depends on its input. */
  effect?: Effect;
  /** Files whose content the caller may get to see, including through an error message or after a rename. */
  reads?: string[];
  writes?: string[];
  /** Files that are overwritten without being read. A diff in the preview would still show their content. */
  replaces?: string[];
  /**
   * The roots of the checkouts whose files the call can change. The pipeline makes a checkpoint of each. By default, that
   * is the call's own checkout. A tool that changes none, or that makes its own checkpoint, gives an empty list.
   */
  checkouts?: string[];
  /** Set if the repository's code runs only in a temporary worktree. For policy, that is as good as a task's. */
  inTempWorktree?: boolean;
  /** Set if the call leaves a process running, which may go on changing files. */
  startsProcess?: boolean;
  /** A file or folder that the call puts in place without reading it, as `fs.move` does. `from` is absolute. */
  brings?: { from: string; to: string };
  /** A command that the caller chose, as a shell script or as an argument list. */
  command?: { line: string | string[]; cwd: string; sandbox?: boolean | undefined; background?: boolean };
  /**
   * Tools whose work this call also does, as `task.pr` does that of `task.push`. Their `ask` and `deny` rules apply.
   */
  standsFor?: string[];
  /**
   * Set if the call runs the repository's own code: a "declared" script or module, a script that the task has
   * "redefined", or git's "hooks".
   */
  runs?: "declared" | "redefined" | "hooks";
  /**
   * The safeguard that the call overrides, such as "the protection of unmerged work". A person must approve each time.
   */
  overrules?: string;
  /** A reason for a person to check the call, such as a changed tool definition. They must approve each time. */
  concern?: string;
  /** A key for standing grants. Tools that share a key are all covered by one grant. */
  grant?: string;
}
