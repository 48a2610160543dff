import { oneLineOf } from "../../../base/terminal-text.js";
import { clip, formatBytes, plural } from "../../../base/text.js";
import type { DataOf } from "../../../tools/types.js";
import { print, printJson, table, warn } from "../output.js";
import { callTool } from "../session.js";

type ListedTask = DataOf<"task.list">["tasks"][number];

function age(createdAt: string): string {
  const minutes = Math.max(0, Math.floor((Date.now() - Date.parse(createdAt)) / 60_000));
  if (minutes < 60) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} days`;
}

function changes({ changedFiles, uncommittedFiles }: ListedTask): string {
  if (changedFiles + uncommittedFiles === 0) return "none";
  return plural(changedFiles, "file") + (uncommittedFiles > 0 ? `, ${uncommittedFiles} uncommitted` : "");
}

function verification({ verification: last, verifying }: ListedTask): string {
  if (verifying) return "running";
  if (!last) return "none";
  return `${last.quick ? "quick " : ""}${last.passed ? "passed" : "failed"}${last.current ? "" : ", stale"}`;
}

function pullRequest({ pullRequest: pull }: ListedTask): string {
  if (!pull) return "-";
  const { number, state, checks = "none", unresolvedThreads } = pull;
  const parts = [
    state,
    checks !== "none" && `checks ${checks}`,
    unresolvedThreads && `${unresolvedThreads} unresolved`,
  ];
  return `#${number} ${parts.filter(Boolean).join(", ")}`;
}

const running = (processes: ListedTask["processes"]) =>
  processes.map(({ name, addresses = [] }) => [name, ...addresses].join(" ")).join(", ");

const COLUMNS: Record<string, (task: ListedTask) => string> = {
  ID: ({ taskSession }) => taskSession,
  TITLE: ({ title }) => clip(oneLineOf(title), 40),
  INTO: ({ target }) => target,
  STATE: ({ state }) => state,
  AGENT: ({ agent, host }) => (agent === "none" ? "-" : `${host ?? ""} ${agent}`.trim()),
  AGE: ({ createdAt }) => age(createdAt),
  CHANGES: changes,
  VERIFY: verification,
  PR: pullRequest,
  DISK: ({ diskBytes }) => (diskBytes ? formatBytes(diskBytes) : "-"),
  RUNNING: ({ processes }) => running(processes) || "-",
};

async function prune(cwd: string, json: boolean | undefined): Promise<void> {
  // "none" selects the main checkout. Without it, running this inside a task's worktree would finish that task.
  const outcome = await callTool(cwd, "task.cleanup", {}, "none");
  if (json) printJson(outcome);
  else if ("removed" in outcome) {
    const { removed, kept, warnings = [] } = outcome;
    const rest = `Kept ${plural(kept.length, "task")} that ${kept.length === 1 ? "is" : "are"} not merged, changed since, locked or in use.`;
    print(`Removed ${removed.join(", ") || "nothing"}.${kept.length > 0 ? ` ${rest}` : ""}`);
    for (const warning of warnings) warn(warning);
  }
}

export async function tasks(cwd: string, flags: { json?: boolean; prune?: boolean }): Promise<void> {
  if (flags.prune) return prune(cwd, flags.json);
  const listed = await callTool(cwd, "task.list", { disk: true, pullRequests: true });
  if (flags.json) {
    printJson(listed);
    return;
  }
  const columns = Object.entries(COLUMNS).filter(
    ([name]) => name !== "PR" || listed.tasks.some((task) => task.pullRequest),
  );
  const rows = listed.tasks.map((task) => columns.map(([, cell]) => cell(task)));
  print(rows.length > 0 ? table([columns.map(([name]) => name), ...rows]) : "No task is open.");
  for (const warning of listed.warnings ?? []) warn(warning);
  const outside = (await callTool(cwd, "process.list", {}, "none")).processes.filter(
    ({ state }) => state === "running",
  );
  if (outside.length > 0) print(`\nRunning in the main checkout: ${running(outside)}`);
  if (listed.tasks.some(({ state }) => state === "merged")) print("\ntoolcrib tasks --prune removes the merged ones.");
}
