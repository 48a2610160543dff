import { runProcess } from "../../base/process/process.js";
import { clip } from "../../base/text.js";
import { placesIn } from "../../store/merge-queue.js";
import type { Task } from "../../store/work.js";
import { agentsByTask } from "../agents/sessions.js";
import { hasWorktree } from "../lookup.js";
import { presentTask } from "../overview.js";
import { hasCrashed, presentProcess } from "../processes/processes.js";
import { isActive, runOf } from "../runs/runs.js";
import type { TaskServices } from "../services.js";
import { verifyChecks } from "../verification/detect.js";
import { presentStamp } from "../verification/evidence.js";
import { heldPorts } from "../worktree/ports.js";
import { folderOf, isInUse, processesOf } from "../worktree/workplace.js";
import { type GitFacts, gitFactsOf, readRefs } from "./git-facts.js";
import { type Evidence, needsOf } from "./needs.js";

const AGENT_OF_RUN = { queued: "none", working: "working", ended: "idle", failed: "none", stopped: "none" } as const;

export function resourcesOf(services: TaskServices, task: Task) {
  return {
    ports: heldPorts(folderOf(services, task)),
    processes: processesOf(services, task).running().map(presentProcess),
  };
}

/** The worktree's size, or null if `du` fails. Files that are hard-linked from a package store count in full. */
export async function diskBytes({ signal }: TaskServices, { path }: Task): Promise<number | null> {
  const result = await runProcess(["du", "-sk", path], { cwd: "/", signal }).catch(() => undefined);
  const [kibibytes] = /^\d+/.exec(result?.stdout.text ?? "") ?? [];
  return kibibytes ? Number(kibibytes) * 1024 : null;
}

function stateOf(task: Task, facts: GitFacts | undefined, attended: boolean): string {
  if (task.elsewhere) return `on ${task.elsewhere}`;
  if (!facts) return "open";
  const { status, hasLanded } = facts;
  if (!status) return "no worktree";
  if (status.inProgress) return "conflict";
  if (status.branch !== task.branch) return "off its branch";
  if (attended) return "in use";
  return hasLanded && status.clean ? "merged" : "open";
}

/** What is going on in all tasks, read once for a whole list of them. */
export async function readActivity({ store, stateFolder }: TaskServices) {
  const [approvals, questions, unread, running, queue] = await Promise.all([
    store.approvals.pending(),
    store.questions.pending(),
    store.messages.unread(),
    store.traces.list({ status: "running", limit: 1000 }),
    store.mergeQueue.list(),
  ]);
  return { approvals, questions, unread, running, places: placesIn(queue), agents: agentsByTask(stateFolder) };
}

/** A task's status. Without `facts`, it says what is known without git. */
export async function statusOfTask(
  services: TaskServices,
  task: Task,
  activity: Awaited<ReturnType<typeof readActivity>>,
  facts: GitFacts | undefined,
) {
  const { store } = services;
  const own = <Item extends { task: string | null }>(items: Item[]) => items.filter((item) => item.task === task.id);
  const [stamp, attempts, [request]] = await Promise.all([
    store.stamps.latest({ kind: "verify", task: task.id }),
    store.merges.list(task.id),
    store.approvals.ofTask(task.id, ["task.merge"]),
  ]);
  const verification = stamp ? await presentStamp(services, stamp, facts?.tree) : null;
  const lastMerge = attempts.at(-1);
  const failedMerge =
    !lastMerge?.toCommit && lastMerge?.source === facts?.commit && !facts?.hasLanded ? lastMerge : undefined;
  const approvals = own(activity.approvals);
  const questions = own(activity.questions);
  const isRunning = (tool: string) => own(activity.running).some((trace) => trace.tool === tool);

  const session = activity.agents.get(task.id);
  const attended = isInUse(services, task);
  const live = session?.state === "gone" ? undefined : session?.state;
  // A host without hooks counts as working while it runs.
  const run = runOf(services, task.id);
  const ofRun = run && AGENT_OF_RUN[run.state];
  const state = run && isActive(run) ? AGENT_OF_RUN[run.state] : (live ?? (attended ? "working" : (ofRun ?? "none")));
  const isAsking = isRunning("approval.wait") || isRunning("person.ask");
  const agent: Evidence["agent"] = isAsking && approvals.length + questions.length > 0 ? "waiting" : state;
  const crashed = processesOf(services, task).list().filter(hasCrashed);
  const [queued] = own(activity.places);
  const unreadMessages = own(activity.unread).length;
  const needs = needsOf({
    task: task.id,
    agent,
    hasStopped: session !== undefined || run !== undefined,
    run,
    hasChecks:
      run !== undefined &&
      hasWorktree(task) &&
      verifyChecks(services.settings, services.repository.main, task.path).length > 0,
    waitsInHost: state === "waiting" && !session?.approvalId,
    approvals,
    questions,
    facts,
    verification,
    failedMerge,
    failedYes:
      request?.details.delivery?.to === facts?.commit && request?.result?.status === "error" && !facts?.hasLanded
        ? request.result.error
        : undefined,
    crashed,
    isBusy: run?.state === "queued" || isRunning("verify") || isRunning("task.merge"),
    unreadMessages,
  });
  return {
    ...presentTask(task),
    state: stateOf(task, facts, attended),
    agent,
    ...((session || run) && { host: live ? session?.host : (run ?? session)?.host }),
    ...(run && { run: { host: run.host, state: run.state, problem: run.problem, usage: run.usage } }),
    ...(run?.summary && { summary: clip(run.summary, 2000) }),
    needs,
    changedFiles: facts?.changes.length ?? 0,
    uncommittedFiles: facts?.uncommittedFiles ?? 0,
    lastVerification: verification ? (verification.passed ? "passed" : "failed") : null,
    verification: verification && {
      passed: verification.passed,
      current: verification.current,
      ...(verification.quick && { quick: true }),
    },
    ...(isRunning("verify") && { verifying: true }),
    ...(isRunning("task.merge") && { merging: true }),
    ...(queued && { queue: { place: queued.place, of: queued.of } }),
    ...(failedMerge && { mergeFailed: failedMerge.result }),
    ...(unreadMessages > 0 && { unreadMessages }),
    ...resourcesOf(services, task),
    ...(crashed.length > 0 && { crashed: crashed.map(presentProcess) }),
  };
}

export type TaskStatus = Awaited<ReturnType<typeof statusOfTask>>;

export async function statusOfTasks(services: TaskServices, tasks: Task[]): Promise<TaskStatus[]> {
  const [activity, refs] = await Promise.all([readActivity(services), readRefs(services, tasks)]);
  return Promise.all(
    tasks.map(async (task) => statusOfTask(services, task, activity, await gitFactsOf(services, task, refs))),
  );
}
