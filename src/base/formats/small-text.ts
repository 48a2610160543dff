import { isUtf8 } from "node:buffer";
import { readFileSync, realpathSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { errnoOf, messageOf } from "../errors.js";
import { formatBytes, MIB } from "../text.js";

const MAX_BYTES = MIB;

/** A mistake in a file that a person wrote, and how to fix it. */
export interface Problem {
  /** The file's path, relative to the main checkout. */
  file: string;
  line?: number;
  message: string;
  fix: string;
  /** The tools that do not work because of this problem. `shop.*` stands for all of a source. */
  tools?: string[];
  /** With an error, part of the file was left out. With a warning, nothing that the author intended was lost. */
  severity: "error" | "warning";
}

export function describeProblem({ file, line, message, fix }: Problem): string {
  return `${file}${line ? `:${line}` : ""}: ${message} ${fix}`;
}

/** Decodes UTF-8, UTF-16 (with or without a byte order mark) or Latin-1, and converts all line endings to LF. */
export function decodeAnyText(bytes: Buffer): string {
  const even = bytes.subarray(0, bytes.length & ~1);
  let text: string;
  if ((bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] && bytes[1] === 0)) text = even.toString("utf16le");
  else if ((bytes[0] === 0xfe && bytes[1] === 0xff) || (bytes[0] === 0 && bytes[1])) {
    text = Buffer.from(even).swap16().toString("utf16le");
  } else text = bytes.toString(isUtf8(bytes) ? "utf8" : "latin1");
  return text.replace(/^\uFEFF+/, "").replace(/\r\n?/g, "\n");
}

/**
 * Reads a text file of up to 1 MiB, such as a config file. Returns undefined if it is missing, or if it is unreadable,
 * which also adds a problem. `confined` refuses a link that leads outside `root`. Set it if the text will be shown,
 * because a link in a cloned repository could point to any of the user's files.
 */
export function readSmallText(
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
    return decodeAnyText(readFileSync(join(root, file)));
  } catch (error) {
    if (errnoOf(error) === "ENOTDIR") return undefined;
    return refuse(`The file cannot be read (${errnoOf(error) ?? messageOf(error)}).`, "Check its permissions.");
  }
}

/** Returns a string that changes whenever the file at `path` is changed, created or deleted. */
export function fileFingerprint(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : "absent";
  } catch (error) {
    return errnoOf(error) ?? "unreadable";
  }
}

/**
 * Cleans up config that was pasted from a chat or a web page. Removes a surrounding code fence, and replaces no-break
 * spaces around keys. Line numbers stay the same.
 */
export function withoutPasteMarks(text: string): string {
  const unfenced = text.replace(/^(\s*)```\w*$(.*)^```\s*$/msy, "$1$2");
  return unfenced.replace(/^[ \u00a0]*([\w"'.-]+[ \u00a0]*[:=]|-)?[ \u00a0]*/gm, (start) =>
    start.replaceAll("\u00a0", " "),
  );
}

export const fingerprintsOf = (root: string, files: string[]): Record<string, string> =>
  Object.fromEntries(files.map((file) => [file, fileFingerprint(join(root, file))]));
