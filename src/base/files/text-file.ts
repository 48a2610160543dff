import { isUtf8 } from "node:buffer";
import { ToolError } from "../errors.js";
import { countNewlines, MIB } from "../text.js";
import { sniff } from "./media.js";

/**
 * A decoded text file. `encode` converts text back to the file's encoding, and unchanged text keeps its exact bytes.
 */
export interface TextFile {
  /** The text without a byte order mark. Line endings are not converted. */
  text: string;
  /** The line ending that most lines have. */
  eol: "\n" | "\r\n";
  encode(text: string): Buffer;
}

interface Codec {
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

const BOM = "\uFEFF";

/** Matches one valid multi-byte UTF-8 character, in bytes that were decoded as Latin-1. */
const UTF8_CHARACTER =
  /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf]{2}/;
const UTF8_CHARACTER_OR_BYTE = new RegExp(`${UTF8_CHARACTER.source}|[\\x80-\\xff]`, "g");
const ESCAPED_BYTE = /([\udc80-\udcff])/u;

const utf8: Codec = { decode: (bytes) => bytes.toString(), encode: (text) => Buffer.from(text) };
const utf16le: Codec = { decode: (bytes) => bytes.toString("utf16le"), encode: (text) => Buffer.from(text, "utf16le") };
const utf16be: Codec = {
  decode: (bytes) => Buffer.from(bytes).swap16().toString("utf16le"),
  encode: (text) => Buffer.from(text, "utf16le").swap16(),
};

/**
 * UTF-8 that contains invalid bytes. Each is decoded to a lone surrogate, which real text never has, and so survives.
 */
const damagedUtf8: Codec = {
  decode: (bytes) =>
    bytes
      .toString("latin1")
      .replace(UTF8_CHARACTER_OR_BYTE, (found) =>
        found.length > 1 ? Buffer.from(found, "latin1").toString() : String.fromCharCode(0xdc00 + found.charCodeAt(0)),
      ),
  encode: (text) =>
    Buffer.concat(
      text
        .split(ESCAPED_BYTE)
        .map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - 0xdc00) : Buffer.from(part))),
    ),
};

/** Serves any single-byte encoding: Latin-1 maps each byte to a character and back, whatever the real encoding is. */
const latin1 = (path: string): Codec => ({
  decode: (bytes) => bytes.toString("latin1"),
  encode(text) {
    const foreign = /[\u0100-\u{10ffff}]/u.exec(text);
    if (!foreign) return Buffer.from(text, "latin1");
    throw new ToolError("CONFLICT", `${path} is not UTF-8, and its encoding has no "${foreign[0]}". Nothing changed.`, {
      next: "Leave that character out, or convert the file to UTF-8 first (iconv through shell.run).",
    });
  },
});

function codecOf(bytes: Buffer, path: string): Codec | undefined {
  const media = sniff(bytes);
  if (media.kind !== "text" || (media.wide && bytes.length % 2)) return undefined;
  if (media.wide) return media.wide === "utf-16le" ? utf16le : utf16be;
  if (isUtf8(bytes)) return utf8;
  return UTF8_CHARACTER.test(bytes.toString("latin1")) ? damagedUtf8 : latin1(path);
}

/** Decodes a file for editing. Returns undefined if the file is binary. */
export function decodeText(bytes: Buffer, path: string): TextFile | undefined {
  const codec = codecOf(bytes, path);
  if (!codec) return undefined;
  const decoded = codec.decode(bytes);
  const mark = decoded.startsWith(BOM) ? BOM : "";
  const text = decoded.slice(mark.length);
  let crlf = 0;
  for (let at = text.indexOf("\r\n"); at !== -1; at = text.indexOf("\r\n", at + 2)) crlf++;
  return {
    text,
    eol: crlf > 0 && crlf * 2 > countNewlines(text) ? "\r\n" : "\n",
    encode: (changed) => codec.encode(mark + changed),
  };
}

export function requireText(bytes: Buffer, path: string): TextFile {
  const file = decodeText(bytes, path);
  if (file) return file;
  throw new ToolError("VALIDATION_ERROR", `${path} is a binary file, so it cannot be edited as text.`, {
    next: "Change it with a program, through shell.run.",
  });
}

/** Decodes bytes for display. Bytes that are not valid UTF-8 are shown as Latin-1 characters. */
export function showBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return showStrayBytes(damagedUtf8.decode(bytes));
}

/**
 * Converts text from `decodeText` to what `fs.read` shows: each invalid byte becomes a Latin-1 character. Offsets stay
 * the same.
 */
export function showStrayBytes(text: string): string {
  return text.replace(/[\udc80-\udcff]/gu, (byte) => String.fromCharCode(byte.charCodeAt(0) - 0xdc00));
}

/** Converts every line ending in `text` to `eol`. */
export function withEol(text: string, eol: string): string {
  if (eol === "\n" && !text.includes("\r\n")) return text;
  // Convert about 1 MiB at a time. Splitting millions of lines at once would keep a string in memory for each.
  const parts: string[] = [];
  for (let from = 0, to = 0; from < text.length; from = to) {
    to = text.indexOf("\n", from + MIB) + 1 || text.length;
    parts.push(text.slice(from, to).split(/\r?\n/).join(eol));
  }
  return parts.join("");
}

export const withoutBom = (text: string): string => (text.startsWith(BOM) ? text.slice(1) : text);

/** Builds the error for an edit that would change nothing, because it differs only in line endings. */
export function unchanged(path: string): ToolError {
  return new ToolError("CONFLICT", `That would leave ${path} as it is: edits and patches keep a file's line endings.`, {
    next: 'To change those, use fs.write with eol "lf" or "crlf".',
  });
}

/**
 * Encodes `content` as the new content of `file`. A CRLF file stays CRLF, unless `ownEol` is set, which keeps the line
 * endings of `content`.
 */
export function rewrite(file: TextFile, content: string, ownEol: boolean): Buffer {
  const text = file.eol === "\r\n" && !ownEol ? withEol(content, file.eol) : content;
  return file.encode(file.encode("").length > 0 ? withoutBom(text) : text);
}
