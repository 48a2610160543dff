// Runs a task's host unattended, one turn after another, for as long as it has something to be told.

import { toToolError } from "../../base/errors.js";
import { MIB } from "../../base/text.js";
import { openPortal } from "../../portal/portal.js";
import { describeMessages, takeMessages } from "../../tasks/messages/deliver.js";
import { describeUsage, openRunLog } from "../../tasks/runs/log.js";
import { type RunRecord, readRun, writeRun } from "../../tasks/runs/record.js";
import { holdingRun, whyInterrupted } from "../../tasks/runs/runs.js";
import { notifyOfStop } from "../../tasks/status/notify.js";
import { markInUse, markUnused } from "../../tasks/worktree/workplace.js";
import { forPeople } from "../doctor/finding.js";
import { runTurn } from "../run/turn.js";

const [id = ""] = process.argv.slice(2);
const stop = new AbortController();
process.on("SIGTERM", () => stop.abort());
const portal = openPortal(".");
const { store } = portal;
const { taskServices: services, settings, mask } = await portal.context();
const { stateFolder, locks } = services;

async function work(run: RunRecord): Promise<void> {
  const task = await store.tasks.get(id);
  if (task?.status !== "open") throw new Error("The task is no longer open.");
  markInUse(services, task);
  const save = () => writeRun(stateFolder, id, run);
  const turn = async () => {
    const { messages } = await takeMessages(store, id, `run:${run.host}`, MIB / 4);
    run.prompt = [run.prompt, messages.length > 0 && describeMessages(id, messages)].filter(Boolean).join("\n\n");
    run.state = "working";
    save();
    return run.prompt ? runTurn(portal, task, run, save, stop.signal) : undefined;
  };
  run.problem = await locks.holdOneOf("runs", settings.runs.concurrency, turn, stop.signal, () => {});
}

/** Records the run's end, unless a message has come too late for the last turn. Returns whether it has ended. */
async function end(run: RunRecord): Promise<boolean> {
  const task = stop.signal.aborted && (await store.tasks.get(id));
  if (stop.signal.aborted) run.problem = task ? whyInterrupted(services, task) : undefined;
  const goesOn = !stop.signal.aborted && !run.problem && (await store.messages.unread(id)).length > 0;
  run.state = goesOn ? "queued" : run.problem ? "failed" : stop.signal.aborted ? "stopped" : "ended";
  const text = [
    run.state === "stopped" ? "It was stopped." : (run.problem ?? "Its turn has ended."),
    describeUsage(run.usage),
  ]
    .filter(Boolean)
    .join("\n");
  openRunLog(stateFolder, id)({ kind: "end", text, ...(run.problem && { isError: true }) });
  if (!goesOn) markUnused(services, id);
  writeRun(stateFolder, id, run);
  return !goesOn;
}

const run = await holdingRun(services, id, async () => readRun(stateFolder, id));
for (let hasEnded = !run; run && !hasEnded; hasEnded = await holdingRun(services, id, () => end(run)))
  await work(run).catch((error: unknown) => {
    const { code, message, next } = toToolError(error);
    run.problem = mask(`${message} ${code === "INTERNAL" ? "" : forPeople(next)}`.trim());
  });
if (!stop.signal.aborted) await notifyOfStop(services, id);
await portal.close();
