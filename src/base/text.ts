export const MIB = 1024 * 1024;

export const byteLength = (text: string): number => Buffer.byteLength(text);

const isContinuation = (byte: number | undefined): boolean => byte !== undefined && (byte & 0xc0) === 0x80;

/** The nearest offset at or before `offset` that does not split a UTF-8 character. */
export function charStart(bytes: Uint8Array, offset: number): number {
  let start = offset;
  while (start > 0 && offset - start < 3 && isContinuation(bytes[start])) start--;
  return start;
}

/** The nearest offset at or after `offset` that does not split a UTF-8 character. */
export function nextCharStart(bytes: Uint8Array, offset: number): number {
  let start = offset;
  while (start - offset < 3 && isContinuation(bytes[start])) start++;
  return start;
}

/** The longest prefix of `text` that fits in `maxBytes`. */
export function head(text: string, maxBytes: number): string {
  if (maxBytes <= 0) return "";
  const bytes = Buffer.from(text.slice(0, maxBytes + 1));
  return bytes.length <= maxBytes ? text : bytes.toString("utf8", 0, charStart(bytes, maxBytes));
}

/** The longest suffix of `text` that fits in `maxBytes`. */
export function tail(text: string, maxBytes: number): string {
  if (maxBytes <= 0) return "";
  const bytes = Buffer.from(text.slice(-maxBytes - 1));
  return bytes.length <= maxBytes ? text : bytes.toString("utf8", nextCharStart(bytes, bytes.length - maxBytes));
}

/** Shortens `text` to at most `maxBytes`, ending it with an ellipsis if anything was cut. */
export function clip(text: string, maxBytes: number): string {
  return text.length <= maxBytes && byteLength(text) <= maxBytes ? text : `${head(text, maxBytes - 3)}…`;
}

export function countNewlines(text: string, end = text.length): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at !== -1 && at < end; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return plural(bytes, "byte");
  if (bytes < MIB) return `${Math.round(bytes / 1024)} KiB`;
  const inUnits = (size: number) => Number((bytes / size).toFixed(1));
  return bytes < 1024 * MIB ? `${inUnits(MIB)} MiB` : `${inUnits(1024 * MIB)} GiB`;
}

/** Orders by code point, whatever the locale. Plain `<` compares UTF-16 units, which differs for astral characters. */
export function byCodePoint(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

const INVISIBLE = /[^\P{Cc}\n\t]|[\p{Cf}\p{Zl}\p{Zp}]/u;
/** A joiner between two emoji, as in "woman" + "laptop". */
const EMOJI_JOINER =
  /\u200d(?<=\p{Extended_Pictographic}(?:\ufe0f|\p{Emoji_Modifier})?.)(?=\p{Extended_Pictographic})/u;
/** The flags of England, Scotland and Wales are spelt in invisible tags. Any other tags could hide a message. */
const TAG_FLAG =
  /\u{1f3f4}\u{e0067}\u{e0062}(?:\u{e0065}\u{e006e}\u{e0067}|\u{e0073}\u{e0063}\u{e0074}|\u{e0077}\u{e006c}\u{e0073})\u{e007f}/u;
const EMOJI_PART_OR_INVISIBLE = new RegExp(`(${EMOJI_JOINER.source}|${TAG_FLAG.source})|${INVISIBLE.source}`, "gu");

/**
 * Escapes control and text-direction characters, so that untrusted text cannot move a terminal's cursor or hide itself.
 * Those that are a part of an emoji stay.
 */
export function printable(text: string): string {
  return text.replace(
    EMOJI_PART_OR_INVISIBLE,
    (character, emojiPart?: string) => emojiPart ?? `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

/** Joins paths for a message. If they are many, it names the first ones and counts the rest. */
export function listPaths(paths: string[], limit = 10): string {
  const shown = paths.slice(0, limit).map((path) => clip(path, 200));
  return paths.length > limit ? `${shown.join(", ")} and ${paths.length - limit} more` : shown.join(", ");
}

/** A pattern in which `*` stands for any text and all else for itself, in either case. */
export const wildcardPattern = (text: string): RegExp =>
  new RegExp(`^${text.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*")}$`, "i");
