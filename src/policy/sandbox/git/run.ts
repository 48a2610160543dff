import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Readable } from "node:stream";
import { writeAtomically } from "../../../base/files/atomic.js";
import { isWithin, realLocation } from "../../../base/files/paths.js";
import { gitFlags } from "../../../base/git/git.js";
import { locateRepository } from "../../../base/git/repository.js";
import { type ProcessOptions, runProcess, showCommand } from "../../../base/process/process.js";
import { type OwnGitCommand, readOwnGitCommand } from "../../commands/git-own.js";
import { literal } from "../../commands/word.js";
import { confineCommand, confinedGit, confineTodoList } from "./confine.js";
import type { BrokerRequest, BrokerSpec } from "./protocol.js";
import { CONFINED } from "./scripts.js";
import { type GitRunner, runStash, stashRefOf, withOwnStash } from "./stash.js";

/** The refs that git keeps for an operation in one worktree. The stash is moved to the task's own at once. */
const WORKING_REFS = "refs/bisect/* refs/rewritten/* refs/worktree/* refs/notes/* refs/stash";
const FETCHED_REFS = "refs/remotes/* refs/tags/*";
/** The variables of the sandboxed process that git itself may have. The rest could make it run or read something else. */
const GIT_VARIABLES =
  /^(GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL|DATE)|GIT_(LITERAL_PATHSPECS|OPTIONAL_LOCKS|LFS_SKIP_SMUDGE|REFLOG_ACTION)|LC_ALL|LANG|TZ)$/;

export interface Client {
  /** The environment that the sandboxed process was started with. */
  given: NodeJS.ProcessEnv;
  stdout(chunk: Buffer | string): void;
  stderr(chunk: Buffer | string): void;
  stdin(): Readable;
  signal: AbortSignal;
}

/**
 * Where the broker finds a file that the sandbox knows as `path`. Undefined unless that is in the checkout, its git folder or
 * the sandbox's temporary folder, since git must not read for the sandbox what is hidden from it.
 */
function findForSandbox({ checkout, sandbox }: BrokerSpec, cwd: string, path: string): string | undefined {
  const absolute = resolve(cwd, path);
  if (!sandbox) return absolute;
  const own = [checkout.root, checkout.gitDirs[0] ?? checkout.root];
  const isTemporary =
    isWithin("/tmp", absolute) && ![...own, sandbox.temporary].some((folder) => isWithin(folder, absolute));
  const found = isTemporary ? join(sandbox.temporary, absolute.slice("/tmp".length)) : absolute;
  const real = realLocation(found);
  if (isWithin(realLocation(sandbox.temporary), real)) return found;
  return own.some((folder) => isWithin(folder, real)) && !isWithin(checkout.stateFolder, real) ? found : undefined;
}

/** The arguments with the sandbox's files put where the broker finds them. Undefined if one names a file that it must not read. */
function withFilesFound(spec: BrokerSpec, cwd: string, { args, files }: OwnGitCommand): string[] | undefined {
  const result = [...args];
  for (const { index, path } of files) {
    const found = findForSandbox(spec, cwd, path);
    const word = args[index] ?? "";
    const absolute = resolve(cwd, path);
    if (found === absolute) continue;
    if (found && existsSync(found)) result[index] = word.slice(0, word.length - path.length) + found;
    else if (existsSync(absolute) && !statSync(absolute).isDirectory()) return undefined;
  }
  return result;
}

/** The environment for git: who the author is, which index to use, and editors that run in the sandbox. */
function environmentFor(
  spec: BrokerSpec,
  { env, cwd }: BrokerRequest,
  { editors }: OwnGitCommand,
  given: NodeJS.ProcessEnv,
) {
  const changed = Object.entries(env).filter(
    ([name, value]) => given[name] !== value && !/^(TOOLCRIB_|GIT_|NODE_|TMPDIR|HOME$|PWD$)/.test(name),
  );
  const editor = (command = "") =>
    /^(true|:|)$/.test(command) ? "true" : `${CONFINED} edit ${showCommand([command])}`;
  const index = env.GIT_INDEX_FILE && findForSandbox(spec, cwd, env.GIT_INDEX_FILE);
  if (env.GIT_INDEX_FILE && !index) throw new Error("GIT_INDEX_FILE must be in the checkout or in /tmp.");
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => GIT_VARIABLES.test(name))),
    ...(index && { GIT_INDEX_FILE: index }),
    GIT_EDITOR: editor(editors.message ?? env.GIT_EDITOR),
    GIT_SEQUENCE_EDITOR: editor(editors.sequence ?? env.GIT_SEQUENCE_EDITOR),
    // Hooks get the task's variables, and what the command has set itself, as in `SKIP=lint git commit`.
    TOOLCRIB_CONFINED_ENV: JSON.stringify({
      ...without(given, /^(PATH|HUSKY|TOOLCRIB_GIT.*|GIT_.*)$/),
      ...Object.fromEntries(changed),
    }),
  };
}

