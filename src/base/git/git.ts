import { existsSync } from "node:fs";
import { join } from "node:path";
import { FREE_SPACE, ToolError, toToolError, unavailable } from "../errors.js";
import { type ProcessOptions, type ProcessResult, runProcess } from "../process/process.js";
import { clip } from "../text.js";
import { poll } from "../waiting.js";
import { locateCheckout } from "./repository.js";

/**
 * Settings for every git command. `core.fsmonitor` names a program to run, and an agent could set it in a nested
 * repository, so it is turned off.
 */
const BASE_CONFIG = ["core.quotePath=false", "core.fsmonitor=false", "log.showSignature=false"];
/** A git setting that disables all hooks. */
export const NO_HOOKS = "core.hooksPath=/dev/null";
/** A pathspec prefix that makes git take the path literally, without wildcards. */
export const LITERAL = ":(literal)";
/** Flags that make a diff or a log print only paths, for `pathsIn`. A renamed file is listed under both names. */
export const PATHS_ONLY = ["-z", "--no-renames", "--name-only"];
const LOCK_TIMEOUT_MS = 10_000;
/**
 * Matches the errors that mean another git process holds a lock, or is halfway through adding or removing a worktree.
 */
const LOCK_IS_HELD =
  /Unable to create '.*\.lock': File exists|could not lock config file|failed to read .*worktrees.*commondir|bad object worktrees\//;
/** Matches git's errors for a full disk. Each C library words an exceeded quota differently. */
export const DISK_IS_FULL = /^(fatal|error): .*(No space left on device|(Dis[kc] q|Q)uota exceeded|Out of diskspace)/m;

/** The commands whose hooks projects commonly have. */
const RUNS_HOOKS = /^(commit|merge|rebase|push|hook)$/;

/** The name of the command in git's arguments: "rebase" in `-c a=b rebase --quiet`. */
export const subcommandOf = (args: string[]): string =>
  args.find((word, index) => !word.startsWith("-") && args[index - 1] !== "-c") ?? "";

export type GitOptions = Pick<ProcessOptions, "env" | "stdin" | "consume" | "watch" | "outlive">;

/** Settings, as `name=value`, and environment variables for a git command. */
export interface GitSetup {
  config: string[];
  env: NodeJS.ProcessEnv;
}

/** Says how a git command in the checkout at `root` must be set up, so that the code which it starts is confined. */
export type GitGuard = (root: string, args: string[]) => Promise<GitSetup | undefined>;

// Git is run from everywhere, and must never start a checkout's hook or filter unconfined. So the guards belong to the
// process, by git's common folder, and are not passed to each caller.
const guards: { commonDir: string; guard: GitGuard }[] = [];

/** Makes `guard` set up every git command in a repository. Returns a function that undoes this. */
export function guardGit(commonDir: string, guard: GitGuard): () => void {
  const entry = { commonDir, guard };
  guards.unshift(entry);
  return () => void guards.splice(guards.indexOf(entry), 1);
}

const registeredGuard: GitGuard = async (cwd, args) => {
  const { root, git } = guards.length > 0 && existsSync(cwd) ? locateCheckout(cwd) : { root: cwd, git: undefined };
  return guards.find(({ commonDir }) => commonDir === git?.commonDir)?.guard(root, args);
};

/** The flags that give git `config`, and the settings that every command gets. */
export const gitFlags = (config: string[]): string[] =>
  [...BASE_CONFIG, ...config].flatMap((setting) => ["-c", setting]);

export interface Git {
  /** The checkout that the commands run in. */
  readonly root: string;
  /** Runs git and returns its stdout. Throws if git fails. */
  output(args: string[], options?: GitOptions): Promise<string>;
  /** Runs git and returns the result, whatever the exit code. */
  attempt(args: string[], options?: GitOptions): Promise<ProcessResult>;
  /** Returns a copy that ignores the abort signal, for cleaning up after a call has been cancelled. */
  uncancellable(): Git;
}

const lockFailure = (message: string) =>
  new ToolError("CONFLICT", message, {
    next: "Another git is at work, or one crashed. Repeat the call, then tell the user.",
  });

