import { headerNames, unquote } from "../../../formats/diff-headers.js";
import { type FilePatch, type Hunk, hunkLine, malformed, newHunk, readHeader, unmarked } from "./patch.js";

const USE_GIT_APPLY = "Leave that file out, and use git apply through shell.run for it.";

function setPaths(file: FilePatch, written: (string | undefined)[]): void {
  const [from, to] = written.map((name) => (name === undefined || name === "/dev/null" ? undefined : unquote(name)));
  const prefixed = (from?.startsWith("a/") ?? true) && (to?.startsWith("b/") ?? true);
  file.from = prefixed ? from?.slice(2) : from;
  file.to = prefixed ? to?.slice(2) : to;
}

/** The path of a `---` or `+++` line. `diff -N` marks an absent file by the date 1970-01-01, in local time. */
function headerPath(line = ""): string | undefined {
  const [name = "", date = ""] = line.slice(4).split("\t");
  return /^(1970-01-01|1969-12-31) /.test(date) ? undefined : name.trim();
}

const isFileHeader = (lines: string[], at: number) =>
  lines[at]?.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ");

/** Whether the line at `at` ends the current hunk: it starts another hunk or file, or is past the end of the patch. */
const startsSection = (lines: string[], at: number) =>
  /^(@@|diff -|Index: |Only in .*: |Binary files .* differ$)/.test(lines[at] ?? "@@") ||
  (isFileHeader(lines, at) &&
    (lines[at + 2]?.startsWith("@@") || [lines[at], lines[at + 1]].some((line) => line?.endsWith(" /dev/null")))) ||
  // `git format-patch` ends a patch with the line "-- " and then git's version number.
  (lines[at] === "-- " && /^\d+\.\d+/.test(lines[at + 1] ?? ""));

/** Finds the end of a hunk from the line counts in its header. Undefined if they are wrong, as a model's often are. */
function countedEnd(lines: string[], start: number, oldCount: number, newCount: number): number | undefined {
  let at = start;
  let oldLeft = oldCount;
  let newLeft = newCount;
  for (; oldLeft > 0 || newLeft > 0 || lines[at]?.startsWith("\\"); at++) {
    const line = lines[at];
    if (line?.startsWith("\\")) continue;
    const mark = line === undefined ? undefined : hunkLine(line)?.mark;
    if (!mark || (mark !== "+" && --oldLeft < 0) || (mark !== "-" && --newLeft < 0)) return undefined;
  }
  let next = at;
  while (lines[next] === "") next++;
  return startsSection(lines, next) ? at : undefined;
}

function readHunk(lines: string[], headerAt: number): { hunk: Hunk; end: number } {
  const hunk = newHunk(lines[headerAt] ?? "");
  const { line, oldCount, newCount, anchor } = readHeader(hunk.header);
  if (anchor) Object.assign(hunk, { anchors: [anchor], looseAnchors: true });
  let end = line === undefined ? undefined : countedEnd(lines, headerAt + 1, oldCount, newCount);
  if (end === undefined) {
    for (end = headerAt + 1; !startsSection(lines, end); ) end++;
    while (lines[end - 1] === "") end--;
  }
  for (let at = headerAt + 1; at < end; at++) {
    const text = lines[at] ?? "";
    const parsed = hunkLine(text);
    const previous = hunk.lines.at(-1)?.mark;
    if (parsed) hunk.lines.push(parsed);
    else if (!text.startsWith("\\")) throw unmarked(at);
    else {
      // "\ No newline at end of file" applies to the line before it. A context line belongs to both texts.
      if (previous !== "+") hunk.unterminated.old = true;
      if (previous !== "-") hunk.unterminated.new = true;
    }
  }
  // If the hunk has no old lines, its header gives the number of the line after which to insert.
  if (line !== undefined) hunk.expectedAt = Math.max(0, line - (hunk.lines.some(({ mark }) => mark !== "+") ? 1 : 0));
  return { hunk, end };
}

function readGitHeader(file: FilePatch, line: string, at: number): void {
  const [, key, value = ""] =
    /^(new file mode|new mode|deleted file mode|(?:rename|copy) (?:from|to)|index \S+) (.*)/.exec(line) ?? [];
  if (!key) return;
  if (/^(rename|copy) /.test(key)) {
    file[key.endsWith("from") ? "from" : "to"] = unquote(value);
    file.copy = key.startsWith("copy");
  } else if (!value.startsWith("100")) {
    throw malformed(at, "is about a link or a submodule", USE_GIT_APPLY);
  } else if (key.startsWith("new")) file.executable = value === "100755";
  if (key === "new file mode") file.from = undefined;
  if (key === "deleted file mode") file.to = undefined;
}

/** Parses a unified diff as git, diff or a model writes it. Text before the first file is skipped. */
export function parseUnified(lines: string[]): FilePatch[] {
  const files: FilePatch[] = [];
  let inGitHeader = false;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const file = files.at(-1);
    if (line.startsWith("diff --git ")) {
      const next: FilePatch = { hunks: [] };
      setPaths(next, headerNames(line));
      files.push(next);
      inGitHeader = true;
    } else if (isFileHeader(lines, at)) {
      const next: FilePatch = inGitHeader && file ? file : { hunks: [] };
      setPaths(next, [headerPath(line), headerPath(lines[++at])]);
      if (next !== file) {
        // Without a `diff --git` line, two different names mean an original and its edited copy, not a rename.
        if (next.from && next.to && next.from !== next.to) next.from = next.to = next.to.replace(/\.new$/, "");
        files.push(next);
      }
      inGitHeader = false;
    } else if (line.startsWith("@@")) {
      if (!file)
        throw malformed(at, "starts a hunk before any file is named", 'Put "--- a/PATH" and "+++ b/PATH" above it.');
      const { hunk, end } = readHunk(lines, at);
      file.hunks.push(hunk);
      at = end - 1;
      inGitHeader = false;
    } else if (/^(GIT binary patch|Binary files .* differ)$/.test(line)) {
      if (inGitHeader && file?.to === undefined) continue;
      throw malformed(at, "is about a binary file", USE_GIT_APPLY);
    } else if (inGitHeader && file) readGitHeader(file, line, at);
    else if (file?.hunks.length === 0 && /^[-+ ]/.test(line))
      throw malformed(at, "comes before any hunk", 'Put a line "@@" above it.');
  }
  return files;
}
