import { firstCommand, logicalLines, type RunnerFile, type Target } from "./target.js";

const RECIPE = /^@?([A-Za-z_][\w-]*)((?:\s(?:"[^"]*"|'[^']*'|`[^`]*`|[^:"'`#])*)?):(?!=)/;

/** Finds the public recipes of a justfile by parsing it. `just` is never run. */
export function parseJustfile(text: string): RunnerFile {
  const lines = logicalLines(text);
  const targets = new Map<string, Target>();
  const includes: string[] = [];
  let comment = "";
  let hidden = false;
  let inText = false;
  lines.forEach((line, at) => {
    const wasInText = inText;
    if ((inText || /^\S/.test(line)) && !line.startsWith("#") && (line.match(/"""|'''|```/g) ?? []).length % 2 === 1)
      inText = !inText;
    if (wasInText) return;
    if (line.startsWith("[")) {
      hidden ||= /[[,]\s*private\s*[\],]/.test(line);
      comment = /\bdoc\s*[(:]\s*(["'])(.*?)\1/.exec(line)?.[2] ?? comment;
      return;
    }
    includes.push(...(/^import\??\s+["']([\w./-]+)["']/.exec(line)?.slice(1) ?? []));
    const [, name, parameters = ""] = RECIPE.exec(line) ?? [];
    if (name && !name.startsWith("_") && !hidden && !targets.has(name)) {
      const takes = parameters.trim() && ` (args: ${parameters.trim()})`;
      targets.set(name, { name, line: at + 1, about: `${comment || firstCommand(lines, at)}${takes}`.trim() });
    }
    comment = /^#\s*(?!!)(.*)/.exec(line)?.[1] ?? "";
    hidden = false;
  });
  return { targets: [...targets.values()], includes };
}
