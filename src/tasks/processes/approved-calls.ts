// A person's yes can start the call that it is for. That runs under a supervisor, so it outlives their terminal.

import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Result } from "../../base/envelope.js";
import { ToolError } from "../../base/errors.js";
import { namesIn } from "../../base/files/paths.js";
import { packagePath } from "../../base/package.js";
import { DATABASE_URL } from "../../base/process/environment.js";
import { poll } from "../../base/waiting.js";
import type { Approval } from "../../store/approval-records.js";
import type { TaskServices } from "../services.js";
import { Processes } from "./processes.js";

const NAME = "call";
/** A request counts as running for this long after the yes, while its process starts. */
const STARTING_MS = 25_000;

type Services = Pick<TaskServices, "repository" | "stateFolder" | "store" | "locks">;

const folderOf = ({ stateFolder }: Services, id = "") => join(stateFolder, "approved-calls", id);
const processesFor = (services: Services, id: string) => new Processes(folderOf(services, id), services.locks);

/** Whether a request says that it is running, but its process was killed. */
export function wasInterrupted(services: Services, { id, status, elsewhere, decidedAt }: Approval): boolean {
  if (status !== "running" || elsewhere) return false;
  const found = processesFor(services, id).find(NAME);
  return found ? found.state !== "running" : Date.now() - (decidedAt ?? 0) > STARTING_MS;
}

/** Leaves the call to its caller, whose repeat then runs it. */
export const leaveToCaller = ({ store }: Services, id: string): Promise<boolean> =>
  store.approvals.change(id, ["running"], { status: "approved" });

export async function startApprovedCall(services: Services, id: string): Promise<void> {
  const { repository, stateFolder, store } = services;
  for (const earlier of namesIn(folderOf(services)))
    if (
      (await store.approvals.get(earlier))?.status !== "running" &&
      processesFor(services, earlier).running().length === 0
    )
      rmSync(folderOf(services, earlier), { recursive: true, force: true });
  const argv = [process.execPath, packagePath("dist", "library", "approved-call.js"), id];
  const env = { [DATABASE_URL]: process.env[DATABASE_URL] };
  const job = { stateFolder, command: id, argv, root: repository.main, cwd: repository.main, env, secrets: [] };
  await processesFor(services, id)
    .start(NAME, async () => job)
    .catch(async (error: unknown) => {
      await leaveToCaller(services, id);
      throw error;
    });
}

/** Waits for the end of a call that a yes has started. */
export function resultOfApprovedCall(services: Services, id: string, signal: AbortSignal): Promise<Result> {
  const look = async () => {
    const approval = await services.store.approvals.get(id);
    if (approval?.result) return approval.result;
    // The change fails if the process has stored its result since the line above.
    if (approval?.status === "running" && !(wasInterrupted(services, approval) && (await leaveToCaller(services, id))))
      return undefined;
    throw new ToolError("CONFLICT", `The request ${id} was approved, but the process that carried it out was killed.`, {
      next: "Repeat the call.",
    });
  };
  return poll(look, signal, 100);
}
