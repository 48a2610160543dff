// The parent of one background process. The supervisor outlives the portal, writes the process's log, and is the only
// process that sends it signals.

import { existsSync } from "node:fs";
import { json } from "node:stream/consumers";
import { messageOf } from "../../base/errors.js";
import { Trash } from "../../base/files/trash.js";
import { runProcess } from "../../base/process/process.js";
import { poll } from "../../base/waiting.js";
import { describeTrashed, watchGoverningFiles } from "../../policy/sandbox/new-governing-files.js";
import type { SandboxSpec } from "../../policy/sandbox/spec.js";
import { createLineMasker } from "../../policy/secrets/secrets.js";
import { Locks } from "../../store/locks.js";
import { lineBuffer, openLog } from "../../tasks/processes/log.js";
import { pidsOf, signalRun } from "../../tasks/processes/procfs.js";
import { type Job, stopFile, writeRecord } from "../../tasks/processes/records.js";

const GRACE_MS = 5000;
const CHECK_INTERVAL_MS = 100;

/** Kills descendants that have left the process group, such as a build tool's daemon. */
async function endStrays(run: string): Promise<void> {
  signalRun(run, "SIGTERM");
  const deadline = Date.now() + GRACE_MS;
  await poll(() => Date.now() > deadline || pidsOf(run).length === 0 || undefined);
  signalRun(run, "SIGKILL");
}

/**
 * A sandboxed process makes its files unreadable to other users. That mark tells a governing file which it has created from
 * one that a person or git creates during the hours that it runs.
 */
const WITH_MARKED_FILES = ["/bin/sh", "-c", 'umask o-r; exec "$@"', "sh"];

/** Keeps moving to the trash the governing files that the process creates. Returns a function that looks once more. */
function guardGoverningFiles({ checkout: { root, stateFolder }, governing }: SandboxSpec, log: (text: string) => void) {
  const removeNew = watchGoverningFiles(root, governing, new Trash(stateFolder, root));
  const look = async () => {
    const trashed = await removeNew((_path, entry) => entry.isSymbolicLink() || (entry.mode & 0o004) === 0).catch(
      () => [],
    );
    if (trashed.length > 0) log(`toolcrib: ${describeTrashed(trashed)}\n`);
  };
  setInterval(look, CHECK_INTERVAL_MS);
  return look;
}

async function supervise({ folder, stateFolder, name, command, run, argv, root, cwd, env, sandbox, secrets }: Job) {
  const locks = new Locks(stateFolder);
  const record = { name, command, run, supervisor: locks.presence(), startedAt: Date.now() };
  const log = openLog(folder);
  const toLog = (mask = createLineMasker(secrets)) => lineBuffer((text) => log(mask(text)));
  const stdout = toLog();
  const stderr = toLog();
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort());
  setInterval(() => {
    if (existsSync(stopFile(folder)) || !existsSync(folder) || !existsSync(root)) stop.abort();
  }, CHECK_INTERVAL_MS);

  writeRecord(folder, record);
  const removeGoverningFiles = sandbox && guardGoverningFiles(sandbox, log);
  const exitCode = await runProcess(sandbox ? [...WITH_MARKED_FILES, ...argv] : argv, {
    cwd,
    env,
    runsScripts: true,
    launch: sandbox && (await import("../../policy/sandbox/launch.js")).launchFrom(sandbox),
    // Keep stdin open, because watchers such as esbuild's exit when their input ends.
    stdin: () => {},
    signal: stop.signal,
    graceMs: GRACE_MS,
    consume: stdout.add,
    consumeErrors: stderr.add,
  }).then(
    (result) => result.exitCode,
    (error: unknown) => {
      stderr.add(Buffer.from(`${messageOf(error)}\n`));
      return 127;
    },
  );
  for (const stream of [stdout, stderr]) stream.flush();
  await endStrays(run);
  await removeGoverningFiles?.();
  if (existsSync(folder)) writeRecord(folder, { ...record, exitCode, stopped: stop.signal.aborted });
  process.exit(0);
}

// The portal wrote this JSON, so the cast is safe.
await supervise((await json(process.stdin)) as Job);
