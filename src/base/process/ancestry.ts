import { readFileSync } from "node:fs";
import { ToolError } from "../errors.js";
import { CHILD_MARKER } from "./environment.js";

const parentOf = (pid: number) => Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);

/**
 * Whether a portal started this process or one of its ancestors. A child can unset its own marker variable, but not its
 * ancestors'. Their environments can be read only on Linux.
 */
export function startedByPortal(): boolean {
  if (process.env[CHILD_MARKER]) return true;
  try {
    for (let pid = process.ppid; pid > 1; pid = parentOf(pid)) {
      if (readFileSync(`/proc/${pid}/environ`, "latin1").split("\0").includes(`${CHILD_MARKER}=1`)) return true;
    }
  } catch {
    // The walk has reached another user's process, or this system has no /proc.
  }
  return false;
}

/** Throws if a portal started this process. It guards the decisions that only a person may make. */
export function refuseInsidePortal(what: string): void {
  if (!startedByPortal()) return;
  throw new ToolError("DENIED", `Only a person can ${what}, and this command was started by an agent's portal.`, {
    next: "Ask the user to run it in their own terminal.",
  });
}
