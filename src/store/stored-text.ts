// PostgreSQL refuses NUL in a text, and SQLite's driver ends the text there. So it is stored as the noncharacter U+FFFF
// and a zero, and that noncharacter as two of itself.

export const escapeParameter = (value: unknown): unknown =>
  typeof value === "string" && (value.includes("\0") || value.includes("\uffff"))
    ? value.replaceAll("\uffff", "\uffff\uffff").replaceAll("\0", "\uffff0")
    : value;

export const unescapeText = (text: string): string =>
  text.includes("\uffff") ? text.replace(/\uffff([\uffff0])/g, (_, next) => (next === "0" ? "\0" : next)) : text;
