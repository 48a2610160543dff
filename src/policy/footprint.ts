import type { Check } from "../base/settings/checks.js";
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

  /** Set if the call leaves a process running, which may go on changing files. */
  startsProcess?: boolean;
  /** A file or folder that the call puts in place without reading it, as `fs.move` does. `from` is absolute. */
  brings?: { from: string; to: string };
  /** A command that the caller chose, as a shell script or as an argument list. */
  command?: { line: string | string[]; cwd: string; background?: boolean };
  /**
   * Tools whose work this call also does, as `task.pr` does that of `task.push`. Their `ask` and `deny` rules apply.
   */
  standsFor?: string[];
  /**
   * Set if the call runs the repository's code. Code from the "checkout", which an agent can edit, runs in the sandbox, and so
   * do git's "hooks". A tool's "own" code, which no agent can change without asking, runs outside.
   */
  runs?: "checkout" | "hooks" | "own";
  /** The one command that such a call runs, so that policy can follow it into its scripts. */
  script?: { line: string[]; cwd: string };
  /** The checks or setup commands that such a call may run. */
  steps?: Check[];
  /** The checkout that those come from, if not the call's own. */
  root?: string;
  /**
   * The safeguard that the call overrides, such as "the protection of unmerged work". A person must approve each time.
   */
  overrules?: string;
  /** A reason for a person to check the call, such as a changed tool definition. They must approve each time. */
  concern?: string;
  /** Says what the call does, in place of its effect's usual reason, such as "it cannot be undone". */
  because?: string;
  /** Set if a task has only one such call at a time, whatever its input, so that a newer request supersedes the last. */
  isOnePerTask?: boolean;
  /** A key for standing grants. Tools that share a key are all covered by one grant. */
  grant?: string;
}
