// Git has one stash for all worktrees, so a task's `git stash pop` could take another's work. Here each task gets its own: a
// ref whose log is the list of entries, just as for git's.

import { Locks } from "../../../store/locks.js";

export interface GitRunner {
  /** Runs git, and returns what it printed. */
  output(args: string[]): Promise<string>;
  /** Runs git with its output going to the client, and returns its exit code. */
  show(args: string[], consume?: (chunk: Buffer) => void): Promise<number>;
}

export const stashRefOf = (task: string): string => `refs/toolcrib/stash/${task}`;

/** Makes names such as `stash@{1}` mean the task's stash. A bare `stash` does only where it cannot be a path or a message. */
export function withOwnStash(subcommand: string, args: string[], ref: string): string[] {
  const takesCommits = /^(diff|show|log|checkout|cherry-pick|rev-parse|reflog|merge)$/.test(subcommand);
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const name = takesCommits ? /^(--source=)?(?:refs\/)?stash(?=$|[@^~:])/ : /^(--source=)?(?:refs\/)?stash(?=@\{)/;
  return args.map((word, index) => (index < end ? word.replace(name, `$1${ref}`) : word));
}

const add = (git: GitRunner, ref: string, commit: string, message: string) =>
  git.show(["update-ref", "--create-reflog", "-m", message, ref, commit]);

/** Drops an entry of the stash at `ref`. The last one takes the ref with it. */
async function drop(git: GitRunner, ref: string, position: number): Promise<number> {
  const isLast = (await git.output(["rev-list", "--walk-reflogs", "--count", ref])) === "1";
  return git.show(
    isLast ? ["update-ref", "-d", ref] : ["reflog", "delete", "--updateref", "--rewrite", `${ref}@{${position}}`],
  );
}

/** Has git stash as usual, so that every option works, and at once moves the new entry to the task's stash. */
async function push(git: GitRunner, ref: string, args: string[]): Promise<number> {
  const entries = async () =>
    (await git.output(["log", "--walk-reflogs", "--format=%H %P%x00%gs", "refs/stash", "--"]))
      .split("\n")
      .filter(Boolean);
  const [before, head] = await Promise.all([entries(), git.output(["rev-parse", "HEAD"])]);
  const branch = (await git.output(["symbolic-ref", "--quiet", "--short", "HEAD"])) || "(no branch)";
  const code = await git.show(["stash", ...args]);
  const after = await entries();
  // A person may have stashed meanwhile, in another checkout.
  const position = after
    .slice(0, after.length - before.length)
    .findIndex((entry) => entry.includes(` ${head} `) && entry.includes(`n ${branch}: `));
  const [commits = "", message = ""] = after[position]?.split("\0") ?? [];
  if (position < 0) return code;
  return (
    (await add(git, ref, commits.split(" ")[0] ?? "", message)) || (await drop(git, "refs/stash", position)) || code
  );
}

interface Streams {
  stdout(text: string): void;
  stderr(text: string): void;
}

/** Runs `git stash ARGS` on the task's own stash. */
export async function runStash(
  git: GitRunner,
  { ref, stateFolder }: { ref: string; stateFolder: string },
  args: string[],
  { stdout, stderr }: Streams,
): Promise<number> {
  const [verb = "", ...rest] = args;
  const options = rest.filter((word) => word.startsWith("-"));
  if (verb === "create") return git.show(["stash", ...args]);
  if (verb === "clear") return git.show(["update-ref", "-d", ref]);
  if (verb === "store") {
    const message = /(?:^|\0)(?:-m|--message)[\0=]?([^\0]+)/.exec(rest.join("\0"))?.[1];
    return add(
      git,
      ref,
      rest.findLast((word) => /^[\da-f]{7,}$/.test(word)) ?? "",
      message ?? 'Created via "git stash store".',
    );
  }
  if (verb === "list") {
    const list = await git.output(["log", "--walk-reflogs", "--first-parent", "--format=%gd: %gs", ...rest, ref, "--"]);
    stdout(list && `${list.replaceAll(ref.slice("refs/".length), "stash")}\n`);
    return 0;
  }
  if (!["show", "apply", "pop", "drop"].includes(verb)) {
    const locks = new Locks(stateFolder);
    return locks.hold("stash", () => push(git, ref, args)).finally(() => locks.close());
  }
  const named = rest.find((word) => !word.startsWith("-")) ?? "0";
  const position = /^(?:refs\/)?stash$/.test(named)
    ? 0
    : Number(/^(?:(?:refs\/)?stash@\{)?(\d{1,6})\}?$/.exec(named)?.[1]);
  const commit = await git.output([
    "rev-parse",
    "--verify",
    "--quiet",
    Number.isNaN(position) ? named : `${ref}@{${position}}`,
  ]);
  const removes = verb === "pop" || verb === "drop";
  if (!commit || (removes && Number.isNaN(position))) {
    stderr(named === "0" ? "No stash entries found.\n" : `error: ${named} is not an entry of this task's stash\n`);
    return 1;
  }
  const code = verb === "drop" ? 0 : await git.show(["stash", verb === "show" ? "show" : "apply", ...options, commit]);
  if (code !== 0 && verb === "pop") stdout("The stash entry is kept in case you need it again.\n");
  if (code !== 0 || !removes) return code;
  if (!options.some((option) => option === "-q" || option === "--quiet"))
    stdout(`Dropped stash@{${position}} (${commit})\n`);
  return drop(git, ref, position);
}
