import type { Effect } from "./effects.js";

/** What one call will touch, as far as policy needs to know. Paths are as the caller gave them. */
export interface Footprint {
  /** In place of the manifest's, where it depends on the input. */
  effect?: Effect;
  /** Files whose content the caller may get to see, also in an error or under a new name. */
  reads?: string[];
  writes?: string[];
  /** Files that are overwritten unseen. That reads nothing, but a diff of it would. */
  replaces?: string[];
  /** A file or folder, by its absolute path, that it puts in place unread. */
  brings?: { from: string; to: string };
  /** A command of the caller's choosing. */
  command?: { line: string | string[]; cwd: string; sandbox?: boolean | undefined; background?: boolean };
  /** Tools whose work it does another way. A rule that asks about or denies one holds for this call too. */
  standsFor?: string[];
  /** It runs the repository's own code: a script or a module, one that a task has redefined, or git's hooks. */
  runs?: "declared" | "redefined" | "hooks";
  /** A refusal that it sets aside, which only a person may allow, and only once. */
  overrules?: string;
  /** Why a person must look, such as a definition that differs from its record. They may allow it only once. */
  concern?: string;
  /** A name that it shares with other tools, so that one standing grant covers them all. */
  grant?: string;
}
