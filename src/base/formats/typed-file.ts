import { isUtf8 } from "node:buffer";
import { readFileSync, realpathSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { errnoOf, messageOf } from "../errors.js";
import { formatBytes, MIB } from "../text.js";

const MAX_BYTES = MIB;

/** Something wrong in a file that a person wrote, and how to mend it. */
export interface Problem {
  /** Relative to the main checkout. */
  file: string;
  line?: number;
  message: string;
  fix: string;
  /** The tools that it keeps from working. */
  tools?: string[];
  /** A warning changed nothing that was meant; an error left something out. */
  severity: "error" | "warning";
}

export function describeProblem({ file, line, message, fix }: Problem): string {
  return `${file}${line ? `:${line}` : ""}: ${message} ${fix}`;
}

/** Text as editors save it: UTF-8 or UTF-16 with or without a byte order mark, or Latin-1, with any line ending. */
export function decodeTyped(bytes: Buffer): string {
  const even = bytes.subarray(0, bytes.length & ~1);
  let text: string;
  if ((bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] && bytes[1] === 0)) text = even.toString("utf16le");
  else if ((bytes[0] === 0xfe && bytes[1] === 0xff) || (bytes[0] === 0 && bytes[1])) {
    text = Buffer.from(even).swap16().toString("utf16le");
  } else text = bytes.toString(isUtf8(bytes) ? "utf8" : "latin1");
  return text.replace(/^\uFEFF+/, "").replace(/\r\n?/g, "\n");
}

/**
 * Reads a file that people type. A missing one is undefined; so is an unreadable one, which adds a problem.
 * `confined` is for a file whose text is shown as it is: a link in a cloned repository could name any of the user's.
 */
export function readTypedFile(
  root: string,
  file: string,
  problems: Problem[],
  { confined = false } = {},
): string | undefined {
  const refuse = (message: string, fix: string) => void problems.push({ file, message, fix, severity: "error" });
  try {
    const stats = statSync(join(root, file), { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile()) return refuse("This is not a file.", "Replace it with one, or remove it.");
    if (stats.size > MAX_BYTES) return refuse(`The file is over ${formatBytes(MAX_BYTES)}.`, "Shorten it.");
    if (confined && !realpathSync(join(root, file)).startsWith(join(root, sep))) {
      return refuse("This links to a file outside the repository.", "Replace the link with a copy.");
    }
    return decodeTyped(readFileSync(join(root, file)));
  } catch (error) {
    if (errnoOf(error) === "ENOTDIR") return undefined;
    return refuse(`The file cannot be read (${errnoOf(error) ?? messageOf(error)}).`, "Check its permissions.");
  }
}

/** A string that changes whenever the file at `path` does, appears or goes. */
export function fileFingerprint(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : "absent";
  } catch (error) {
    return errnoOf(error) ?? "unreadable";
  }
}

/** Config as it arrives from a chat or a web page: in a code fence, or with no-break spaces around its keys. Lines keep their numbers. */
export function withoutPasteMarks(text: string): string {
  const unfenced = text.replace(/^(\s*)```\w*$(.*)^```\s*$/msy, "$1$2");
  return unfenced.replace(/^[ \u00a0]*([\w"'.-]+[ \u00a0]*[:=]|-)?[ \u00a0]*/gm, (start) =>
    start.replaceAll("\u00a0", " "),
  );
}

export const fingerprintsOf = (root: string, files: string[]): Record<string, string> =>
  Object.fromEntries(files.map((file) => [file, fileFingerprint(join(root, file))]));
