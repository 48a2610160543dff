import { FREE_SPACE, messageOf, ToolError } from "../../base/errors.js";

/** By SQLite's message. Only a damaged store may be moved aside: that advice would cost a sound one its tasks. */
const NEXT_STEPS: [RegExp, string][] = [
  [/disk is full|ENOSPC|EDQUOT/, FREE_SPACE],
  [
    /malformed|not a database|no such table|unsupported file format/,
    "Ask the user to restore it, as it is damaged. With no backup, moving it aside starts a new one, and task.adopt takes each worktree back.",
  ],
  [/database is locked|locking protocol/, "Another process holds it. Repeat the call, then tell the user."],
];

/** The error for a SQLite file that fails. `what` names it. */
export function unusable(what: string, error: unknown): ToolError {
  if (error instanceof ToolError) return error;
  const said = messageOf(error);
  const next =
    NEXT_STEPS.find(([pattern]) => pattern.test(said))?.[1] ??
    "Ask the user to check that its folder can be written and its disk has space, then repeat the call.";
  return new ToolError("UNAVAILABLE", `${what} cannot be used: ${said}.`, { next });
}
