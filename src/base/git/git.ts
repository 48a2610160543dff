import { existsSync } from "node:fs";
import { join } from "node:path";
import { FREE_SPACE, ToolError, unavailable } from "../errors.js";
import { type ProcessOptions, type ProcessResult, runProcess } from "../process/process.js";
import { clip } from "../text.js";
import { poll } from "../waiting.js";
import { locateRepository } from "./repository.js";

/** The file system monitor is a program that a nested repository, which an agent can make, could name. */
const BASE_CONFIG = ["core.quotePath=false", "core.fsmonitor=false", "log.showSignature=false"];
/** The setting with which git runs no hook. */
export const NO_HOOKS = "core.hooksPath=/dev/null";
/** Before a path, it makes a pathspec that means just that path. */
export const LITERAL = ":(literal)";
/** With these a diff or a log gives only its paths, for `pathsIn`, and both names of a renamed file. */
export const PATHS_ONLY = ["-z", "--no-renames", "--name-only"];
const LOCK_TIMEOUT_MS = 10_000;
/** Another git holds a lock, or is halfway through adding or removing a worktree. */
const LOCK_IS_HELD =
  /Unable to create '.*\.lock': File exists|could not lock config file|failed to read .*worktrees.*commondir|bad object worktrees\//;
/** Each C library has its own words for a used-up quota. */
export const DISK_IS_FULL = /^(fatal|error): .*(No space left on device|(Dis[kc] q|Q)uota exceeded|Out of diskspace)/m;

export type GitOptions = Pick<ProcessOptions, "env" | "stdin" | "watch" | "launch" | "outlive">;

export interface Git {
  /** The checkout that it runs in. */
  readonly root: string;
  /** Runs git and returns its stdout. Any failure is thrown. */
  output(args: string[], options?: GitOptions): Promise<string>;
  /** Runs git and leaves the exit code to the caller. */
  attempt(args: string[], options?: GitOptions): Promise<ProcessResult>;
  /** The same git, for cleaning up after a call has been cancelled. */
  unstoppable(): Git;
}

const lockFailure = (message: string) =>
  new ToolError("CONFLICT", message, {
    next: "Another git is at work, or one crashed. Repeat the call, then tell the user.",
  });

const KNOWN_FAILURES: [RegExp, (message: string) => ToolError][] = [
  [/^fatal: not a git repository/, () => unavailable("This folder is not in a git repository.", "run git init")],
  [
    /^(fatal|error): .*(bad revision|unknown revision|bad object|pathspec .* did not match)/,
    (stderr) => new ToolError("NOT_FOUND", stderr, { next: "Check the name with git.log or git.status." }),
  ],
  [
    /Please tell me who you are|empty ident name/,
    () =>
      new ToolError("CONFIG_ERROR", "git does not know the author's name and email.", {
        next: "Ask the user to set user.name and user.email with git config.",
      }),
  ],
  [DISK_IS_FULL, (stderr) => new ToolError("UNAVAILABLE", stderr, { next: FREE_SPACE })],
  [
    /^error: unable to write file /m,
    (stderr) => {
      const message = `git could not write the checkout's files. Its disk may be full.\n${clip(stderr, 200)}`;
      return new ToolError("UNAVAILABLE", message, { next: FREE_SPACE });
    },
  ],
  [LOCK_IS_HELD, lockFailure],
];

/** The error for a fault that git itself is known to report, as opposed to one of a hook. */
export function knownGitFailure({ stderr }: ProcessResult): ToolError | undefined {
  return KNOWN_FAILURES.find(([pattern]) => pattern.test(stderr.text))?.[1](clip(stderr.text.trim(), 1000));
}

export function gitFailure(command: string | undefined, result: ProcessResult): ToolError {
  const reason =
    clip((result.stderr.text || result.stdout.text).trim(), 2000) || `it ended with code ${result.exitCode}.`;
  const next = "Mend what git reports, then repeat the call.";
  return knownGitFailure(result) ?? new ToolError("COMMAND_FAILED", `git ${command} failed: ${reason}`, { next });
}

/** `config` holds settings for each command, as `name=value`, and `variables` are for its hooks. */
export function gitIn(
  cwd: string,
  signal?: AbortSignal,
  config: string[] = [],
  variables: NodeJS.ProcessEnv = {},
): Git {
  const configArgs = [...BASE_CONFIG, ...config].flatMap((setting) => ["-c", setting]);
  const attempt: Git["attempt"] = (args, options = {}) => {
    // English messages can be recognised, and a read must not take the index lock from someone's commit.
    const env = { ...variables, LANGUAGE: "en", GIT_OPTIONAL_LOCKS: "0", ...options.env };
    const deadline = Date.now() + LOCK_TIMEOUT_MS;
    return poll(async () => {
      const result = await runProcess(["git", ...configArgs, ...args], { ...options, cwd, env, signal });
      signal?.throwIfAborted();
      const shouldRetry = result.exitCode !== 0 && LOCK_IS_HELD.test(result.stderr.text) && Date.now() < deadline;
      return shouldRetry ? undefined : result;
    }, signal);
  };
  return {
    root: cwd,
    attempt,
    unstoppable: () => gitIn(cwd, undefined, config, variables),
    async output(args, options) {
      const result = await attempt(args, options);
      if (result.exitCode === 0) return result.stdout.text;
      throw gitFailure(args[0], result);
    },
  };
}

/** The paths in the output of a command that was given `-z`. */
export const pathsIn = (output: string): string[] => output.split("\0").filter(Boolean);

/** The untracked files that `args` of `git ls-files` select. A nested repository is one entry, with a final slash. */
export async function untrackedFiles(git: Git, args: string[], options?: GitOptions): Promise<string[]> {
  return pathsIn(await git.output(["ls-files", "-z", "--others", ...args], options));
}

/** The commit that `ref` names, or undefined where there is none. */
export async function resolveCommit(git: Git, ref: string): Promise<string | undefined> {
  const result = await git.attempt(["rev-parse", "--verify", "--quiet", `${ref}^{commit}`]);
  const failure = knownGitFailure(result);
  if (failure) throw failure;
  return result.exitCode === 0 ? result.stdout.text.trim() : undefined;
}

/** The path of one of git's own files for this checkout, such as "index". */
export function gitFile({ root }: Git, name: string): string {
  return join(locateRepository(root).git?.dir ?? join(root, ".git"), name);
}

/** Waits until no other git is writing the index. */
export async function indexUnlocked(git: Git, signal: AbortSignal): Promise<void> {
  const lock = gitFile(git, "index.lock");
  const deadline = Date.now() + LOCK_TIMEOUT_MS;
  await poll(() => {
    if (!existsSync(lock)) return true;
    if (Date.now() < deadline) return undefined;
    throw lockFailure(`The index is locked by ${lock}.`);
  }, signal);
}
