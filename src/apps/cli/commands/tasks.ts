import { basename } from "node:path";
import { messageOf } from "../../../base/errors.js";
import { locateRepository } from "../../../base/git/repository.js";
import { oneLineOf } from "../../../base/terminal-text.js";
import { clip, formatBytes, plural } from "../../../base/text.js";
import type { Question } from "../../../store/conversation.js";
import { byUrgency, type Need, needsOutsideTasks } from "../../../tasks/status/needs.js";
import type { DataOf } from "../../../tools/types.js";
import { print, printJson, table, warn } from "../output.js";
import { foldersToList } from "../repositories.js";
import { callTool, withPortal } from "../session.js";

type ListedTask = DataOf<"task.list">["tasks"][number] & { repository: string };

function age(createdAt: string): string {
  const minutes = Math.max(0, Math.floor((Date.now() - Date.parse(createdAt)) / 60_000));
  if (minutes < 60) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} days`;
}

function changes({ changedFiles, uncommittedFiles }: ListedTask): string {
  if (changedFiles + uncommittedFiles === 0) return "none";
  return plural(changedFiles, "file") + (uncommittedFiles > 0 ? `, ${uncommittedFiles} uncommitted` : "");
}

function verification({ verification: last, verifying, merging, queue, mergeFailed, state }: ListedTask): string {
  if (queue && queue.of > 1) return `merging, ${queue.place} of ${queue.of}`;
  if (verifying || merging) return merging ? "merging" : "running";
  if (state === "conflict" || mergeFailed) return mergeFailed === "checks" ? "fails when merged" : "conflict";
  if (!last) return "none";
  return `${last.quick ? "quick " : ""}${last.passed ? "passed" : "failed"}${last.current ? "" : ", stale"}`;
}

function pullRequest({ pullRequest: pull }: ListedTask): string {
  if (!pull) return "-";
  const { number, state, checks = "none", unresolvedThreads, queued, autoMerge } = pull;
  const parts = [
    state,
    checks !== "none" && `checks ${checks}`,
    unresolvedThreads && `${unresolvedThreads} unresolved`,
    queued ? "in the merge queue" : autoMerge && "auto-merge on",
  ];
  return `#${number} ${parts.filter(Boolean).join(", ")}`;
}

const running = (processes: ListedTask["processes"]) =>
  processes.map(({ name, addresses = [] }) => [name, ...addresses].join(" ")).join(", ");

const COLUMNS: Record<string, (task: ListedTask) => string> = {
  ID: ({ taskSession }) => taskSession,
  REPOSITORY: ({ repository }) => basename(repository),
  TITLE: ({ title }) => clip(oneLineOf(title), 40),
  INTO: ({ target }) => target,
  STATE: ({ state }) => state,
  AGENT: ({ agent, host, run }) =>
    agent === "none" ? (run ? `${run.host} ${run.state}` : "-") : `${host ?? ""} ${agent}`.trim(),
  UNREAD: ({ unreadMessages }) => (unreadMessages ? plural(unreadMessages, "message") : "-"),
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

/** The open tasks of one repository, and what waits for a person there outside any task. */
async function listIn(folder: string) {
  const repository = locateRepository(folder).main;
  const { tasks, warnings = [] } = await callTool(folder, "task.list", { disk: true, pullRequests: true });
  const [needs, questions] = await withPortal(folder, ({ store }) =>
    Promise.all([needsOutsideTasks(store), store.questions.pending()]),
  );
  return {
    tasks: tasks.map((task) => ({ ...task, repository })),
    needs: needs.map((need) => ({ ...need, repository })),
    questions,
    warnings,
  };
}

/** The command with which a person meets a need. */
function commandFor({ kind, id, command }: Need, task: string): string {
  if (command) return command;
  if (kind === "approval") return id ? `toolcrib approve ${id}` : "";
  if (kind === "question") return `toolcrib answer ${id} TEXT`;
  if (kind === "process" && id) return `toolcrib call process.logs '{"name":"${id}"}' --task ${task}`;
  return kind === "review" ? `toolcrib diff ${task}` : `toolcrib tell ${task} TEXT`;
}

function describeNeeds(heading: string, task: string, needs: Need[], questions: Question[]): string[] {
  const lines = needs.flatMap((need) => {
    const { text = need.text, options = [], form } = questions.find(({ id }) => id === need.id) ?? {};
    const offered = options.length > 0 ? ` (${options.join(" / ")})` : "";
    // A server's form has a line for each field.
    const [first = "", ...rest] = form ? (text + offered).split("\n") : [text + offered];
    return [
      `    ${need.kind}: ${oneLineOf(first)}`,
      ...rest.map((line) => `      | ${oneLineOf(line)}`),
      ...[commandFor(need, task)].filter(Boolean).map((command) => `      ${command}`),
    ];
  });
  return lines.length > 0 ? [`  ${oneLineOf(heading)}`, ...lines] : [];
}

export async function tasks(cwd: string, flags: { json?: boolean; prune?: boolean; all?: boolean }): Promise<void> {
  const own = locateRepository(cwd);
  const isAll = flags.all || !own.git;
  const folders = foldersToList(cwd, isAll);
  if (flags.prune) {
    for (const folder of flags.all ? folders : [cwd]) await prune(folder, flags.json);
    return;
  }
  const lists = await Promise.all(
    folders.map((folder) =>
      // One repository that cannot be read must not hide the others.
      listIn(folder).catch((error: unknown) =>
        isAll
          ? { tasks: [], needs: [], questions: [], warnings: [`${folder} could not be read: ${messageOf(error)}`] }
          : Promise.reject(error),
      ),
    ),
  );
  const listed = lists.flatMap((list) => list.tasks).sort(byUrgency);
  const needs = lists.flatMap((list) => list.needs);
  const warnings = lists.flatMap((list) => list.warnings);
  if (flags.json) return printJson({ tasks: listed, needs, ...(warnings.length > 0 && { warnings }) });

  const questions = lists.flatMap((list) => list.questions);
  const where = (repository: string) => (isAll ? ` in ${basename(repository)}` : "");
  const waiting = [
    ...needs.flatMap((need) => describeNeeds(`No task${where(need.repository)}`, "none", [need], questions)),
    ...listed.flatMap((task) =>
      describeNeeds(`${clip(task.title, 80)}${where(task.repository)}`, task.taskSession, task.needs, questions),
    ),
  ];
  if (waiting.length > 0) print(`Needs you:\n${waiting.join("\n")}\n\n`);
  const isShown: Record<string, boolean> = {
    REPOSITORY: isAll,
    PR: listed.some((task) => task.pullRequest),
    UNREAD: listed.some((task) => task.unreadMessages),
  };
  const columns = Object.entries(COLUMNS).filter(([name]) => isShown[name] ?? true);
  const rows = listed.map((task) => columns.map(([, cell]) => cell(task)));
  print(rows.length > 0 ? table([columns.map(([name]) => name), ...rows]) : "No task is open.");
  for (const warning of warnings) warn(warning);
  const outside = own.git
    ? (await callTool(cwd, "process.list", {}, "none")).processes.filter(({ state }) => state === "running")
    : [];
  if (outside.length > 0) print(`\nRunning in the main checkout: ${running(outside)}`);
  if (listed.some(({ state }) => state === "merged")) print("\ntoolcrib tasks --prune removes the merged ones.");
}
