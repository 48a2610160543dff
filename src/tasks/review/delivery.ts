// What a merge or a push would deliver.

import { emptyTree, listChanges, summarizeChanges } from "../../base/git/changes.js";
import type { Check } from "../../base/settings/checks.js";
import { clip } from "../../base/text.js";
import type { Delivery } from "../../store/approval-records.js";
import { mainGit, type TaskServices } from "../services.js";
import { treeOf } from "../verification/evidence.js";
import { checkResultsIn } from "../verification/verification.js";
import { changedDefinitions } from "./changed-checks.js";

const MAX_COMMITS = 100;
const MAX_LISTED_FILES = 300;

/** How each check last ended on exactly the files of `commit`. */
async function resultsOn(services: TaskServices, commit: string, checks: Check[]): Promise<Delivery["checks"]> {
  const tree = await treeOf(mainGit(services), commit);
  const stamps = await Promise.all(
    (["verify", "merge"] as const).map((kind) => services.store.stamps.latest({ kind, tree })),
  );
  const results = stamps
    .filter((stamp) => stamp !== undefined)
    .sort((a, b) => b.createdAt - a.createdAt)
    .flatMap((stamp) => checkResultsIn(stamp).map((result) => ({ ...result, artifactId: stamp.artifactId })));
  return checks.map((check) => {
    const command = services.mask(check.command);
    const last = results.find((result) => result.command === command);
    return last
      ? { command, result: last.exitCode === 0 ? "passed" : "failed", artifactId: last.artifactId }
      : { command, result: "never ran" };
  });
}

/**
 * Finds what delivering the commit `to` would add to a destination that has `present`, which are revisions as `git log` takes them.
 * That is all of its history which the destination lacks, so also the commits of a task that it builds on.
 */
export async function deliveryOf(
  services: TaskServices,
  { kind, into, to }: Pick<Delivery, "kind" | "into" | "to">,
  present: string[],
  checks: Check[],
): Promise<Delivery> {
  const git = mainGit(services);
  const log = await git.output([
    "log",
    "--no-show-signature",
    "--boundary",
    "--format=%m %H %h %s",
    to,
    "--not",
    ...present,
    "--",
  ]);
  const lines = log
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split(" "));
  const boundary = lines.flatMap(([mark, id = ""]) => (mark === "-" ? id : []));
  const commits = lines.flatMap(([mark, , ...shown]) =>
    mark === "-" ? [] : clip(services.mask(shown.join(" ")), 200),
  );
  const shared = boundary.length > 0 ? (await git.output(["merge-base", to, ...boundary])).trim() : undefined;
  const from = commits.length === 0 ? to : (shared ?? (await emptyTree(git)));
  const [results, changes] = await Promise.all([resultsOn(services, to, checks), listChanges(git, from, to)]);
  const onBase = results.some(({ result }) => result === "failed") ? await resultsOn(services, from, checks) : [];
  const compared = results.map((check, index) => {
    const before = onBase[index]?.result;
    return check.result === "failed" && before && before !== "never ran" ? { ...check, onBase: before } : check;
  });
  const checksChangedIn = await changedDefinitions(git, to, changes, checks);
  return {
    kind,
    into,
    from,
    to,
    commits: commits.slice(0, MAX_COMMITS),
    totalCommits: commits.length,
    checks: compared,
    checksChangedIn,
  };
}

const HEADINGS = { failed: "FAILED", "never ran": "Never ran", passed: "Passed" } as const;

const ON_BASE = { failed: " (it fails on the base too)", passed: " (it passes on the base)" };

/** Lists a delivery's commits, files and checks as text. */
export async function describeDelivery(services: TaskServices, delivery: Delivery): Promise<string> {
  const { from, to, commits, totalCommits, checks, checksChangedIn } = delivery;
  const changes = await listChanges(mainGit(services), from, to);
  const more = (count: number) => (count > 0 ? `\nand ${count} more` : "");
  const results = Object.entries(HEADINGS).flatMap(([wanted, heading]) => {
    const commands = checks
      .filter(({ result }) => result === wanted)
      .map(({ command, onBase }) => command + (onBase ? ON_BASE[onBase] : ""));
    return commands.length > 0 ? `${heading}: ${commands.join("; ")}` : [];
  });
  return [
    (commits.join("\n") || "No new commits.") + more(totalCommits - commits.length),
    summarizeChanges(changes.slice(0, MAX_LISTED_FILES)) + more(changes.length - MAX_LISTED_FILES),
    results.join("\n"),
    checksChangedIn.length > 0 && `It changes what the checks are, in ${checksChangedIn.join(", ")}.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
