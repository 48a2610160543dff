import { gitIn } from "../../base/git/git.js";
import { type GitStatus, readStatus } from "../../base/git/status.js";
import { runProcess } from "../../base/process/process.js";
import type { Task } from "../../store/work.js";
import { hasLanded } from "../life-cycle/recovery.js";
import { hasWorktree } from "../lookup.js";
import { presentProcess } from "../processes/processes.js";
import type { Workshop } from "../services.js";
import { lastStamp } from "../verification/evidence.js";
import { heldPorts } from "../worktree/ports.js";
import { folderOf, isAttended, processesOf } from "../worktree/workplace.js";
import { changedFiles, present } from "./overview.js";

export function resourcesOf(workshop: Workshop, task: Task) {
  return {
    ports: heldPorts(folderOf(workshop, task)),
    processes: processesOf(workshop, task).running().map(presentProcess),
  };
}

/** Null where it cannot be measured. A file that is linked from a package store counts in full. */
async function diskBytes({ signal }: Workshop, { path }: Task): Promise<number | null> {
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

/** How a task stands. Another agent may be finishing it at this moment, so a missing worktree is no fault. */
export async function triage(workshop: Workshop, task: Task, { disk = false } = {}) {
  const [status, files, stamp, landed, bytes, [verifying]] = await Promise.all([
    hasWorktree(task) ? readStatus(gitIn(task.path, workshop.signal)).catch(() => undefined) : undefined,
    changedFiles(workshop, task),
    lastStamp(workshop, task, "verify"),
    hasLanded(workshop, task),
    disk ? diskBytes(workshop, task) : undefined,
    workshop.store.traces.list({ task: task.id, tool: "verify", status: "running", limit: 1 }),
  ]);
  return {
    ...present(task),
    state: stateOf(task, status, isAttended(workshop, task), landed),
    changedFiles: files.length,
    uncommittedFiles: status?.files.length ?? 0,
    lastVerification: stamp ? (stamp.passed ? "passed" : "failed") : null,
    verification: stamp && { passed: stamp.passed, current: stamp.current, ...(stamp.quick && { quick: true }) },
    ...(verifying && { verifying: true }),
    ...resourcesOf(workshop, task),
    ...(disk && { diskBytes: bytes }),
  };
}
