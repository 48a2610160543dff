const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Decodes a file name that git has quoted. Git quotes unusual names, and writes their special bytes in octal. */
export function unquote(name: string): string {
  if (!/^".*"$/.test(name)) return name;
  const bytes = Buffer.from(name.slice(1, -1))
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/g, (_all, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
}

/**
 * Splits the two file names of a `diff --git` line, and leaves them quoted. Names with spaces are ambiguous, but then
 * either both are the same, or later header lines repeat them.
 */
export function headerNames(line: string): string[] {
  const names = line.slice("diff --git ".length);
  const middle = names.length >> 1;
  return names[middle] === " " ? [names.slice(0, middle), names.slice(middle + 1)] : names.split(/ (?="?b\/)/);
}

/** Splits git's diff into one part for each file, with the file's old and new path. */
export function splitDiff(diff: string): { paths: string[]; text: string }[] {
  return diff.split(/(?<=\n)(?=diff --git )/).map((text) => {
    const [first = "", ...header] = text.split("\n@@", 1).join("").split("\n");
    const moved = header.flatMap((line) => /^(?:rename|copy) (?:from|to) (.+)/s.exec(line)?.[1] ?? []);
    const paths = moved.length > 0 ? moved.map(unquote) : headerNames(first).map((name) => unquote(name).slice(2));
    return { paths, text };
  });
}
