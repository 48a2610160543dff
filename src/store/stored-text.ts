// PostgreSQL rejects NUL in text, and SQLite's driver truncates the text there. So NUL is stored as the noncharacter
// U+FFFF followed by "0", and a real U+FFFF is stored twice.

export const escapeParameter = (value: unknown): unknown =>
  typeof value === "string" && (value.includes("\0") || value.includes("\uffff"))
    ? value.replaceAll("\uffff", "\uffff\uffff").replaceAll("\0", "\uffff0")
    : value;

export const unescapeText = (text: string): string =>
  text.includes("\uffff") ? text.replace(/\uffff([\uffff0])/g, (_, next) => (next === "0" ? "\0" : next)) : text;
