import { ToolError } from "../../errors.js";
import { byCodePoint, clip } from "../../text.js";
import { entryAt } from "../paths.js";
import { showBytes, withoutBom } from "../text-file.js";
import { endOfPath, globFilter, pathOf, ripgrep, type SearchScope } from "./ripgrep.js";

const MAX_LINES = 10_000;
const MAX_LINE_BYTES = 500;

export interface Query {
  pattern: string;
  literal?: boolean | undefined;
  ignoreCase?: boolean | undefined;
  context?: number | undefined;
  filesOnly?: boolean | undefined;
}

export interface Matches {
  text: string;
  /** The number of matching lines, or of matching files with `filesOnly`. */
  matches: number;
  /** Set if the search stopped at `MAX_LINES`. */
  incomplete?: true;
}

/**
 * Finds the end of one record of ripgrep's output: path, NUL, line number, ":" or "-", text, newline. A path may
 * contain a newline, so the NUL is found first.
 */
function endOfMatch(data: Buffer, start: number): number {
  const pathEnd = data.indexOf(0, start);
  return pathEnd === -1 ? -1 : data.indexOf(0x0a, pathEnd);
}

function flagsFor({ pattern, literal, ignoreCase, context, filesOnly }: Query): string[] {
  const lines = [
    "--line-number",
    "--with-filename",
    "--no-heading",
    "--no-context-separator",
    `--context=${context ?? 0}`,
  ];
  return [
    ...(filesOnly ? ["--files-with-matches"] : [...lines, `--max-columns=${MAX_LINE_BYTES}`, "--max-columns-preview"]),
    // Look-around and back-references need ripgrep's PCRE2 engine. "auto" uses it only for such patterns.
    literal ? "--fixed-strings" : "--engine=auto",
    ...(ignoreCase ? ["--ignore-case"] : []),
    ...(pattern.includes("\n") || (!literal && /(^|[^\\])(\\\\)*\\n/.test(pattern)) ? ["--multiline"] : []),
    ...(!literal && pattern.includes("$") ? ["--crlf"] : []),
    // Skip unreadable files silently, so that anything left on stderr is about the pattern.
    "--no-messages",
    `--regexp=${pattern}`,
  ];
}

/**
 * Searches the files in `scope`, and returns grep-style lines. Matches in files that `isHidden` selects are left out.
 */
export async function searchFiles(
  scope: SearchScope,
  query: Query,
  isHidden: (path: string) => boolean,
): Promise<Matches> {
  const wanted = globFilter(scope);
  const found: { path: string; line: string }[] = [];
  let matches = 0;
  const { exitCode, stderr } = await ripgrep(
    scope,
    [...flagsFor(query), ...(entryAt(scope.within.absolute)?.isFile() ? ["--text"] : [])],
    query.filesOnly ? endOfPath : endOfMatch,
    (record) => {
      const pathEnd = query.filesOnly ? record.length : record.indexOf(0);
      // ripgrep's notice about a binary file has no NUL, so it arrives joined to the next path. Strip it.
      const path = pathOf(record, pathEnd).replace(/^.*binary file.*\n(\.\/)+/s, "");
      if (!wanted(path) || isHidden(path)) return true;
      const [, number, mark, text = ""] = /^(\d+)([:-])(.*?)\r?$/s.exec(showBytes(record.subarray(pathEnd + 1))) ?? [];
      if (mark !== "-") matches++;
      return found.push({ path, line: mark ? `${path}${mark}${number}${mark}${withoutBom(text)}` : path }) < MAX_LINES;
    },
  );
  if (exitCode === 2 && found.length === 0 && /regex|pattern|literal/i.test(stderr.text)) {
    const reason = /^error: .*/m.exec(stderr.text)?.[0] ?? stderr.text.trim();
    throw new ToolError("VALIDATION_ERROR", `pattern is not a valid regular expression (${clip(reason, 300)}).`, {
      next: "Escape its special characters, or pass literal: true.",
    });
  }
  // ripgrep's threads finish files in any order. The sort is stable, so each file's lines stay in order.
  const lines = found.sort((a, b) => (a.path === b.path ? 0 : byCodePoint(a.path, b.path))).map(({ line }) => line);
  return { text: lines.join("\n"), matches, ...(found.length >= MAX_LINES && { incomplete: true }) };
}
