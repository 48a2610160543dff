export const ERROR_CODES = [
  "VALIDATION_ERROR",
  "UNKNOWN_TOOL",
  "UNAVAILABLE",
  "NOT_FOUND",
  "CONFLICT",
  "OUTSIDE_WORKSPACE",
  "DENIED",
  "EVIDENCE_REQUIRED",
  "TASK_SESSION_REQUIRED",
  "TASK_SESSION_NOT_FOUND",
  "COMMAND_FAILED",
  "UPSTREAM_ERROR",
  "RATE_LIMITED",
  "TIMEOUT",
  "CANCELLED",
  "TOO_LARGE",
  "CONFIG_ERROR",
  "INTERNAL",
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

/** An error that the caller can act on. `next` says what to do about it, and `data` holds any partial results. */
export class ToolError extends Error {
  override readonly name = "ToolError";
  readonly code: ErrorCode;
  readonly next: string;
  readonly data: object | null;

  constructor(code: ErrorCode, message: string, details: { next: string; data?: object | null }) {
    super(message);
    this.code = code;
    this.next = details.next;
    this.data = details.data ?? null;
  }
}

export const FREE_SPACE = "Ask the user to free some disk space, then repeat the call.";

const NO_ACCESS: [ErrorCode, string] = ["DENIED", "Ask the user to check the permissions of that path."];
const NO_SPACE: [ErrorCode, string] = ["UNAVAILABLE", FREE_SPACE];
const NO_FILES: [ErrorCode, string] = ["UNAVAILABLE", "Too many files are open. Repeat the call, then tell the user."];

const SYSTEM_ERRORS: Record<string, [ErrorCode, string]> = {
  ENOENT: ["NOT_FOUND", "Check the path with fs.list."],
  ENOTDIR: ["CONFLICT", "A part of that path is a file, not a folder. Check it with fs.list."],
  EISDIR: ["CONFLICT", "That path is a folder. Name a file in it."],
  EEXIST: ["CONFLICT", "Something is already at that path. Check it with fs.list."],
  ENOTEMPTY: ["CONFLICT", "That folder is not empty. Check it with fs.list."],
  ELOOP: ["VALIDATION_ERROR", "The path's symbolic links form a loop. Use another path."],
  ENAMETOOLONG: ["VALIDATION_ERROR", "Use a shorter path."],
  E2BIG: [
    "TOO_LARGE",
    "The command line is too long (on Linux, 128 KiB for one argument). Put its text in a file and name that instead.",
  ],
  EACCES: NO_ACCESS,
  EPERM: NO_ACCESS,
  EROFS: NO_ACCESS,
  ENOSPC: NO_SPACE,
  EDQUOT: NO_SPACE,
  EFBIG: ["TOO_LARGE", "The system limits the size of files (ulimit -f). Write less, or ask the user to raise that."],
  EIO: ["UNAVAILABLE", "Ask the user to check the disk."],
  EMFILE: NO_FILES,
  ENFILE: NO_FILES,
  // scripts/launcher.cjs throws this code if toolcrib was updated or removed while it was running.
  REPLACED: ["UNAVAILABLE", "Ask the user to restart toolcrib, or the agent's host."],
};

/** Returns an error's string `code`, such as "ENOENT", if it has one. */
export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Converts any thrown value to a `ToolError`. Known system errors get their own advice, and the rest are `INTERNAL`.
 */
export function toToolError(error: unknown): ToolError {
  if (error instanceof ToolError) return error;
  const [code, next] = SYSTEM_ERRORS[errnoOf(error) ?? ""] ?? [
    "INTERNAL",
    "This is a fault in the tool, not in your input. Try another way, and tell the user.",
  ];
  return new ToolError(code, messageOf(error), { next });
}

/** Ends advice about an environment variable, as in "set X and restart the agent's host". */
export const AND_RESTART_HOST = "and restart the agent's host (after toolcrib init, for Codex and Gemini)";

/** The error for something that only the user can set up. `step` completes the sentence "Ask the user to …". */
export const unavailable = (message: string, step: string) =>
  new ToolError("UNAVAILABLE", message, { next: `Ask the user to ${step}.` });
