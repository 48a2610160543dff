import { stripVTControlCharacters } from "node:util";
import { unquote } from "../../base/formats/diff-headers.js";
import { isSecretFile } from "./secret-files.js";

/** What `git log --graph` puts before each line. */
const GRAPH = /^[|*/\\_ ]*/;
/** A line of `git grep` in a commit, as in `HEAD~3:.env:A=1`. The path ends where the line's number or text begins. */
const FOUND_IN_COMMIT = /^[^\s:]+:([^:\n]{1,300}?)(?::|-\d+-)/;

function namesSecretFile(header: string): boolean {
  const [, , ...names] = header.trim().split(/"? "?(?:[a-z12]\/)?/);
  return names.some((name) => isSecretFile(unquote(`"${name.replace(/"$/, "")}"`)));
}

/**
 * Removes the content of secret files from git's output, also in colour or beside a graph. A diff keeps each header, so it still
 * shows that the file changed. Earlier versions hold values that are in no file now, so masking by value would miss them.
 */
export function withoutSecretDiffs(output: string): string {
  let hidden: { margin: number } | undefined;
  const lines = output.split("\n").flatMap((line, index, all) => {
    const plain = line.includes("\x1b") ? stripVTControlCharacters(line) : line;
    const margin = GRAPH.exec(plain)?.[0].length ?? 0;
    // A line of context begins with a space, and may itself look like a header.
    const isHeader =
      /^diff --(git|cc) /.test(plain.slice(margin)) && (!hidden || margin <= hidden.margin || /^[|*/\\_]/.test(plain));
    if (isHeader) hidden = namesSecretFile(plain.slice(margin)) ? { margin } : undefined;
    if (isHeader && hidden) return [line, `${plain.slice(0, margin)}(A secret file: its changes are not shown.)`];
    const startsCommit =
      /^(commit )?[\da-f]{7,64}( |$)/.test(plain.slice(margin)) &&
      (margin === 0 || plain.slice(0, margin).includes("*"));
    if (startsCommit || (index === all.length - 1 && line === "")) hidden = undefined;
    return hidden ? [] : line;
  });
  return lines.join("\n");
}

/** Removes the lines that `git grep` has found in a commit's secret files. */
export function withoutSecretMatches(output: string): string {
  return output.replace(/^.+$/gm, (line) => {
    const [start, path = ""] = FOUND_IN_COMMIT.exec(stripVTControlCharacters(line)) ?? [];
    return start && isSecretFile(unquote(path)) ? `${start} (A secret file: its lines are not shown.)` : line;
  });
}
