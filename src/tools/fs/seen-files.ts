import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, type Stats, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../../base/errors.js";
import type { Change, Snapshot } from "../../base/files/editing/changes.js";
import type { CheckoutPath } from "../../base/files/paths.js";
import { tryParseJson } from "../../base/formats/json.js";
import { fileFingerprint, readSmallText } from "../../base/formats/small-text.js";
import { sha256 } from "../../base/hash.js";
import { seenFilesFolder } from "../../base/state-folders.js";
import type { BuiltinContext } from "../tool-context.js";

/** A larger file is known only by its times and size, so that reading one page of it stays cheap. */
const MAX_HASHED_BYTES = 256 * 1024;
const MAX_REMEMBERED = 5000;

/** A file as a caller last saw it. `isRead` is false if the caller has only written it. */
interface Seen {
  fingerprint: string;
  hash: string | undefined;
  isRead: boolean;
}

interface Memory {
  get(path: string): Seen | undefined;
  set(path: string, seen: Seen): void;
}

function inMemory(): Memory {
  const files = new Map<string, Seen>();
  return {
    get: (path) => files.get(path),
    set(path, seen) {
      files.delete(path);
      files.set(path, seen);
      if (files.size > MAX_REMEMBERED) files.delete(files.keys().next().value ?? "");
    },
  };
}

/** The memory of a caller that has no connection to tell it by, such as the command line. It is kept by name. */
function onDisk(folder: string, caller: string): Memory {
  const nameOf = (path: string) => sha256(`${caller} ${path}`).slice(0, 32);
  return {
    get(path) {
      const seen = tryParseJson(readSmallText(folder, nameOf(path), []) ?? "");
      // The cast is safe: only `set` writes these files.
      return seen as Seen | undefined;
    },
    set(path, seen) {
      try {
        mkdirSync(folder, { recursive: true, mode: 0o700 });
        writeFileSync(join(folder, nameOf(path)), JSON.stringify(seen));
      } catch {
        // A read must work on a full or read-only disk too.
      }
    },
  };
}

const memories = new WeakMap<object, Memory>();

function memoryOf({ caller: { name, session }, checkout }: BuiltinContext): Memory {
  if (!session) return onDisk(seenFilesFolder(checkout.stateFolder), name);
  const memory = memories.get(session) ?? inMemory();
  memories.set(session, memory);
  return memory;
}

const fingerprintOf = ({ ino, size, mtimeMs, ctimeMs }: Stats) => `${ino}:${size}:${mtimeMs}:${ctimeMs}`;
const hashOf = (bytes: Buffer) => createHash("sha1").update(bytes).digest("base64");

/**
 * Call this before a read, so that a change in between is noticed. It returns a function to call once the read has succeeded,
 * which remembers what the caller has seen.
 */
export function noteRead(context: BuiltinContext, { absolute }: CheckoutPath, stats: Stats): () => void {
  const memory = memoryOf(context);
  const fingerprint = fingerprintOf(stats);
  const seen = memory.get(absolute);
  if (seen?.isRead && seen.fingerprint === fingerprint) return () => {};
  const hash = stats.size <= MAX_HASHED_BYTES ? hashOf(readFileSync(absolute)) : undefined;
  return () => memory.set(absolute, { fingerprint, hash, isRead: true });
}

/** Whether the caller knows the file's present content, has read an earlier one, or has never read it. */
export function knowledgeOf(context: BuiltinContext, { absolute }: CheckoutPath, { bytes }: Snapshot) {
  const memory = memoryOf(context);
  const seen = memory.get(absolute);
  if (!seen) return "none";
  if (seen.hash ? seen.hash === hashOf(bytes) : seen.fingerprint === fileFingerprint(absolute)) return "current";
  // The file may have changed within one tick of its clock, so make the next read look at its content again.
  memory.set(absolute, { ...seen, fingerprint: "" });
  return seen.isRead ? "outdated" : "none";
}

/**
 * Call this before the changes are made. It returns a function to call afterwards, which remembers the caller's own
 * writes. An edit of a file that the caller does not know in full teaches it nothing.
 */
export function noteWrites(context: BuiltinContext, changes: Change[], replacesWhole: boolean): () => void {
  const memory = memoryOf(context);
  const known = changes
    .filter((change) => change.kind === "write")
    .filter(({ place, before }) => replacesWhole || !before || knowledgeOf(context, place, before) === "current");
  return () => {
    for (const { place, bytes } of known)
      memory.set(place.absolute, {
        fingerprint: "",
        hash: hashOf(bytes),
        isRead: memory.get(place.absolute)?.isRead ?? false,
      });
  };
}

/** The error for replacing a file whose present content the caller has not seen. */
export const outdatedError = (path: string): ToolError =>
  new ToolError("CONFLICT", `${path} has changed since you read it, so it was not written.`, {
    next: "fs.read it again, and keep what is new there. Or change only your part, with fs.edit.",
  });
