import { existsSync, mkdirSync, readdirSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { newId, sha256 } from "../base/hash.js";
import { poll } from "../base/waiting.js";
import { openSqliteFile, type SqliteFile, unlessBusy, unusable } from "./sqlite/sqlite-file.js";

/** `sweep` skips presence files younger than this, because a file is created a moment before it is locked. */
const SWEEP_AFTER_MS = 60_000;
const MAX_OPEN_FILES = 32;
const LONG_WAIT_PAUSE_MS = 100;

function tryLock(file: SqliteFile, mode: "exclusive" | "shared" = "exclusive"): true | undefined {
  return unlessBusy(() => {
    file.exec(mode === "shared" ? "pragma user_version" : "pragma journal_mode = memory; begin exclusive");
    return true;
  });
}

/**
 * Locks between the processes of one machine. Each is a kernel lock on an empty SQLite file, which is released when its
 * process ends. So a lock never goes stale, and does not depend on process ids, which containers and reboots reuse.
 */
export class Locks {
  readonly #folder: string;
  readonly #named = new Map<string, { file: SqliteFile; waiting: Set<object> }>();
  #presence: { id: string; file: SqliteFile } | undefined;

  constructor(stateFolder: string) {
    this.#folder = join(stateFolder, "locks");
  }

  #open(name: string): SqliteFile {
    const path = join(this.#folder, name);
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      // A lock file should be empty. Truncate any stray content, because SQLite will not lock a corrupt file.
      if (statSync(path, { throwIfNoEntry: false })?.size) truncateSync(path);
      return openSqliteFile(path);
    } catch (error) {
      throw unusable(`The lock ${path}`, error);
    }
  }

  /**
   * Joins this process's queue for the lock `name`. `take` succeeds if the caller is first in the queue and no other
   * process holds the lock. `leave` releases the lock and leaves the queue.
   */
  #queueFor(name: string): { take(): true | undefined; leave(): void } {
    const lock = this.#named.get(name) ?? { file: this.#open(sha256(name).slice(0, 24)), waiting: new Set() };
    this.#named.set(name, lock);
    const ticket = {};
    lock.waiting.add(ticket);
    let held: true | undefined;
    return {
      take() {
        held = lock.waiting.values().next().value === ticket ? tryLock(lock.file) : undefined;
        return held;
      },
      leave: () => {
        lock.waiting.delete(ticket);
        if (!lock.file.isOpen) return;
        if (held) lock.file.exec("rollback");
        if (lock.waiting.size > 0 || this.#named.size <= MAX_OPEN_FILES) return;
        this.#named.delete(name);
        lock.file.close();
      },
    };
  }

  /**
   * Runs `action` while holding the lock `name`, which excludes callers in all processes. Callers in this process are
   * served in order. `onWait` is called if the lock is not free at once.
   */
  async hold<T>(name: string, action: () => T | Promise<T>, signal?: AbortSignal, onWait?: () => void): Promise<T> {
    const { take, leave } = this.#queueFor(name);
    try {
      signal?.throwIfAborted();
      if (!take()) {
        onWait?.();
        await poll(take, signal, onWait ? LONG_WAIT_PAUSE_MS : 10);
      }
      return await action();
    } finally {
      leave();
    }
  }

  /** Like `hold`, for a lock that `limit` callers may hold at once. Each holds the lock "NAME SLOT", of the first free slot. */
  async holdOneOf<T>(
    name: string,
    limit: number,
    action: (slot: number) => Promise<T>,
    signal: AbortSignal,
    onWait: () => void,
  ): Promise<T> {
    const takeFree = () => {
      for (let slot = 0; slot < limit; slot++) {
        const { take, leave } = this.#queueFor(`${name} ${slot}`);
        if (take()) return { slot, leave };
        leave();
      }
      onWait();
      return undefined;
    };
    // Only the first caller in the queue polls for a free slot, so that a later caller cannot overtake it.
    const { slot, leave } = await this.hold(name, () => poll(takeFree, signal, LONG_WAIT_PAUSE_MS), signal, onWait);
    try {
      return await action(slot);
    } finally {
      leave();
    }
  }

  /**
   * Returns this process's id, the name of a presence file that it keeps locked. In every process, `isPresent(id)` is
   * true until this one closes its locks or dies.
   */
  presence(): string {
    if (!this.#presence) {
      const id = newId("portal");
      const file = this.#open(id);
      file.exec("pragma journal_mode = memory; begin exclusive");
      this.#presence = { id, file };
    }
    return this.#presence.id;
  }

  isPresent(id: string): boolean {
    if (id === this.#presence?.id) return true;
    if (!existsSync(join(this.#folder, id))) return false;
    // Probe with a shared lock, so that two processes that check at once do not mistake each other for the owner.
    const file = this.#open(id);
    try {
      return !tryLock(file, "shared");
    } finally {
      file.close();
    }
  }

  /** Removes the presence files of processes that died. */
  sweep(now: number): void {
    for (const id of existsSync(this.#folder) ? readdirSync(this.#folder) : []) {
      const path = join(this.#folder, id);
      const age = now - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? now);
      if (id.startsWith("portal_") && age > SWEEP_AFTER_MS && !this.isPresent(id)) rmSync(path, { force: true });
    }
  }

  close(): void {
    for (const { file } of this.#named.values()) file.close();
    this.#named.clear();
    if (!this.#presence) return;
    this.#presence.file.close();
    rmSync(join(this.#folder, this.#presence.id), { force: true });
    this.#presence = undefined;
  }
}
