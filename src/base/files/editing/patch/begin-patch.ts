import { type FilePatch, type Hunk, hunkLine, malformed, newHunk, readHeader, unmarked } from "./patch.js";

const DIRECTIVE = /^\*\*\* (Add File|Delete File|Update File|Move to): *(.*)$/s;

function currentHunk(file: FilePatch, fresh: boolean): Hunk {
  const last = file.hunks.at(-1);
  // Several `@@` lines in a row belong to one hunk, and each narrows down its position.
  if (last && (!fresh || last.lines.length === 0)) return last;
  const hunk = newHunk("@@");
  file.hunks.push(hunk);
  return hunk;
}

/** Reads the `*** Begin Patch` format from `lines`, whose opening line is at `start`. */
export function parseBeginPatch(lines: string[], start: number): FilePatch[] {
  const files: FilePatch[] = [];
  let blanks = 0;
  let ended = false;
  for (let at = start + 1; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const file = files.at(-1);
    const [, directive, path] = DIRECTIVE.exec(line.trimEnd()) ?? [];
    // After "*** End Patch", skip lines such as a heredoc's "EOF", but read on if more of the patch follows: models
    // repeat the end marker after each file.
    if (ended && !directive && !/^[-+@]/.test(line)) continue;
    ended = line.trimEnd() === "*** End Patch";
    if (ended) continue;
    // Empty lines belong to a hunk only if more hunk lines follow, so count them now and add them later.
    const skipped = blanks;
    blanks = line === "" ? blanks + 1 : 0;
    if (line === "") continue;
    if (directive === "Add File") files.push({ to: path, hunks: [] });
    else if (directive === "Delete File") files.push({ from: path, hunks: [] });
    else if (directive === "Update File") files.push({ from: path, to: path, hunks: [] });
    else if (!file) throw malformed(at, "comes before any file is named", 'Put "*** Update File: PATH" above it.');
    else if (directive === "Move to") file.to = path;
    else if (line.trimEnd() === "*** End of File") currentHunk(file, false).atEnd = true;
    else if (line.startsWith("@@")) {
      const hunk = currentHunk(file, true);
      const { anchor, line: number } = readHeader(line);
      if (number) hunk.expectedAt = number - 1;
      hunk.header = line;
      if (anchor) hunk.anchors.push(anchor);
    } else {
      const parsed = hunkLine(line);
      if (!parsed) throw unmarked(at);
      const isNew = file.from === undefined;
      if (isNew && parsed.mark !== "+")
        throw malformed(at, "belongs to a new file", 'Start each of its lines with "+".');
      const hunk = currentHunk(file, false);
      for (let count = 0; count < skipped; count++) hunk.lines.push({ mark: isNew ? "+" : " ", text: "" });
      hunk.lines.push(parsed);
    }
  }
  if (ended) return files;
  throw malformed(
    lines.length - 1,
    'is its last, and is not "*** End Patch"',
    "Send the whole patch, with that line at its end.",
  );
}
