/** Formats a preview: the sentence `action`, and then a "name: value" line for each field that is not undefined. */
export function withFields(action: string, fields: object): string {
  const lines = Object.entries(fields).flatMap(([name, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value, undefined, 1)?.replace(/\n\s*/g, " ");
    return value === undefined ? [] : `${name}:${text.includes("\n") ? "\n" : " "}${text}`;
  });
  return lines.length > 0 ? `${action}\n\n${lines.join("\n")}` : action;
}
