export interface Line {
  kind: "added" | "removed" | "same" | "hunk" | "note";
  text: string;
  before?: number;
  after?: number;
}

/** The diff of one file. A block without `file` is the plain text between diffs. */
export interface Block {
  file?: string;
  lines: Line[];
}

const KINDS: Record<string, Line["kind"]> = { "+": "added", "-": "removed", " ": "same" };
const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
/** The placeholder that the server sends instead of a run of unchanged empty lines. */
const FOLDED = /^\[(\d+) empty lines\]$/;

const bare = (name: string) => name.replace(/^[ab]\//, "").trimEnd();

/**
 * Splits text into diffs and plain text. Each hunk's length is taken from its header, so a line of a file cannot be
 * mistaken for a diff header. Anything that is not recognised stays plain text.
 */
export function readBlocks(text: string): Block[] {
  const lines = text.replace(/\n$/, "").split("\n");
  const blocks: Block[] = [];
  let block: Block = { lines: [] };
  let before = 0;
  let after = 0;
  let leftBefore = 0;
  let leftAfter = 0;
  let isInGitHeader = false;
  const begin = (file?: string) => {
    blocks.push(block);
    block = file === undefined ? { lines: [] } : { file, lines: [] };
  };

  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const next = lines[at + 1] ?? "";
    const kind = KINDS[line.charAt(0)];
    const hunk = HUNK.exec(line);
    const isInHunk = leftBefore > 0 || leftAfter > 0;
    const folded = Number(FOLDED.exec(line)?.[1] ?? 0);
    if (folded && isInHunk) {
      block.lines.push({ kind: "note", text: line });
      before = before + folded;
      after = after + folded;
      leftBefore = leftBefore - folded;
      leftAfter = leftAfter - folded;
    } else if (kind && isInHunk) {
      const isOld = kind !== "added";
      const isNew = kind !== "removed";
      block.lines.push({ kind, text: line, ...(isOld && { before: before++ }), ...(isNew && { after: after++ }) });
      leftBefore -= Number(isOld);
      leftAfter -= Number(isNew);
    } else if (hunk && block.file !== undefined) {
      before = Number(hunk[1]);
      after = Number(hunk[3]);
      leftBefore = Number(hunk[2] ?? 1);
      leftAfter = Number(hunk[4] ?? 1);
      isInGitHeader = false;
      block.lines.push({ kind: "hunk", text: line });
    } else if (line.startsWith("diff --git ")) {
      begin(/^diff --git a\/(.+) b\/\1$/.exec(line)?.[1] ?? line.slice("diff --git ".length));
      isInGitHeader = true;
    } else if (isInGitHeader && line.startsWith("rename from ")) {
      block.file = `${line.slice("rename from ".length)} → ${next.slice("rename to ".length)}`;
      at++;
    } else if (line.startsWith("--- ") && next.startsWith("+++ ")) {
      const from = bare(line.slice(4));
      const to = bare(next.slice(4));
      const other = from === "/dev/null" ? `${to} (new)` : to === "/dev/null" ? `${from} (removed)` : `${from} → ${to}`;
      if (!isInGitHeader) begin(from === to ? to : other);
      at++;
    } else if (line.startsWith("+++ b/")) {
      begin(bare(line.slice(4)));
    } else if (block.file !== undefined && (kind || isInGitHeader || line.startsWith("\\"))) {
      if (!/^index [\da-f]+\.\.[\da-f]+( \d+)?$|^similarity index /.test(line))
        block.lines.push({ kind: kind ?? "note", text: line });
    } else {
      if (block.file !== undefined) begin();
      block.lines.push({ kind: "note", text: line });
    }
  }
  return [...blocks, block].filter(({ file, lines }) => file !== undefined || lines.some(({ text }) => text));
}
