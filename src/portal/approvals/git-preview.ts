import { diffChanges } from "../../base/git/diff.js";
import { type Git, gitIn, resolveCommit } from "../../base/git/git.js";
import { locateRepository } from "../../base/git/repository.js";
import { sha256 } from "../../base/hash.js";
import { clip } from "../../base/text.js";
import type { Assessment } from "../../policy/action.js";

const MAX_COMMITS = 50;

type GitCommand = NonNullable<Assessment["gitCommands"]>[number];

/** A preview for a person, and fingerprints of what it is based on. If `state` changes, an approval is void. */
export interface PreviewAndState {
  text: string;
  state: string[];
}

const paragraphs = (texts: (string | undefined)[]) => texts.filter(Boolean).join("\n\n");

const joinPreviews = (parts: PreviewAndState[]): PreviewAndState => ({
  text: paragraphs(parts.map(({ text }) => text)),
  state: parts.flatMap(({ state }) => state),
});

const outputOf = async (git: Git, ...args: string[]) => (await git.attempt(args)).stdout.text.trimEnd();

/** A titled list of the commits in `range`, or "" if there are none. */
async function listCommits(git: Git, title: string, range: string[]): Promise<string> {
  const log = await outputOf(git, "log", "--format=%h %s", `--max-count=${MAX_COMMITS + 1}`, ...range, "--");
  if (!log) return "";
  const lines = log.split("\n");
  return `${title}:\n${lines.slice(0, MAX_COMMITS).join("\n")}${lines.length > MAX_COMMITS ? "\nand more" : ""}`;
}

/**
 * Lists the commits that pushing one refspec would add and drop, compared with the remote branch as last fetched. For a
 * new branch, lists the commits that no remote has.
 */
async function previewRefspec(git: Git, remote: string | undefined, refspec: string): Promise<PreviewAndState> {
  const [source = "", named] = refspec.replace(/^\+/, "").split(":");
  const target = named ?? (source === "HEAD" ? await outputOf(git, "branch", "--show-current") : source);
  const tracking = remote ? `refs/remotes/${remote}/${target.replace(/^refs\/heads\//, "")}` : "@{push}";
  const from = source && (await resolveCommit(git, source));
  const onto = await resolveCommit(git, tracking).catch(() => undefined);
  const gained =
    from && (await listCommits(git, `Commits to be pushed to ${target}`, [from, "--not", onto ?? "--remotes"]));
  const lostTitle = `Commits on the remote's ${target} that this lacks, and that forcing or deleting would drop`;
  const lost = onto && (await listCommits(git, lostTitle, from ? [onto, "--not", from] : [onto]));
  const text = paragraphs([gained || `As things stand, ${target} gets no new commit.`, lost]);
  return { text, state: [from ?? "", onto ?? ""] };
}

async function previewPush(git: Git, words: string[]): Promise<PreviewAndState> {
  const args = words.slice(words.indexOf("push") + 1);
  const [remote, ...refspecs] = args.filter((word) => !word.startsWith("-"));
  const deleting = args.includes("--delete") || args.includes("-d");
  const parts = await Promise.all(
    (refspecs.length > 0 ? refspecs : ["HEAD"]).map((refspec) =>
      previewRefspec(git, remote, deleting ? `:${refspec}` : refspec),
    ),
  );
  const remotes = await outputOf(git, "remote", "--verbose");
  const pushesAll = args.some((word) => /^--(all|branches|mirror|tags)$/.test(word));
  if (!pushesAll) return joinPreviews([...parts, { text: "", state: [remotes, ""] }]);
  const unpushed = ["--branches", "--tags", "--not", "--remotes"];
  const text = await listCommits(git, "Commits on any branch or tag that no remote has", unpushed);
  return joinPreviews([...parts, { text, state: [remotes, await outputOf(git, "show-ref")] }]);
}

async function previewUncommitted(git: Git, words: string[]): Promise<PreviewAndState> {
  const ignoredToo = words.includes("clean") && words.some((word) => /^-\w*x/i.test(word));
  const [status, diff, head] = await Promise.all([
    outputOf(git, "status", "--short", ...(ignoredToo ? ["--ignored"] : [])),
    diffChanges(git, { pathspecs: [] }),
    resolveCommit(git, "HEAD"),
  ]);
  return { text: status && `Uncommitted now:\n${clip(status, 4000)}`, state: [sha256(diff.text), head ?? ""] };
}

/** Previews a git command that publishes or destroys: the commits it would push, or the uncommitted work at risk. */
export async function previewGitCommand(
  { words, cwd, afterChanges }: GitCommand,
  root: string,
  signal: AbortSignal,
): Promise<PreviewAndState> {
  try {
    // Git runs programs named in a repository's config, and the agent may have created that other repository.
    if (locateRepository(cwd).root !== root)
      return { text: `${cwd} is in another repository, which was not looked at.`, state: [] };
    const git = gitIn(root, signal);
    if (!words.includes("push")) return await previewUncommitted(git, words);
    // In `git commit -a && git push`, changes that are uncommitted now would be pushed too.
    return joinPreviews([
      await previewPush(git, words),
      ...(afterChanges ? [await previewUncommitted(git, words)] : []),
    ]);
  } catch {
    return { text: "", state: [] };
  }
}
