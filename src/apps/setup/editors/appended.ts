const eolOf = (text: string) => (text.includes("\r\n") ? "\r\n" : "\n");

/** Converts the line endings in `lines` to the ones that `text` uses. */
export const withEolOf = (text: string, lines: string): string => lines.replaceAll("\n", eolOf(text));

/** Appends an empty line and a paragraph, in such a way that `cutParagraph` restores the exact original text. */
export function appendParagraph(text: string, paragraph: string): string {
  if (text === "") return `${paragraph}\n`;
  const [ending = ""] = /(?<!\r)\r*(\n|\r)$/.exec(text) ?? [];
  return text.slice(0, text.length - ending.length) + withEolOf(text, `\n\n${paragraph}`) + ending;
}

/** Removes the text between the offsets `start` and `end`, and the empty line that separates it from the rest. */
export function cutParagraph(text: string, start: number, end: number): string {
  const before = text.slice(0, start);
  const after = text.slice(end);
  if (before === "") return after.replace(/^(\r?\n){1,2}/, "");
  const followed = /^\r?\n[^\r\n]/.test(after);
  return before.replace(followed ? /\r?\n$/ : /(\r?\n){1,2}$/, "") + after;
}
