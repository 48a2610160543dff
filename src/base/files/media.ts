/** How many bytes at the start of a file are read to detect its type. Git reads about as many. */
export const SNIFF_BYTES = 8192;

/** The image formats that models accept. Patterns are over the first bytes, read as Latin-1. */
const IMAGES: [string, RegExp][] = [
  ["image/png", /^\x89PNG\r\n/],
  ["image/jpeg", /^\xff\xd8\xff/],
  ["image/gif", /^GIF8[79]a/],
  ["image/webp", /^RIFF.{4}WEBP/s],
];

const OTHER_BINARIES: [string, string][] = [
  ["a PDF document", "%PDF-"],
  ["a zip archive", "PK\x03\x04"],
  ["a gzip archive", "\x1f\x8b"],
  ["an executable", "\x7fELF"],
  ["a SQLite database", "SQLite format 3\0"],
];

export type Utf16Encoding = "utf-16le" | "utf-16be";

export type Media =
  { kind: "text"; wide?: Utf16Encoding } | { kind: "image"; mimeType: string } | { kind: "binary"; what: string };

/** Tells from a file's first bytes whether it is text, an image or another binary. `wide` is set for UTF-16 text. */
export function sniff(bytes: Buffer): Media {
  const start = bytes.toString("latin1", 0, SNIFF_BYTES);
  const image = IMAGES.find(([, pattern]) => pattern.test(start));
  if (image) return { kind: "image", mimeType: image[0] };
  // A UTF-32 byte order mark starts like UTF-16's but goes on with two NULs. Such a file counts as binary.
  if (start.startsWith("\xff\xfe") && !start.startsWith("\0\0", 2)) return { kind: "text", wide: "utf-16le" };
  if (start.startsWith("\xfe\xff")) return { kind: "text", wide: "utf-16be" };
  const what = OTHER_BINARIES.find(([, magic]) => start.startsWith(magic))?.[0];
  return what || start.includes("\0") ? { kind: "binary", what: what ?? "a binary file" } : { kind: "text" };
}
