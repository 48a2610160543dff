import { lazy } from "../base/waiting.js";
import { createConsoles, createTokens } from "./access-tables.js";
import { createApprovals } from "./approvals.js";
import { createArtifacts } from "./artifacts.js";
import type { Backend } from "./backend.js";
import { createMergeAttempts, createMessages, createQuestions } from "./conversation-tables.js";
import type { Locks } from "./locks.js";
import { createMergeQueue } from "./merge-queue-table.js";
import { createOAuthRecords } from "./oauth-tables.js";
import { createOutcomes } from "./outcomes.js";
import type { SharedStoreConfig } from "./postgres/sharing.js";
import type { Store } from "./records.js";
import { claimPruneRun, prune } from "./retention.js";
import { createTraces } from "./traces/traces.js";
import { unsentTraces } from "./traces/unsent.js";
import { createNotes, createStamps, createTasks } from "./work-tables.js";

/**
 * Creates the store: SQLite in `stateFolder`, or PostgreSQL if `sharing` is given. Nothing is loaded, opened or created
 * until it is first used.
 */
export function createStore(
  stateFolder: string,
  locks: Locks,
  sharing?: SharedStoreConfig,
  beforeTracesAreRead = () => {},
): Store {
  let opened: Backend | undefined;
  let failure: unknown;
  const connect = async () => {
    opened = sharing
      ? await (await import("./postgres/postgres.js")).openPostgres(stateFolder, locks, sharing)
      : await (await import("./sqlite/sqlite.js")).openSqlite(stateFolder, locks);
    return opened;
  };
  let current = lazy(connect);
  function open(): Promise<Backend> {
    if (opened?.isReplaced?.()) {
      void opened.close();
      opened = undefined;
      current = lazy(connect);
    }
    return current();
  }
  const traces = createTraces(open, unsentTraces(stateFolder, locks), beforeTracesAreRead);
  const artifacts = createArtifacts(open);
  const outcomes = createOutcomes(open);

  return {
    traces,
    artifacts,
    approvals: createApprovals(open),
    messages: createMessages(open),
    questions: createQuestions(open),
    merges: createMergeAttempts(open),
    mergeQueue: createMergeQueue(open),
    tasks: createTasks(open, stateFolder),
    notes: createNotes(open),
    stamps: createStamps(open),
    outcomes,
    tokens: createTokens(open),
    oauth: createOAuthRecords(open),
    consoles: createConsoles(open),
    isShared: sharing !== undefined,
    hold: async (name, action, signal) => (await open()).peers.hold(name, action, signal),

    async ready() {
      if (opened) return;
      const opening = current();
      opening.then(
        () => (failure = undefined),
        (error: unknown) => (failure = error),
      );
      // After a failure, do not wait for the retry: an unreachable database would delay every read by a connection
      // timeout.
      if (sharing && failure) throw failure;
      await opening;
    },

    async prune(retention, { force = false, now = Date.now() } = {}) {
      const { db } = await open();
      if (!(await claimPruneRun(db, now)) && !force) return false;
      await prune(db, artifacts, retention, now);
      locks.sweep(now);
      return true;
    },

    async close() {
      try {
        await outcomes.flush().finally(traces.flush);
      } finally {
        await opened?.close();
      }
    },
  };
}
