import { existsSync } from "node:fs";
import { diffChanges, WHOLE_PATHS_STAT } from "../../base/git/diff.js";
import { gitIn } from "../../base/git/git.js";
import { clip } from "../../base/text.js";
import type { Task } from "../../store/work.js";
import { forkPoint, isoTime } from "../overview.js";
import { readRun } from "../runs/record.js";
import { mainGit, type TaskServices } from "../services.js";
import { lastStamp } from "../verification/evidence.js";

const MAX_CALLS = 10_000;

const block = (text: string) => text.trimEnd().replace(/^/gm, "    ");
const inline = (text: string) => clip(text.replace(/\s+/g, " "), 600).replace(/[<`*[|]/g, "\\$&");
const list = (items: string[]) => items.map((item) => `- ${item}`).join("\n") || "None.";

const markdown = (level: string, title: string, sections: Record<string, string>) =>
  [`${level} ${title}\n`, ...Object.entries(sections).map(([name, body]) => `${level}# ${name}\n\n${body}\n`)].join(
    "\n",
  );

async function changes(services: TaskServices, task: Task): Promise<string> {
  if (!existsSync(task.path)) return "Its worktree is gone.";
  const git = gitIn(task.path, services.signal);
  // After a merge, the diff from the fork point is empty. Use the base commit, to still show what the task did.
  const ref = task.mergedAt ? task.baseCommit : await forkPoint(services, task, { withParent: true });
  const [log, { text }] = await Promise.all([
    git.output(["log", "--first-parent", "--format=%h %s", `${ref}..HEAD`]),
    diffChanges(git, { ref, pathspecs: [], stat: true }),
  ]);
  return [log, text].filter(Boolean).map(block).join("\n\n") || "None.";
}

async function evidence(services: TaskServices, task: Task, kind: "verify" | "review"): Promise<string> {
  const stamp = await lastStamp(services, task, kind);
  if (!stamp) return "None.";
  return `${stamp.passed ? "Passed" : "Failed"} at ${stamp.at}: ${inline(stamp.summary)} (${stamp.artifactId}).${stamp.current ? "" : " It was not of the task's files as they are now."}`;
}

async function notesOf({ store }: TaskServices, scope: "task" | "stream", subject: string): Promise<string> {
  const notes = await store.notes.list([{ scope, subject }]);
  return list(notes.toReversed().map(({ title, text }) => inline(title ? `${title}: ${text}` : text)));
}

async function taskSections(services: TaskServices, task: Task): Promise<Record<string, string>> {
  const summary = readRun(services.stateFolder, task.id)?.summary;
  return {
    Goal: `${inline(task.title)}\n\nBranch ${inline(task.branch)}, for ${inline(task.target)}; ${task.mergedAt ? `merged at ${isoTime(task.mergedAt)}` : "not merged"}.`,
    ...(summary && { Summary: inline(summary) }),
    Notes: await notesOf(services, "task", task.id),
    Changes: await changes(services, task),
    Verification: await evidence(services, task, "verify"),
    Review: await evidence(services, task, "review"),
  };
}

/** The task's report for a pull request. It leaves out calls and approvals, which concern only this machine. */
export const publicReport = async (services: TaskServices, task: Task): Promise<string> =>
  markdown("##", "Task report", await taskSections(services, task));

/** A stream's report for a pull request. Undefined if the stream has no commit that `base` lacks. */
export async function streamReport(
  services: TaskServices,
  name: string,
  base: string,
  commit: string,
): Promise<string | undefined> {
  const git = mainGit(services);
  const log = await git.output(["log", "--first-parent", "--format=%h %s", `${base}..${commit}`, "--"]);
  if (!log) return undefined;
  const files = await git.output(["diff", ...WHOLE_PATHS_STAT, "--no-color", `${base}...${commit}`, "--"]);
  return markdown("##", "Stream report", {
    Decisions: await notesOf(services, "stream", name),
    Changes: [log, files].map(block).join("\n\n"),
  });
}

/** Saves the task's full report, including its approvals and call counts, as a Markdown artifact. */
export async function writeReport(services: TaskServices, task: Task): Promise<{ artifactId: string; text: string }> {
  const { store } = services;
  const traces = await store.traces.list({ task: task.id, limit: MAX_CALLS });
  const isDecision = ({ tool }: { tool: string }) => tool === "approval.approved" || tool === "approval.denied";
  const counts = new Map<string, [number, number]>();
  for (const { tool, status } of traces.filter((trace) => !isDecision(trace))) {
    const [calls, failed] = counts.get(tool) ?? [0, 0];
    counts.set(tool, [calls + 1, failed + Number(status === "error" || status === "interrupted")]);
  }
  const sections = {
    ...(await taskSections(services, task)),
    Approvals: list(
      traces
        .filter(isDecision)
        .toReversed()
        .map(({ tool, input, caller }) =>
          inline(`${JSON.parse(input).tool}: ${tool.slice("approval.".length)} by ${caller}`),
        ),
    ),
    Calls: [
      "| Tool | Calls | Failed |",
      "|---|---|---|",
      ...[...counts].sort().map(([tool, [calls, failed]]) => `| ${inline(tool)} | ${calls} | ${failed} |`),
    ].join("\n"),
  };
  const text = services.mask(markdown("#", `Task ${task.id}`, sections));
  return {
    artifactId: (await store.artifacts.save({ name: "report", kind: "saved", task: task.id }, Buffer.from(text))).id,
    text,
  };
}
