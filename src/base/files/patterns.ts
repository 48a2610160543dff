import picomatch from "picomatch";

interface Pattern {
  excludes: boolean;
  /** From the root. */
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
 * Matches paths as the lines of a .gitignore do: a name without a slash at any depth, a folder with all that is in it,
 * `!` for an exception, and the last line that fits decides. A list that starts with an exception starts from everything.
 */
export function matchPatterns(lines: string[]): (path: string) => boolean {
  const patterns = lines.map(parse).map(({ excludes, glob }) => {
    // To git these are ordinary characters, as in `app/(shop)`.
    const plain = glob.replace(/[()|+]/g, "\\$&");
    const fits = picomatch([plain, `${plain}/**`], { dot: true, nonegate: true });
    // A folder such as `app/[id]` means itself.
    return { excludes, fits: (path: string) => `${path}/`.startsWith(`${glob}/`) || fits(path) };
  });
  return (path) => {
    const last = patterns.findLast(({ fits }) => fits(path));
    return last ? !last.excludes : (patterns[0]?.excludes ?? false);
  };
}

/** The folders and files that the lines name outright, before any wildcard. */
export const basesOf = (lines: string[]): string[] =>
  lines
    .map(parse)
    .flatMap(({ excludes, glob }) => (excludes ? [] : glob.replace(/(^|\/)[^/]*[*?[{].*/, "") || []))
    .filter((base) => !base.split("/").includes(".."));
