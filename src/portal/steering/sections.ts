import { messageOf } from "../../base/errors.js";
import { EXCEPT_TEMPORARY } from "../../base/files/atomic.js";
import { describeProblem, type Problem, readSmallText } from "../../base/formats/small-text.js";
import { gitIn } from "../../base/git/git.js";
import { readStatus } from "../../base/git/status.js";
import { clip, plural } from "../../base/text.js";
import type { UnmetNeed } from "../../catalog/availability.js";
import type { Catalog, ServerStatus } from "../../catalog/catalog.js";
import type { DiscoveredTool } from "../../catalog/discovery/cli-tool.js";
import type { ToolEntry } from "../../catalog/entry.js";
import { summaryLine } from "../../catalog/schema/signature.js";
import { HOW_TO_TRUST } from "../../policy/trust.js";
import { runnerOf } from "../../sources/sources.js";
import type { Task } from "../../store/work.js";
import { hasWorktree } from "../../tasks/lookup.js";
import { type Section, singleLine } from "./layout.js";

const TEAM_RULES = ".toolcrib/steering.md";
const GIT_TIMEOUT_MS = 3000;
const MAX_NAMES = 20;
const MAX_SERVER_TOOLS = 3;
const MAX_CORE_LINES = 300;

export function teamRules(mainCheckout: string, problems: Problem[]): Section {
  const text = readSmallText(mainCheckout, TEAM_RULES, problems, { confined: true })?.trimEnd();
  return {
    title: "This repository's rules",
    lines: text ? text.split("\n") : [],
    minBytes: 1500,
    rank: 2,
    more: (shown) =>
      `Read the rest now: fs.read {"path":"${TEAM_RULES}","offset":${shown + 1}} with taskSession "none".`,
  };
}

/** How to end an unfinished git operation. In a task, task.sync also looks after ignored files and runs setup. */
const howToEnd = (operation: string, task: Task | undefined) =>
  task && (operation === "merge" || operation === "rebase")
    ? 'Resolve its conflicts, then task.sync; {"abort":true} undoes it.'
    : `It ends with git ${operation} --continue, or --abort.`;

async function gitState(root: string, task: Task | undefined): Promise<string[]> {
  if (task && !hasWorktree(task)) return ["This task's worktree is not here. task.resume brings it back."];
  const git = gitIn(root, AbortSignal.timeout(GIT_TIMEOUT_MS));
  const [{ branch, upstream, ahead, behind, files, inProgress }, log] = await Promise.all([
    readStatus(git, [EXCEPT_TEMPORARY], "normal"),
    git.attempt(["log", "--max-count=3", "--format=%h %s"]),
  ]);
  const tracking = upstream && ahead !== undefined ? `, ${ahead} ahead of and ${behind} behind ${upstream}` : "";
  const names = files
    .slice(0, 5)
    .map(({ path, status }) => clip(status === "conflicted" ? `${path} (conflict)` : path, 80));
  const commits = log.stdout.text.split("\n").filter(Boolean);
  return [
    `Branch: ${clip(branch ?? "none (detached HEAD)", 100)}${clip(tracking, 150)}`,
    ...(inProgress ? [`A ${inProgress} is in progress. ${howToEnd(inProgress, task)}`] : []),
    files.length === 0
      ? "No uncommitted changes."
      : `Uncommitted (${files.length}): ${names.join(", ")}${files.length > 5 ? ", …" : ""}`,
    commits.length === 0 ? "No commits yet." : `Latest commits: ${commits.map((line) => clip(line, 80)).join("; ")}`,
  ];
}

export async function repositoryState(root: string, isGit: boolean, task: Task | undefined): Promise<Section> {
  const state = isGit
    ? await gitState(root, task).catch((error: unknown) => [
        `git gave no status (${clip(messageOf(error), 200)}). Try git.status.`,
      ])
    : ["This folder is not in a git repository, so the git tools do not work here."];
  return {
    title: "Repository",
    lines: [`Root: ${root}`, ...state],
    minBytes: 600,
    rank: 0,
    more: () => "More: git.status and git.log.",
  };
}

/** Computes a value once for each catalog, since there may be many thousands of tools. */
function perCatalog<T>(compute: (catalog: Catalog) => T): (catalog: Catalog) => T {
  const known = new WeakMap<Catalog, T>();
  return (catalog) => {
    const value = known.get(catalog) ?? compute(catalog);
    known.set(catalog, value);
    return value;
  };
}

