// A hook has no time to open the store, so a file tells it that a task has messages which no agent has got.

import { mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Another machine cannot write the file, so with a shared store a hook looks there this often. */
const SHARED_INTERVAL_MS = 5000;

const fileOf = (stateFolder: string, task: string, name = "unread") => join(stateFolder, "workplaces", task, name);
const timeOf = (file: string) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function touch(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, "");
}

export const markUnread = (stateFolder: string, task: string): void => touch(fileOf(stateFolder, task));

/** Call this before reading the store, so that a message which arrives meanwhile leaves its mark. */
export function markLookedAt(stateFolder: string, task: string): void {
  rmSync(fileOf(stateFolder, task), { force: true });
  touch(fileOf(stateFolder, task, "looked-for-messages"));
}

export const mayHaveUnread = (stateFolder: string, task: string, isShared: boolean): boolean =>
  timeOf(fileOf(stateFolder, task)) > 0 ||
  (isShared && Date.now() - timeOf(fileOf(stateFolder, task, "looked-for-messages")) > SHARED_INTERVAL_MS);
