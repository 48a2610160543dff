// What the hooks know of each host's session. It is kept in plain files, because a hook has no time to open the store. Hooks of
// one session can run at once, so each fact is a file of its own.

import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../../base/files/paths.js";
import { type HostProcess, isAlive } from "./host-process.js";

const STATE = "state";
const TASK = "task-";

export interface SessionState {
  host: string;
  /** The host's own id of the session. */
  id: string;
  state: "working" | "waiting" | "idle" | "gone";
  at: number;
  process: HostProcess;
  /** The request that the agent cannot go on without. */
  approvalId?: string | undefined;
}

const agentsFolder = (stateFolder: string): string => join(stateFolder, "agents");

/** The files of one session. */
export class Session {
  constructor(readonly folder: string) {}

  static of(stateFolder: string, host: string, id: string): Session {
    return new Session(join(agentsFolder(stateFolder), `${host}-${id.replace(/[^\w-]/g, "_").slice(0, 100)}`));
  }

  static all(stateFolder: string): Session[] {
    return namesIn(agentsFolder(stateFolder)).map((name) => new Session(join(agentsFolder(stateFolder), name)));
  }

  /** Only `write` writes these files, so `T` is what it was given. Undefined if the file is missing or damaged. */
  read<T>(name: string): T | undefined {
    try {
      return JSON.parse(readFileSync(join(this.folder, name), "utf8")) ?? undefined;
    } catch {
      return undefined;
    }
  }

  /** Replaces a file in one step. It is not synced to disk, since no session outlives a power cut. */
  write(name: string, value: unknown): void {
    const temporary = join(this.folder, `.${process.pid}`);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(temporary, JSON.stringify(value));
    renameSync(temporary, join(this.folder, name));
  }

  remove(name = ""): void {
    rmSync(join(this.folder, name), { recursive: true, force: true });
  }

  names(prefix: string): string[] {
    return namesIn(this.folder).filter((name) => name.startsWith(prefix));
  }

  get lastState(): SessionState | undefined {
    const state = this.read<SessionState>(STATE);
    return state?.process ? state : undefined;
  }

  /** Like `lastState`, but "gone" if the host was killed. */
  get state(): SessionState | undefined {
    const last = this.lastState;
    return last && last.state !== "gone" && !isAlive(last.process) ? { ...last, state: "gone" } : last;
  }

  setState(state: SessionState): void {
    this.write(STATE, state);
  }

  /** The tasks that the session runs in, or has started or resumed. Some may have been finished since. */
  get tasks(): string[] {
    return this.names(TASK).map((name) => name.slice(TASK.length));
  }

  enter(task: string): void {
    this.write(TASK + task, true);
  }
}

const BUSIEST_FIRST = ["waiting", "working", "idle", "gone"];

/** The state of each task's agent. If several sessions work in a task, this is the one that most needs attention. */
export function agentsByTask(stateFolder: string): Map<string, SessionState> {
  const entries = Session.all(stateFolder).flatMap((session) => {
    const { tasks } = session;
    const state = tasks.length > 0 && session.state;
    return state ? tasks.map((task) => [task, state] as const) : [];
  });
  // Of several entries for one task, a map keeps the last.
  return new Map(
    entries.sort(([, a], [, b]) => BUSIEST_FIRST.indexOf(b.state) - BUSIEST_FIRST.indexOf(a.state) || a.at - b.at),
  );
}
