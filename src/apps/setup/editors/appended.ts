const eolOf = (text: string) => (text.includes("\r\n") ? "\r\n" : "\n");

export const withEolOf = (text: string, lines: string): string => lines.replaceAll("\n", eolOf(text));

/** Adds a paragraph after an empty line, in such a way that `cutParagraph` gives the text back to the byte. */
export function appendParagraph(text: string, paragraph: string): string {
  if (text === "") return `${paragraph}\n`;
  const [ending = ""] = /(?<!\r)\r*(\n|\r)$/.exec(text) ?? [];
  return text.slice(0, text.length - ending.length) + withEolOf(text, `\n\n${paragraph}`) + ending;
}

/** Takes out the lines from `start` to `end`, and the empty line that sets them apart. */
export function cutParagraph(text: string, start: number, end: number): string {
  const before = text.slice(0, start);
  const after = text.slice(end);
  if (before === "") return after.replace(/^(\r?\n){1,2}/, "");
  const followed = /^\r?\n[^\r\n]/.test(after);
  return before.replace(followed ? /\r?\n$/ : /(\r?\n){1,2}$/, "") + after;
}
