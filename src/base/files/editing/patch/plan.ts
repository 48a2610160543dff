import { ToolError } from "../../../errors.js";
import { newId } from "../../../hash.js";
import { type Checkout, type CheckoutPath, entryAt, locate, notFound, statExisting } from "../../paths.js";
import { requireText, unchanged } from "../../text-file.js";
import { type Change, type Snapshot, snapshot } from "../changes.js";
import { applyHunks } from "./apply.js";
import { parsePatch } from "./parse.js";
import { conflict, type FilePatch } from "./patch.js";

export interface PatchedFile {
  path: string;
  action: "added" | "updated" | "deleted";
  /** The id that `fs.restore` takes. Present only if the file was deleted. */
  trashId?: string;
}

/** A file's state in memory while a patch is being planned. `now` is undefined if the file is absent or deleted. */
interface Draft {
  place: CheckoutPath;
  before: Snapshot | undefined;
  now: { bytes: Buffer; ownership?: Snapshot["ownership"] | undefined } | undefined;
}

/** Sets or clears the execute bits of a mode. They are set only for those who can read the file. */
function withExecutable(ownership: Snapshot["ownership"] | undefined, executable: boolean | undefined) {
  if (executable === undefined || (!ownership && !executable)) return ownership;
  const mode = ownership?.mode ?? 0o644;
  return { ...ownership, mode: executable ? mode | ((mode & 0o444) >> 2) : mode & ~0o111 };
}

/** Works out a patch's changes without writing anything. Later parts of the patch see the result of earlier parts. */
export function planPatch(checkout: Checkout, patch: string): { changes: Change[]; files: PatchedFile[] } {
  const drafts = new Map<string, Draft>();

  function draftOf(path: string, keepLastLink: boolean): Draft {
    const place = locate(checkout, path, { write: true, keepLastLink });
    let draft = drafts.get(place.absolute);
    if (!draft) {
      const entry = entryAt(place.absolute);
      const before = entry?.isSymbolicLink() ? { bytes: Buffer.alloc(0), ownership: entry } : entry && snapshot(place);
      draft = { place, before, now: before };
      drafts.set(place.absolute, draft);
    }
    return draft;
  }

  function apply({ from: named, to, copy, executable, hunks }: FilePatch): void {
    // Models write a new file as a diff against an empty one of the same name.
    const onlyAdds = hunks.length > 0 && hunks.every((hunk) => hunk.header.startsWith("@@ -0,0 "));
    const from = named !== undefined && named === to && onlyAdds && !draftOf(named, false).now ? undefined : named;
    const source = from === undefined ? undefined : draftOf(from, from !== to && !copy);
    // A copy takes the source's original content, even if an earlier part of the patch changed the source.
    const content = copy ? source?.before : source?.now;
    if (source && !content) throw notFound(source.place);
    if (source && to !== undefined && source.before && statExisting(source.place).isSymbolicLink()) {
      throw new ToolError("VALIDATION_ERROR", `${from} is a link, which a patch cannot move.`, {
        next: "Use fs.move for it.",
      });
    }
    const old = content ?? { bytes: Buffer.alloc(0) };
    let { bytes } = old;
    if (hunks.length > 0) {
      const path = from ?? to ?? "";
      const file = requireText(bytes, path);
      const text = applyHunks(file, hunks, path);
      if (to === undefined && text !== "") {
        const next = "Read the file. To delete it all the same, use fs.trash.";
        throw conflict(`the patch deletes ${path}, which has more lines than the patch shows.`, next);
      }
      if (text === file.text && from === to && executable === undefined) throw unchanged(path);
      bytes = file.encode(text);
    } else if (from === to && executable === undefined) {
      throw new ToolError("VALIDATION_ERROR", `The patch has no hunk for ${from}. Nothing changed.`, {
        next: "Add one, or leave that file out.",
      });
    }
    if (source && !copy) source.now = undefined;
    if (to === undefined) return;
    const target = draftOf(to, false);
    if (target.now) {
      const next = "Patch it as an existing file, or replace it with fs.write.";
      throw conflict(`the patch would create ${to}, which already exists.`, next);
    }
    target.now = { bytes, ownership: withExecutable(old.ownership, executable) };
  }

  for (const file of parsePatch(patch)) apply(file);

  const changes: Change[] = [];
  const files: PatchedFile[] = [];
  for (const { place, before, now } of drafts.values()) {
    if (now && now !== before) {
      changes.push({ kind: "write", place, before, ...now });
      files.push({ path: place.path, action: before ? "updated" : "added" });
    } else if (before && !now) {
      const id = newId("del");
      // Deletions go first, so that a folder can take the place of a file.
      changes.unshift({ kind: "trash", place, id });
      files.push({ path: place.path, action: "deleted", trashId: id });
    }
  }
  return { changes, files };
}
