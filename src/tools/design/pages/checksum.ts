import { sha256 } from "../../../base/hash.js";

const checksumOf = (text: string) => `<!-- toolcrib design ${sha256(text.replaceAll("\r", ""))} -->\n`;

/** Ends a page with its own hash, by which it is later told from a person's file, and from one that they edited. */
export const withChecksum = (html: string): string => html + checksumOf(html);

/** Line endings do not count, since git may convert them. */
export function hasValidChecksum(content: string): boolean {
  const text = content.replaceAll("\r", "");
  return text === withChecksum(text.slice(0, -checksumOf("").length));
}
