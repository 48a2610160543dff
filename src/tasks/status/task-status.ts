import { gitIn } from "../../base/git/git.js";
import { type GitStatus, readStatus } from "../../base/git/status.js";
import { runProcess } from "../../base/process/process.js";
import type { Task } from "../../store/work.js";
import { agentOf } from "../agents/sessions.js";
import { hasLanded } from "../life-cycle/recovery.js";
import { hasWorktree } from "../lookup.js";
import { changedFiles, presentTask } from "../overview.js";
import { presentProcess } from "../processes/processes.js";
import type { TaskServices } from "../services.js";
import { lastStamp } from "../verification/evidence.js";
import { heldPorts } from "../worktree/ports.js";
import { folderOf, isInUse, processesOf } from "../worktree/workplace.js";

export function resourcesOf(services: TaskServices, task: Task) {
  return {
    ports: heldPorts(folderOf(services, task)),
    processes: processesOf(services, task).running().map(presentProcess),
  };
}

/** The worktree's size, or null if `du` fails. Files that are hard-linked from a package store count in full. */
async function diskBytes({ signal }: TaskServices, { path }: Task): Promise<number | null> {
  const result = await runProcess(["du", "-sk", path], { cwd: "/", signal }).catch(() => undefined);
  const [kibibytes] = /^\d+/.exec(result?.stdout.text ?? "") ?? [];
  return kibibytes ? Number(kibibytes) * 1024 : null;
}

function stateOf(task: Task, status: GitStatus | undefined, attended: boolean, landed: boolean): string {
  if (task.elsewhere) return `on ${task.elsewhere}`;
  if (!status) return "no worktree";
  if (status.inProgress) return "conflict";
  if (status.branch !== task.branch) return "off its branch";
  if (attended) return "in use";
  return landed && status.clean ? "merged" : "open";
}

/** What the task's agent is doing, and which host it is. A host without hooks counts as working while it runs. */
function presentAgent(services: TaskServices, task: Task) {
  const { state = "gone", host } = agentOf(services.stateFolder, task.id) ?? {};
  const unhooked = isInUse(services, task) ? "working" : "none";
  return { agent: state === "gone" ? unhooked : state, ...(host && { host }) };
}

/** A task's current status. Another agent may be finishing the task right now, so a missing worktree is no error. */
export async function statusOfTask(services: TaskServices, task: Task, { disk = false } = {}) {
  const [status, files, stamp, landed, bytes, [verifying]] = await Promise.all([
    hasWorktree(task) ? readStatus(gitIn(task.path, services.signal)).catch(() => undefined) : undefined,
    changedFiles(services, task),
    lastStamp(services, task, "verify"),
    hasLanded(services, task),
    disk ? diskBytes(services, task) : undefined,
    services.store.traces.list({ task: task.id, tool: "verify", status: "running", limit: 1 }),
  ]);
  return {
    ...presentTask(task),
    state: stateOf(task, status, isInUse(services, task), landed),
    ...presentAgent(services, task),
    changedFiles: files.length,
    uncommittedFiles: status?.files.length ?? 0,
    lastVerification: stamp ? (stamp.passed ? "passed" : "failed") : null,
    verification: stamp && { passed: stamp.passed, current: stamp.current, ...(stamp.quick && { quick: true }) },
    ...(verifying && { verifying: true }),
    ...resourcesOf(services, task),
    ...(disk && { diskBytes: bytes }),
  };
}