export const UNSHALLOW = "Ask the user to run git fetch --unshallow, then repeat the call.";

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
  [
    /^fatal: refusing to merge unrelated histories/m,
    () =>
      new ToolError("CONFLICT", "The two branches have no commit in common. A shallow clone may lack it.", {
        next: `Check the branch's name. If the clone is shallow: ${UNSHALLOW}`,
      }),
  ],
];

/** Builds the error for a known failure of git itself. Undefined for any other failure, such as a hook's. */
export function knownGitFailure({ stderr }: ProcessResult): ToolError | undefined {
  return KNOWN_FAILURES.find(([pattern]) => pattern.test(stderr.text))?.[1](clip(stderr.text.trim(), 1000));
}

export function gitFailure(command: string | undefined, result: ProcessResult): ToolError {
  const reason =
    clip((result.stderr.text || result.stdout.text).trim(), 2000) || `it ended with code ${result.exitCode}.`;
  const next = "Mend what git reports, then repeat the call.";
  return knownGitFailure(result) ?? new ToolError("COMMAND_FAILED", `git ${command} failed: ${reason}`, { next });
}

/**
 * Returns a runner for git commands in `cwd`, which retries while another git process holds a lock. `config` holds
 * `name=value` settings for every command, and `variables` holds environment variables for git's hooks. `guard` takes
 * the place of the repository's own.
 */
export function gitIn(
  cwd: string,
  signal?: AbortSignal,
  config: string[] = [],
  variables: NodeJS.ProcessEnv = {},
  guard = registeredGuard,
): Git {
  const attempt: Git["attempt"] = async (args, options = {}) => {
    const setup = await guard(cwd, args);
    const configArgs = gitFlags([...(setup?.config ?? []), ...config]);
    // Ask for English, so that errors can be recognised. Turn off optional locks, so that a read cannot block a commit.
    const env = { ...variables, ...setup?.env, LANGUAGE: "en", GIT_OPTIONAL_LOCKS: "0", ...options.env };
    const runsScripts = RUNS_HOOKS.test(subcommandOf(args));
    const deadline = Date.now() + LOCK_TIMEOUT_MS;
    return poll(async () => {
      const result = await runProcess(["git", ...configArgs, ...args], { ...options, cwd, env, signal, runsScripts });
      signal?.throwIfAborted();
      const shouldRetry = result.exitCode !== 0 && LOCK_IS_HELD.test(result.stderr.text) && Date.now() < deadline;
      return shouldRetry ? undefined : result;
    }, signal);
  };
  return {
    root: cwd,
    attempt,
    uncancellable: () => gitIn(cwd, undefined, config, variables, guard),
    async output(args, options) {
      const result = await attempt(args, options);
      if (result.exitCode === 0) return result.stdout.text;
      throw gitFailure(args[0], result);
    },
  };
}

/** Runs git and returns all of its stdout, however long. Returns undefined if git fails or is not installed. */
export async function outputBytes(git: Git, args: string[], options?: GitOptions): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  const result = await git.attempt(args, { ...options, consume: (chunk) => chunks.push(chunk) }).catch((error) => {
    if (toToolError(error).code !== "UNAVAILABLE") throw error;
  });
  return result?.exitCode === 0 ? Buffer.concat(chunks) : undefined;
}

/** Splits the NUL-separated paths that a git command prints with `-z`. */
export const pathsIn = (output: string): string[] => output.split("\0").filter(Boolean);

/**
 * Lists untracked files, with `args` passed on to `git ls-files`. A nested repository is one entry, ending in a slash.
 */
export async function untrackedFiles(git: Git, args: string[], options?: GitOptions): Promise<string[]> {
  return pathsIn(await git.output(["ls-files", "-z", "--others", ...args], options));
}

/** Returns the id of the commit that `ref` names, or undefined if there is none. */
export async function resolveCommit(git: Git, ref: string): Promise<string | undefined> {
  const result = await git.attempt(["rev-parse", "--verify", "--quiet", `${ref}^{commit}`]);
  const failure = knownGitFailure(result);
  if (failure) throw failure;
  return result.exitCode === 0 ? result.stdout.text.trim() : undefined;
}

/** The path of one of git's own files for this checkout, such as "index". */
export function gitFile({ root }: Git, name: string): string {
  return join(locateCheckout(root).git?.dir ?? join(root, ".git"), name);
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
