// The parent of one background process. The supervisor outlives the portal, writes the process's log, and is the only
// process that sends it signals.
import { existsSync } from "node:fs";
import { json } from "node:stream/consumers";
import { messageOf } from "../../base/errors.js";
import { runProcess } from "../../base/process/process.js";
import { poll } from "../../base/waiting.js";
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
  const exitCode = await runProcess(argv, {
    cwd,
    env,
    launch: sandbox && { prefix: () => sandbox.prefix, ports: sandbox.ports },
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
  if (existsSync(folder)) writeRecord(folder, { ...record, exitCode, stopped: stop.signal.aborted });
  process.exit(0);
}

// The portal wrote this JSON, so the cast is safe.
await supervise((await json(process.stdin)) as Job);
