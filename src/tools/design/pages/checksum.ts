import { sha256 } from "../../../base/hash.js";

const checksumOf = (text: string) => `<!-- toolcrib design ${sha256(text.replaceAll("\r", ""))} -->\n`;

/** Appends a page's hash as a comment. It later shows that toolcrib wrote the file, and that nobody has edited it. */
export const withChecksum = (html: string): string => html + checksumOf(html);

/** Whether a file ends with its own hash. Line endings are ignored, because git may convert them. */
export function hasValidChecksum(content: string): boolean {
  const text = content.replaceAll("\r", "");
  return text === withChecksum(text.slice(0, -checksumOf("").length));
}
