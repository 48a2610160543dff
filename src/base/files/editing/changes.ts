import { accessSync, constants, mkdirSync, readFileSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, ToolError } from "../../errors.js";
import { formatBytes, MIB } from "../../text.js";
import { type Ownership, writeAtomically, writeTempFile } from "../atomic.js";
import { type CheckoutPath, entryAt, statExistingFile } from "../paths.js";
import type { Trash } from "../trash.js";

export const MAX_EDIT_BYTES = 32 * MIB;

export interface Snapshot {
  bytes: Buffer;
  ownership: Ownership;
}

/** One planned change to a file. Planning only reads, so one plan serves a dry run, a preview and the real change. */
export type Change =
  | {
      kind: "write";
      place: CheckoutPath;
      before: Snapshot | undefined;
      bytes: Buffer;
      ownership?: Ownership | undefined;
    }
  | { kind: "move"; from: CheckoutPath; place: CheckoutPath }
  | { kind: "trash"; place: CheckoutPath; id: string }
  | { kind: "restore"; place: CheckoutPath; id: string };

/** Reads a file's content and ownership before a change. Throws if the file is too large to edit. */
export function snapshot(place: CheckoutPath): Snapshot {
  const { size, mode, uid, gid } = statExistingFile(place);
  if (size > MAX_EDIT_BYTES) {
    const message = `${place.path} is ${formatBytes(size)}; file tools change up to ${formatBytes(MAX_EDIT_BYTES)}.`;
    throw new ToolError("TOO_LARGE", message, { next: "Change it with a stream editor, through shell.run." });
  }
  return { bytes: readFileSync(place.absolute), ownership: { mode, uid, gid } };
}

function nearestFolder(path: string): string {
  let folder = dirname(path);
  while (!entryAt(folder)?.isDirectory() && dirname(folder) !== folder) folder = dirname(folder);
  return folder;
}

type Undo = (() => void)[];

function makeFoldersFor(path: string, undo: Undo): void {
  const existed = nearestFolder(path);
  if (existed === dirname(path)) return;
  mkdirSync(dirname(path), { recursive: true });
  undo.push(() => {
    for (let folder = dirname(path); folder !== existed; folder = dirname(folder)) rmdirSync(folder);
  });
}

function applyChange(change: Change, tempFile: string | undefined, trash: Trash, undo: Undo): void {
  const { absolute } = change.place;
  if (change.kind !== "trash") makeFoldersFor(absolute, undo);
  if (change.kind === "write" && tempFile) {
    const { before } = change;
    renameSync(tempFile, absolute);
    undo.push(() => (before ? writeAtomically(absolute, before.bytes) : rmSync(absolute)));
  } else if (change.kind === "move") {
    renameSync(change.from.absolute, absolute);
    undo.push(() => renameSync(absolute, change.from.absolute));
  } else if (change.kind === "trash") {
    trash.put(change.id, change.place);
    undo.push(() => trash.takeOut(change.id, change.place));
  } else if (change.kind === "restore") {
    trash.takeOut(change.id, change.place);
    undo.push(() => trash.put(change.id, change.place));
  }
}

/**
 * Applies all of the changes or none. New content is written to temporary files before the first rename, so a full disk
 * changes nothing.
 */
export function applyChanges(changes: Change[], trash: Trash): void {
  const tempFiles = new Map<Change, string>();
  const undo: Undo = [];
  try {
    for (const change of changes) {
      if (change.kind !== "write") continue;
      // A rename would replace even a read-only file, so check first that the file is writable.
      if (change.before) accessSync(change.place.absolute, constants.W_OK);
      const ownership = change.ownership ?? change.before?.ownership;
      tempFiles.set(change, writeTempFile(nearestFolder(change.place.absolute), change.bytes, ownership));
    }
    for (const change of changes) applyChange(change, tempFiles.get(change), trash, undo);
  } catch (error) {
    for (const path of tempFiles.values()) rmSync(path, { force: true });
    try {
      for (const step of undo.reverse()) step();
    } catch (undoError) {
      const message = `The change failed (${messageOf(error)}), and so did undoing it (${messageOf(undoError)}).`;
      throw new ToolError("INTERNAL", message, { next: "Some files may have changed. Check with git.status." });
    }
    throw error;
  }
}
