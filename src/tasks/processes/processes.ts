import { spawn } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import { namesIn } from "../../base/files/paths.js";
import { newId } from "../../base/hash.js";
import { didYouMean } from "../../base/nearest.js";
import { packagePath } from "../../base/package.js";
import { childEnvironment } from "../../base/process/environment.js";
import { poll } from "../../base/waiting.js";
import { BLOCKED_FILE, blockedIn, servedPortsIn } from "../../policy/sandbox/records.js";
import type { Locks } from "../../store/locks.js";
import { listeningPortsOf, RUN_MARK, signalRun } from "./procfs.js";
import { type Job, type ProcessRecord, readRecord, stopFile } from "./records.js";

const MAX_RUNNING = 20;
const MAX_ENDED = 20;
/** How long a supervisor may take to start, or to stop its process. */
const SUPERVISOR_TIMEOUT_MS = 20_000;
/** Starts the supervisor through a shell that exits at once, so it survives a host that kills our process tree. */
const DETACH_PREFIX = process.platform === "win32" ? [] : ["/bin/sh", "-c", 'exec 3<&0; "$@" <&3 3<&- &', "sh"];

export interface BackgroundProcess extends ProcessRecord {
  folder: string;
  /** `lost` means that the supervisor was killed, or the machine restarted, before an exit was recorded. */
  state: "running" | "exited" | "stopped" | "lost";
}

/** Whether a process has ended badly by itself, and nobody has stopped it since, which shows that they know. */
export const hasCrashed = ({ state, exitCode, folder }: BackgroundProcess): boolean =>
  (state === "lost" || (state === "exited" && exitCode !== 0)) && !existsSync(stopFile(folder));

/** The ports of this machine on which a process answers. Undefined if the system cannot tell. */
export function portsOfProcess({ run, folder }: BackgroundProcess): number[] | undefined {
  const served = servedPortsIn(folder).map(([outside]) => outside);
  return served.length > 0 ? served : listeningPortsOf(run);
}

export function presentProcess(found: BackgroundProcess) {
  const { name, command, state, exitCode, startedAt, folder } = found;
  const ports = state === "running" ? portsOfProcess(found) : undefined;
  const blocked = blockedIn(join(folder, BLOCKED_FILE));
  return {
    name,
    command,
    state,
    ...(state === "exited" && { exitCode }),
    ...(ports?.length && { addresses: ports.map((port) => `localhost:${port}`) }),
    ...(blocked.length > 0 && { blocked }),
    startedAt: new Date(startedAt).toISOString(),
  };
}

/** The background processes of one checkout. Their state is all in files, so any portal can manage them. */
export class Processes {
  constructor(
    private readonly folder: string,
    private readonly locks: Pick<Locks, "hold" | "isPresent">,
  ) {}

  folderOf(name: string): string {
    return join(this.folder, name.toLowerCase());
  }

  find(name: string): BackgroundProcess | undefined {
    const folder = this.folderOf(name);
    const first = readRecord(folder);
    if (first && this.locks.isPresent(first.supervisor)) return { ...first, folder, state: "running" };
    // Read the record again, because the process may have exited since the first read.
    const record = first && readRecord(folder);
    return (
      record && { ...record, folder, state: record.stopped ? "stopped" : "exitCode" in record ? "exited" : "lost" }
    );
  }

  get(name: string): BackgroundProcess {
    const found = this.find(name);
    if (found) return found;
    const names = this.list().map((each) => each.name);
    throw new ToolError("NOT_FOUND", `There is no process "${name}" here.${didYouMean(name, names)}`, {
      next: "See process.list. One that belongs to a task needs that task's taskSession.",
    });
  }

  /** All processes, running or ended, oldest first. */
  list(): BackgroundProcess[] {
    return namesIn(this.folder)
      .flatMap((name) => this.find(name) ?? [])
      .sort((a, b) => a.startedAt - b.startedAt);
  }

  running(): BackgroundProcess[] {
    return this.list().filter(({ state }) => state === "running");
  }

  /**
   * Throws if `name` is running or too many processes are. Deletes the last run of `name`, and the oldest ended runs.
   */
  #makeRoom(name: string): void {
    const all = this.list();
    const earlier = this.find(name);
    if (earlier?.state === "running")
      throw new ToolError("CONFLICT", `${earlier.name} is running already: ${earlier.command}`, {
        next: "Use it as it is. To restart it, process.stop it first.",
      });
    const ended = all.filter(({ state }) => state !== "running");
    if (all.length - ended.length >= MAX_RUNNING)
      throw new ToolError("CONFLICT", `${MAX_RUNNING} processes are running here, which is the limit.`, {
        next: "process.stop one of them.",
      });
    for (const { folder, run } of [...ended.slice(0, -MAX_ENDED), ...(earlier ? [earlier] : [])]) {
      signalRun(run, "SIGKILL");
      rmSync(folder, { recursive: true, force: true });
    }
  }

  /** Starts a process under a supervisor. `describe` receives the process's new, empty folder, and returns the job. */
  start(name: string, describe: (folder: string) => Promise<Omit<Job, "folder" | "name" | "run">>): Promise<void> {
    return this.locks.hold(`processes ${this.folder}`, async () => {
      this.#makeRoom(name);
      const folder = this.folderOf(name);
      const run = newId("run");
      rmSync(folder, { recursive: true, force: true });
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const job: Job = { ...(await describe(folder)), folder, name, run };
      const [program = "", ...args] = [
        ...DETACH_PREFIX,
        process.execPath,
        packagePath("dist", "library", "supervisor.js"),
      ];
      const env = childEnvironment({ [RUN_MARK]: run });
      const child = spawn(program, args, {
        cwd: "/",
        env,
        detached: true,
        windowsHide: true,
        stdio: ["pipe", "ignore", "ignore"],
      });
      child.on("error", () => {}).unref();
      child.stdin.on("error", () => {}).end(JSON.stringify(job));
      await this.#until(() => readRecord(folder) !== undefined, `${name} did not start`).catch((error: unknown) => {
        // If the supervisor starts late, the stop file makes it exit at once.
        writeFileSync(stopFile(folder), "");
        throw error;
      });
    });
  }

  async #until(happened: () => boolean, failure: string): Promise<void> {
    const deadline = Date.now() + SUPERVISOR_TIMEOUT_MS;
    await poll(() => happened() || Date.now() > deadline || undefined, undefined, 25);
    if (happened()) return;
    throw new ToolError("TIMEOUT", `${failure} within ${SUPERVISOR_TIMEOUT_MS / 1000} s.`, {
      next: "The machine may be overloaded. See process.list, and try again.",
    });
  }

  /** Stops a process and everything that it started, and waits until they have ended. */
  async stop({ name, folder, run, supervisor }: BackgroundProcess): Promise<void> {
    if (existsSync(folder)) writeFileSync(stopFile(folder), "");
    await this.#until(() => !this.locks.isPresent(supervisor), `${name} did not stop`);
    // If the supervisor was killed, its processes may still be running.
    signalRun(run, "SIGKILL");
  }

  async stopAll(): Promise<void> {
    if (namesIn(this.folder).length === 0) return;
    await this.locks.hold(`processes ${this.folder}`, () => Promise.all(this.list().map((each) => this.stop(each))));
  }
}
