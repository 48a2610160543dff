import picomatch from "picomatch";

interface Pattern {
  excludes: boolean;
  /** The glob, relative to the root. */
  glob: string;
}

function parse(line: string): Pattern {
  const written = line
    .trim()
    .replace(/^!/, "")
    .replace(/\\(?=\w)/g, "/")
    .replace(/\/+$/, "");
  const anchored = written.replace(/^\.?\//, "");
  const glob = /^\.?$/.test(anchored) ? "**" : written.includes("/") ? anchored : `**/${written}`;
  return { excludes: line.trim().startsWith("!"), glob };
}

/**
 * Returns a function that matches paths as .gitignore lines do. A name without a slash matches at any depth, a folder
 * matches all that is in it, `!` marks an exception, and the last matching line wins. If the first line is an
 * exception, every path that no line matches is included.
 */
export function matchPatterns(lines: string[]): (path: string) => boolean {
  const patterns = lines.map(parse).map(({ excludes, glob }) => {
    // Escape the characters that picomatch treats as special but git does not, as in `app/(shop)`.
    const plain = glob.replace(/[()|+]/g, "\\$&");
    const fits = picomatch([plain, `${plain}/**`], { dot: true, nonegate: true });
    // Also try the pattern as a literal path, so that `app/[id]` matches the folder of that name.
    return { excludes, fits: (path: string) => `${path}/`.startsWith(`${glob}/`) || fits(path) };
  });
  return (path) => {
    const last = patterns.findLast(({ fits }) => fits(path));
    return last ? !last.excludes : (patterns[0]?.excludes ?? false);
  };
}

/** Returns the fixed path that each pattern starts with, before any wildcard: `src/api` for `src/api/*.ts`. */
export const basesOf = (lines: string[]): string[] =>
  lines
    .map(parse)
    .flatMap(({ excludes, glob }) => (excludes ? [] : glob.replace(/(^|\/)[^/]*[*?[{].*/, "") || []))
    .filter((base) => !base.split("/").includes(".."));
