import { ToolError } from "../../../errors.js";
import { countNewlines } from "../../../text.js";
import { withoutBom } from "../../text-file.js";
import { parseBeginPatch } from "./begin-patch.js";
import { type FilePatch, tooLarge } from "./patch.js";
import { parseUnified } from "./unified.js";

const MAX_PATCH_LINES = 200_000;

/** Parses a unified diff, or a patch in the `*** Begin Patch` format. */
export function parsePatch(patch: string): FilePatch[] {
  if (countNewlines(patch) > MAX_PATCH_LINES)
    throw tooLarge(`The patch has over ${MAX_PATCH_LINES} lines`, "Send it in smaller parts.");
  const text = withoutBom(patch);
  // If the first line ends in CRLF, the patch itself was saved with CRLF, so strip the CRs. Otherwise, a CR on a hunk
  // line is part of the content of a CRLF file.
  const lines = text.split(/^[^\n]*\r\n/.test(text) ? /\r?\n/ : "\n");
  if (lines.at(-1) === "") lines.pop();
  const last = lines.findLastIndex((line) => line.trim() !== "");
  if (lines[last]?.trimEnd() === "```") lines.length = last;

  const opening = lines.findIndex((line) => /^(\s*\*\*\* Begin Patch\s*$|@@)/.test(line));
  const files = lines[opening]?.includes("*** Begin Patch") ? parseBeginPatch(lines, opening) : parseUnified(lines);
  if (files.length > 0) return files;
  throw new ToolError("VALIDATION_ERROR", "The patch names no file.", {
    next: 'Send a unified diff ("--- a/PATH", "+++ b/PATH", "@@"), or "*** Begin Patch", "*** Update File: PATH", hunks, "*** End Patch".',
  });
}