const without = (env: NodeJS.ProcessEnv, names: RegExp) =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));

/** Throws if the command would put the checkout on a branch that is not its own. */
async function refuseOtherBranch(git: GitRunner, { switchesTo }: OwnGitCommand, own: string): Promise<void> {
  if (!switchesTo) return;
  const ref = await git.output(["rev-parse", "--symbolic-full-name", switchesTo === "-" ? "@{-1}" : switchesTo]);
  if (ref.startsWith("refs/heads/") && ref !== own)
    throw new Error(
      `in the sandbox, git cannot switch to the branch ${switchesTo}. To look at it, use git switch --detach ${switchesTo}.`,
    );
}

/**
 * Runs a sandboxed process's git command outside the sandbox, with any code that it starts inside. Returns its exit code, or
 * undefined if the process must run it itself, where it can read but not write.
 */
export async function runForSandbox(
  spec: BrokerSpec,
  request: BrokerRequest,
  client: Client,
): Promise<number | undefined> {
  const { checkout, sandbox, git: access } = spec;
  const command = readOwnGitCommand(request.args.map(literal));
  if (!command || !access) return undefined;
  const cwd = resolve(request.cwd, ...command.folders);
  const { GIT_DIR, GIT_WORK_TREE } = request.env;
  const isAt = (path: string | undefined, expected: string | undefined) =>
    !path || realLocation(resolve(cwd, path)) === expected;
  const isOwn =
    existsSync(cwd) &&
    locateRepository(cwd).root === checkout.root &&
    isAt(GIT_DIR, checkout.gitDirs[0]) &&
    isAt(GIT_WORK_TREE, checkout.root);
  const { name, needs } = command;
  const mayWrite = (sandbox?.confinement.writable ?? true) && (access.task !== undefined || access.isHook === true);
  const isAllowed = {
    read: true,
    write: mayWrite,
    fetch: mayWrite && sandbox?.confinement.network !== "none",
    push: sandbox?.confinement.pushes === true && access.isHook === true,
  }[needs];
  const found = isOwn && isAllowed && (sandbox || name === "stash") ? withFilesFound(spec, cwd, command) : undefined;
  if (!found) return undefined;

  // Without a sandbox, the broker only gives the task its own stash.
  const setup = sandbox ? confinedGit(sandbox) : { config: [], env: {} };
  const env: NodeJS.ProcessEnv = { ...environmentFor(spec, request, command, client.given), ...setup.env };
  const flags = gitFlags([
    ...command.settings,
    ...setup.config,
    "gc.auto=0",
    "maintenance.auto=false",
    "checkout.guess=false",
    "rebase.updateRefs=false",
  ]);
  const start = (args: string[], options: Partial<ProcessOptions>) =>
    runProcess(["git", ...flags, ...command.flags, ...args], { cwd, env, signal: client.signal, ...options });
  const git: GitRunner = {
    output: async (args) => (await start(args, {})).stdout.text.trim(),
    async show(args, consume = client.stdout) {
      const stdin: ProcessOptions["stdin"] = command.readsStdin ? (input) => client.stdin().pipe(input) : undefined;
      return (await start(args, { stdin, consume, consumeErrors: client.stderr })).exitCode;
    },
  };
  if (command.remote && !(await git.output(["remote"])).split("\n").includes(command.remote)) return undefined;
  const branch = access.task
    ? `refs/heads/${access.task.branch}`
    : await git.output(["symbolic-ref", "--quiet", "HEAD"]);
  const stash = access.task && stashRefOf(access.task.id);
  env.TOOLCRIB_REFS = [branch, stash ?? "", WORKING_REFS, needs === "fetch" ? FETCHED_REFS : ""].join(" ");
  if (needs === "read") env.GIT_OPTIONAL_LOCKS = "0";
  await refuseOtherBranch(git, command, branch);
  // The list of an unfinished rebase may come from a git that ran without the broker.
  const todoList = join(checkout.gitDirs[0] ?? "", "rebase-merge/git-rebase-todo");
  if (name === "rebase" && existsSync(todoList))
    writeAtomically(todoList, confineTodoList(readFileSync(todoList, "utf8")));
  const args = found.map((word, index) => {
    const script = command.scripts.find((each) => each.index === index)?.script;
    return script === undefined ? word : word.slice(0, word.length - script.length) + confineCommand(script);
  });
  if (stash && name === "stash") return runStash(git, { ref: stash, stateFolder: checkout.stateFolder }, args, client);
  return git.show([name, ...(stash ? withOwnStash(name, args, stash) : args)]);
}
