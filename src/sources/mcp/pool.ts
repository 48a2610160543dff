import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ToolError, toToolError } from "../../base/errors.js";
import { canonicalJson } from "../../base/formats/json.js";
import type { Repository } from "../../base/git/repository.js";
import { randomHex } from "../../base/hash.js";
import type { Launch } from "../../base/process/process.js";
import { stateFolder } from "../../base/state-folders.js";
import { poll, unlessAborted } from "../../base/waiting.js";
import { Connection } from "./connection/connection.js";
import type { Program } from "./endpoint.js";
import { checkoutFor, endpointOf, type ServerCheckout } from "./endpoint.js";
import type { ServerConfig } from "./server-config.js";
import { recordFile, updateServerRecord } from "./server-record.js";

const IDLE_SECONDS = 600;
const SWEEP_MS = 500;
/** The delay before restarting a server, by the number of consecutive failures. */
const BACK_OFF_MS = [0, 250, 1000, 2000, 5000, 15_000, 60_000];
/** A call waits for a back-off of up to this long. During a longer back-off, it fails immediately. */
const MAX_WAIT_MS = 1000;

interface Slot {
  root: string;
  connection: Connection;
  opened: Promise<void>;
  /** How many calls are using the connection. A background listing does not count. */
  users: number;
  usedAt: number;
  starting: boolean;
}

export interface PoolOptions {
  /** The maximum number of server processes at once. */
  limit(): Promise<number>;
  /** How to launch a server in the sandbox. Undefined if it runs outside. */ confine(
    program: Program,
    checkout: ServerCheckout,
  ): Promise<Launch | undefined>;
}

/** The MCP servers of one portal. Each is started when it is first needed, and stopped when it is idle. */
export class Pool {
  readonly #slots = new Map<string, Slot>();
  readonly #configKeys = new WeakMap<ServerConfig, string>();
  readonly #failures = new Map<string, { count: number; at: number; error: ToolError }>();
  /** Servers that are still shutting down. They count towards the process limit. */
  readonly #stopping = new Set<Promise<void>>();
  readonly #sweeper = setInterval(() => this.#sweep(), SWEEP_MS).unref();
  readonly #closing = new AbortController();

  constructor(
    private readonly repository: Repository,
    private readonly options: PoolOptions,
  ) {}

  #keyOf(config: ServerConfig, checkout: ServerCheckout): string {
    if (!this.#configKeys.has(config)) this.#configKeys.set(config, canonicalJson(config));
    const { root, variables, requested } = checkoutFor(config, this.repository, checkout);
    return `${this.#configKeys.get(config)} ${root} ${JSON.stringify([variables, requested])}`;
  }

