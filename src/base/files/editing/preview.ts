import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from "diff";
import { formatBytes } from "../../text.js";
import { decodeText } from "../text-file.js";
import type { Change } from "./changes.js";

const DIFF_TIMEOUT_MS = 500;

/** Builds a unified diff. `before` is undefined for a new file, and `after` for a deleted one. */
export function diffOf(path: string, before: string | undefined, after: string | undefined, context = 3): string {
  const names = [
    before === undefined ? "/dev/null" : `a/${path}`,
    after === undefined ? "/dev/null" : `b/${path}`,
  ] as const;
  const patch = structuredPatch(...names, before ?? "", after ?? "", undefined, undefined, {
    context,
    timeout: DIFF_TIMEOUT_MS,
  });
  if (patch) return formatPatch(patch, FILE_HEADERS_ONLY).replace(/\n$/, "");
  // The diff timed out because the texts have too little in common, so show both in full.
  const marked = (mark: string, text = "") => text.replace(/\n$/, "").replace(/^/gm, mark);
  return `--- ${names[0]}\n+++ ${names[1]}\n${marked("-", before)}\n${marked("+", after)}`;
}

function describe(change: Change): string {
  const { path } = change.place;
  if (change.kind === "move") return `Move ${change.from.path} to ${path}`;
  if (change.kind === "trash") return `Move ${path} to the trash`;
  if (change.kind === "restore") return `Restore ${path} from the trash`;
  const before = change.before && decodeText(change.before.bytes, path);
  const after = decodeText(change.bytes, path);
  if (!after || (change.before && !before))
    return `Write ${formatBytes(change.bytes.length)} to ${path}, in place of binary content`;
  const mode = change.ownership?.mode;
  const newMode =
    mode !== undefined && mode !== change.before?.ownership.mode
      ? `Set the mode of ${path} to ${(mode & 0o777).toString(8)}\n`
      : "";
  return newMode + diffOf(path, before?.text, after.text);
}

export function previewChanges(changes: Change[]): string {
  return changes.map(describe).join("\n") || "No file would change.";
}
