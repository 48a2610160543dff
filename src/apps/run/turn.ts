// One start of a run's host, from its prompt to its exit.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { isObject, tryParseJson } from "../../base/formats/json.js";
import { splitMessages } from "../../base/formats/json-lines.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { packagePath } from "../../base/package.js";
import { DATABASE_URL, RUN_ROOT, RUN_VARIABLE } from "../../base/process/environment.js";
import { runProcess, showCommand } from "../../base/process/process.js";
import { withTaskVariables } from "../../base/process/task-variables.js";
import { MIB, plural } from "../../base/text.js";
import { onAbort } from "../../base/waiting.js";
import { secretsIn } from "../../policy/secrets/secrets.js";
import type { Portal } from "../../portal/portal.js";
import type { Task } from "../../store/work.js";
import { lineBuffer } from "../../tasks/processes/log.js";
import { openRunLog } from "../../tasks/runs/log.js";
import { HOOKED_FILE, type RunRecord, runFolder } from "../../tasks/runs/record.js";
import { environmentOf, folderOf } from "../../tasks/worktree/workplace.js";
import { wireRun } from "../setup/host-run.js";
import { toolcribOnPath } from "../setup/on-path.js";
import { withoutPreamble } from "./prompt.js";
import { requireSafeHost } from "./requirements.js";
import { Transcript } from "./transcript.js";

const MAX_LINE_BYTES = 32 * MIB;
const GRACE_MS = 3000;

/** The hooks do nothing where they find no toolcrib. Returns a PATH on which they find this one. */
function pathWithToolcrib(folder: string): string {
  const { PATH = "" } = process.env;
  if (toolcribOnPath(folder)) return PATH;
  const bin = join(folder, "bin");
  mkdirSync(bin, { recursive: true });
  writeFileSync(
    join(bin, "toolcrib"),
    `#!/bin/sh\nexec ${showCommand([process.execPath, packagePath("dist", "toolcrib.cjs")])} "$@"\n`,
    { mode: 0o755 },
  );
  return bin + delimiter + PATH;
}

/** Why a host that has exited by itself did not finish its turn. */
function problemOf(title: string, exitCode: number, { failure, isDone, lastNotes }: Transcript): string | undefined {
  if (exitCode === 0 && isDone) return undefined;
  const words = failure || lastNotes.join(" ");
  const how =
    exitCode > 128 && !failure
      ? "was killed"
      : exitCode === 0 && !failure
        ? "ended without saying that it had finished"
        : `failed${exitCode ? `, with exit code ${exitCode}` : ""}`;
  return `${title} ${how}${words && `: ${words}`}${/[.!?]$/.test(words) ? "" : "."}`;
}

/** Runs the host on the run's prompt, and keeps `run` up to date. Returns why the turn failed, if it did. */
export async function runTurn(
  portal: Portal,
  task: Task,
  run: RunRecord,
  save: () => void,
  stopped: AbortSignal,
): Promise<string | undefined> {
  const { taskServices, settings, mask, hide } = await portal.context(task);
  const { stateFolder } = taskServices;
  const folder = runFolder(stateFolder, task.id);
  const { host, headless, program } = await requireSafeHost(portal.repository, task.path, run.host, run.args);
  process.env.PATH = pathWithToolcrib(folder);
  const wiring = await wireRun(host.programs[0] ?? "", task.path, folderOf(taskServices, task));
  if (wiring.warning) throw new ToolError("UNAVAILABLE", wiring.warning, { next: "" });
  function file(name: string, content?: string): string {
    if (content !== undefined) writeFileSync(join(folder, name), content);
    return join(folder, name);
  }
  for (const name of [HOOKED_FILE, "usage.json"]) rmSync(file(name), { force: true });
  const turn = { task: task.id, session: run.session, own: run.args, wiring: wiring.args ?? [], file };
  const command = headless.command(turn);
  const own = {
    [RUN_VARIABLE]: task.id,
    [RUN_ROOT]: task.path,
    [DATABASE_URL]: process.env[DATABASE_URL],
    PWD: task.path,
  };
  const env = {
    ...withTaskVariables(process.env, await environmentOf(taskServices, task)),
    ...wiring.env,
    ...command.env,
    ...own,
  };
  hide(secretsIn(env, settings.secrets.env));

  const skipped = await headless.askAboutHooks?.(program, turn, { cwd: task.path, env });
  if (skipped) return `${host.title} would skip the hooks that keep a run safe, so it was not started. ${skipped}`;

  const ending = new AbortController();
  const stopListening = onAbort(stopped, () => ending.abort());
  const { minutes } = settings.runs;
  const timer = setTimeout(
    () =>
      ending.abort(
        `${host.title} was stopped after ${plural(minutes, "minute")}, which is the limit of [runs] minutes.`,
      ),
    minutes * 60_000,
  );
  let hasAnswered = false;
  function onAnswer(): void {
    if (hasAnswered) return;
    hasAnswered = true;
    const session = readSmallText(folder, HOOKED_FILE, []);
    if (session === undefined)
      ending.abort(
        `${host.title} did not run toolcrib's hooks, so it was stopped at once. toolcrib doctor may say why.`,
      );
    else Object.assign(run, { session: session || run.session, prompt: "" });
    save();
  }
  const transcript = new Transcript(headless, run.usage, mask, openRunLog(stateFolder, task.id));
  transcript.log("prompt", withoutPreamble(run.prompt));
  let reading = Promise.resolve();
  const read = (line: string) => {
    const events = transcript.parse(line);
    if (events.some(({ kind }) => kind === "said" || kind === "tool" || kind === "thinking")) onAnswer();
    // A command may have written a secret file just now, so look again before its output is masked.
    reading = reading.then(async () => {
      if (events.some(({ kind }) => kind === "result")) await taskServices.learnSecrets(task.path).catch(() => {});
      for (const event of events) transcript.take(event);
    });
  };
  const lines = splitMessages(MAX_LINE_BYTES, read);
  const errors = lineBuffer((text) => {
    for (const line of text.split("\n")) transcript.note(line);
  });
  const { exitCode } = await runProcess([program, ...command.args], {
    cwd: task.path,
    env,
    stdin: run.prompt,
    signal: ending.signal,
    graceMs: GRACE_MS,
    consume: lines,
    consumeErrors: errors.add,
  }).finally(() => {
    clearTimeout(timer);
    stopListening();
  });
  lines(Buffer.from("\n"));
  await reading;
  errors.flush();
  transcript.flush();
  const usage = tryParseJson(readSmallText(folder, "usage.json", []) ?? "");
  transcript.count({ total: isObject(usage) ? headless.readUsage?.(usage) : undefined });
  run.summary = transcript.summary ?? run.summary;
  const { reason } = ending.signal;
  return stopped.aborted
    ? undefined
    : typeof reason === "string"
      ? reason
      : problemOf(host.title, exitCode, transcript);
}
