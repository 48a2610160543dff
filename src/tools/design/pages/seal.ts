import { sha256 } from "../../../base/hash.js";

const sealOf = (text: string) => `<!-- toolcrib design ${sha256(text.replaceAll("\r", ""))} -->\n`;

/** Ends a page with its own hash, by which it is later told from a person's file, and from one that they edited. */
export const sealed = (html: string): string => html + sealOf(html);

/** Line endings do not count, since git may convert them. */
export function isSealed(content: string): boolean {
  const text = content.replaceAll("\r", "");
  return text === sealed(text.slice(0, -sealOf("").length));
}