const otherCategories = perCatalog(({ core, tools }) => {
  const shown = new Set(core);
  return [...new Set(tools.filter((tool) => !shown.has(tool)).map(({ category }) => category))];
});

export const ownTools = perCatalog(({ tools, core, trusted }): Section => {
  const shown = new Set(core);
  const own = tools.filter((tool) => runnerOf(tool).listedAs);
  const labels = new Set(own.flatMap((tool) => runnerOf(tool).listedAs ?? []));
  const lineFor = (label: string) => {
    const all = own.filter((tool) => runnerOf(tool).listedAs === label && !shown.has(tool));
    const names = all.slice(0, MAX_NAMES).map(({ name }) => clip(name, 40));
    if (all.length > MAX_NAMES) names.push(`and ${all.length - MAX_NAMES} more (tools.list)`);
    return all.length > 0 ? `${label}: ${names.join(", ")}` : [];
  };
  const untrusted =
    !trusted && own.length > 0
      ? [`This repository is not trusted, so its TypeScript tools are off and the others ask first. ${HOW_TO_TRUST}`]
      : [];
  return {
    title: "This repository's tools",
    lines: [...untrusted, ...[...labels].flatMap(lineFor)],
    minBytes: 700,
    rank: 3,
    more: () => "All of them: tools.list.",
  };
});

export function otherServers({ servers, trusted }: Catalog): Section {
  const line = ({ name, enabled, listed, failure, tools: own }: ServerStatus) => {
    const some = own.slice(0, MAX_SERVER_TOOLS).map((tool) => clip(tool.name, 50));
    if (!enabled) return `- ${name}: off`;
    if (failure && trusted)
      return singleLine(`- ${name} failed when it was last tried: ${failure.message} (${failure.next})`, 400);
    return `- ${name}: ${listed ? `${plural(own.length, "tool")}, such as ${some.join(", ")}` : trusted ? "starting" : "off"}`;
  };
  const untrusted = `They are off, since this repository is not trusted. ${HOW_TO_TRUST}`;
  return {
    title: "Other MCP servers; tools.list {category} shows each",
    lines: servers.length > 0 && !trusted ? [untrusted, ...servers.map(line)] : servers.map(line),
    minBytes: 700,
    rank: 3,
    more: () => "All of them: tools.list.",
  };
}

export async function coreTools(
  catalog: Catalog,
  lacks: (tool: ToolEntry) => Promise<UnmetNeed | undefined>,
): Promise<Section> {
  const { core, tools } = catalog;
  const lines = core
    .slice(0, MAX_CORE_LINES)
    .map(async (tool) => `${summaryLine(tool)}${(await lacks(tool)) ? " (unavailable here)" : ""}`);
  const more = () => 'The other core tools: tools.list {"core":true}. For any tool: tools.search {query}.';
  const others = tools.length - core.length;
  const categories = otherCategories(catalog);
  const rest =
    others > 0 ? [`tools.search finds ${plural(others, "more tool")}, in: ${clip(categories.join(", "), 300)}.`] : [];
  return {
    title: "Tools",
    lines: [...(await Promise.all(lines)), ...(core.length > MAX_CORE_LINES ? [more()] : rest)],
    minBytes: 2000,
    rank: 1,
    more,
  };
}

export function cliTools(tools: DiscoveredTool[]): Section {
  const line = ({ command, name, description, available }: DiscoveredTool) =>
    `- ${clip(`${command}${available ? "" : " (not installed)"}: ${name}. ${description}`.replace(/\s+/g, " ").trim(), 200)}`;
  return {
    title: "CLIs on this machine",
    lines: tools.map(line),
    minBytes: 700,
    rank: 4,
    more: () => 'The whole list: shell.run {"command":"toolcrib discover"}.',
  };
}

export function problemsSection(all: Problem[]): Section {
  const problems = [...new Set(all.map(describeProblem))];
  return {
    title: "Problems to tell the user about",
    lines: problems.map((problem) => `- ${clip(problem, 400)}`),
    minBytes: 700,
    rank: 3,
    more: (shown) =>
      `${plural(problems.length - shown, "more problem")}; shell.run {"command":"toolcrib doctor"} lists them.`,
  };
}
