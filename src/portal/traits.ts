// All that the pipeline knows of built-in tools by their names. A tool of any other kind is assumed to do everything.

/** The families that work in a checkout, so that an agent with a task must name it. */
export const IN_A_CHECKOUT = new Set(["fs", "shell", "git", "verify", "review", "design"]);

/** These need their task's files too, though the rest of their families do not. */
export const WITH_A_WORKTREE = new Set(["task.sync", "task.push", "task.pr", "task.merge", "process.start"]);

/** The families whose changes run programs of the user's or the repository's, and so need the login shell's PATH. */
export const RUN_PROGRAMS = new Set(["shell", "process", "git", "task", "stream", "verify", "review", "design"]);

/** Nested, these would multiply their limits. */
export const MAKE_CALLS = ["batch", "code.run"];

/** These work with broken settings too, which must not keep anything running. */
export const STOPS_WORK = ["process.stop", "call.cancel"];

/** A model must see a file as it is in order to edit it. An artifact was masked when it was stored, and so was each result of a batch. */
export const VERBATIM = new Set(["fs.read", "fs.search", "artifact.read", "batch"]);