  #liveSlot(key: string): Slot | undefined {
    const slot = this.#slots.get(key);
    return slot?.connection.closed ? undefined : slot;
  }

  isLive(config: ServerConfig, checkout: ServerCheckout): boolean {
    return this.#liveSlot(this.#keyOf(config, checkout)) !== undefined;
  }

  #drop(key: string): Promise<void> {
    const stopping = this.#slots.get(key)?.connection.close() ?? Promise.resolve();
    this.#slots.delete(key);
    this.#stopping.add(stopping);
    return stopping.finally(() => this.#stopping.delete(stopping));
  }

  #sweep(): void {
    for (const [key, { root, connection, users, usedAt, starting }] of this.#slots) {
      const idleMs = (connection.config.idle ?? IDLE_SECONDS) * 1000;
      const isUnneeded = key.startsWith("retired") || (idleMs > 0 && !starting && Date.now() - usedAt > idleMs);
      if (!existsSync(root) || (users === 0 && isUnneeded)) void this.#drop(key);
    }
  }

  /**
   * Whether another process may start. If not, and a call is waiting, this stops the server that has been idle longest.
   */
  #hasRoom(limit: number, forCall: boolean): boolean {
    const processes = [...this.#slots].filter(([, { connection }]) => connection.isProcess && !connection.closed);
    if (processes.length + this.#stopping.size < limit) return true;
    const [oldest] = processes.filter(([, { users }]) => users === 0).sort(([, a], [, b]) => a.usedAt - b.usedAt);
    if (forCall && oldest && processes.length >= limit) void this.#drop(oldest[0]);
    return false;
  }

  #fail(key: string, error: ToolError): void {
    this.#failures.set(key, { count: (this.#failures.get(key)?.count ?? 0) + 1, at: Date.now(), error });
  }

  async #backOff(key: string, signal: AbortSignal): Promise<void> {
    const last = this.#failures.get(key);
    const wait = last ? last.at + (BACK_OFF_MS[Math.min(last.count, BACK_OFF_MS.length) - 1] ?? 0) - Date.now() : 0;
    if (!last || wait <= 0) return;
    if (wait <= MAX_WAIT_MS) return sleep(wait, undefined, { signal });
    throw new ToolError(last.error.code, last.error.message, {
      next: `It has failed ${last.count} times in a row, and is started again by a call in ${Math.ceil(wait / 1000)} s or later. Tell the user.`,
    });
  }

  #noteFailure(config: ServerConfig, { message, next }: ToolError): void {
    updateServerRecord(recordFile(stateFolder(this.repository), config), () => ({ failure: { message, next } }));
  }

  #start(key: string, config: ServerConfig, checkout: ServerCheckout, launch: Launch | undefined): Slot {
    const endpoint = endpointOf(config, this.repository, checkout);
    const connection = new Connection(config, endpoint, this.repository, checkout.root);
    const opened = connection.open(launch).catch((fault: unknown) => {
      const error = toToolError(fault);
      // A server that the pool stopped on purpose has not failed.
      if (this.#slots.get(key)?.connection !== connection) throw error;
      this.#slots.delete(key);
      // `UNAVAILABLE` gets no back-off, so that the server works as soon as the user has logged in.
      if (error.code !== "UNAVAILABLE") this.#fail(key, error);
      this.#noteFailure(config, error);
      throw error;
    });
    const slot = { root: checkout.root, connection, opened, users: 0, usedAt: Date.now(), starting: true };
    opened.then(
      () => (slot.starting = false),
      () => {},
    );
    this.#slots.set(key, slot);
    return slot;
  }

  async #take(
    key: string,
    config: ServerConfig,
    checkout: ServerCheckout,
    signal: AbortSignal,
    users: 0 | 1,
  ): Promise<Slot> {
    const claim = (slot: Slot | undefined) =>
      slot && Object.assign(slot, { users: slot.users + users, usedAt: Date.now() });
    const running = claim(this.#liveSlot(key));
    if (running) return running;
    await this.#backOff(key, signal);
    const limit = await this.options.limit();
    const endpoint = endpointOf(config, this.repository, checkout);
    const launch = "argv" in endpoint ? await this.options.confine(endpoint, checkout) : undefined;
    // If the server's config has been edited, stop the idle instance that was started with the old config.
    for (const [other, slot] of this.#slots) {
      const isSameServer = slot.connection.config.name === config.name && slot.root === checkout.root;
      if (isSameServer && other !== key && slot.users === 0) void this.#drop(other);
    }
    return poll(() => {
      this.#closing.signal.throwIfAborted();
      const slot = this.#liveSlot(key);
      if (slot) return claim(slot);
      const canStart = config.url || this.#hasRoom(limit, users > 0);
      return canStart ? claim(this.#start(key, config, checkout, launch)) : undefined;
    }, signal);
  }

  /** Runs `action` with the server, starting the server if needed. The start continues even if the caller gives up. */
  async use<T>(
    config: ServerConfig,
    given: ServerCheckout,
    signal: AbortSignal,
    action: (connection: Connection) => Promise<T>,
  ): Promise<T> {
    const key = this.#keyOf(config, given);
    const checkout = checkoutFor(config, this.repository, given);
    const slot = await this.#take(key, config, checkout, signal, 1);
    try {
      if (slot.starting) await unlessAborted(slot.opened, signal);
      return await action(slot.connection);
    } finally {
      Object.assign(slot, { users: slot.users - 1, usedAt: Date.now() });
    }
  }

  /**
   * Starts a server to list its tools, then stops it unless a call has used it. A failure is saved in its record too.
   */
  async list(config: ServerConfig, given: ServerCheckout): Promise<void> {
    const key = this.#keyOf(config, given);
    const checkout = checkoutFor(config, this.repository, given);
    const slot = await this.#take(key, config, checkout, this.#closing.signal, 0).catch((error: unknown) => {
      if (error instanceof ToolError && error.code === "UNAVAILABLE") this.#noteFailure(config, error);
      throw error;
    });
    const { usedAt } = slot;
    await slot.opened;
    if (slot.users === 0 && slot.usedAt === usedAt && this.#slots.get(key) === slot) await this.#drop(key);
  }

  /** Reports how a call ended. An error lengthens the server's back-off, and a success resets it. */
  report(config: ServerConfig, checkout: ServerCheckout, error: ToolError | undefined): void {
    if (error) this.#fail(this.#keyOf(config, checkout), error);
    else if (this.#failures.size > 0) this.#failures.delete(this.#keyOf(config, checkout));
  }

  /** Stops giving calls to a connection, and closes it once its running calls have finished. */
  retire(connection: Connection): void {
    for (const [key, slot] of [...this.#slots].filter(([, each]) => each.connection === connection)) {
      const retiredKey = `retired ${randomHex()}`;
      this.#slots.delete(key);
      this.#slots.set(retiredKey, slot);
      if (slot.users === 0) void this.#drop(retiredKey);
    }
  }

  /** Stops the servers that work in the checkout at `root`. */
  async stopIn(root: string): Promise<void> {
    await Promise.all([...this.#slots].flatMap(([key, slot]) => (slot.root === root ? this.#drop(key) : [])));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearInterval(this.#sweeper);
    await Promise.all([...[...this.#slots.keys()].map((key) => this.#drop(key)), ...this.#stopping]);
  }
}
