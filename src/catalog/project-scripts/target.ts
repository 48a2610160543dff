/** A Makefile target, a justfile recipe or a package.json script. */
export interface Target {
  name: string;
  line: number;
  /** The target's comment or, if it has none, its first command. */
  about: string;
}

export interface RunnerFile {
  targets: Target[];
  /** The files that this file includes. Paths that use variables are left out. */
  includes: string[];
}

/** Splits `text` into lines, joining those that end in a backslash. Blank lines are left so line numbers stay right. */
export function logicalLines(text: string): string[] {
  const lines = text.split("\n");
  for (let at = lines.length - 2; at >= 0; at--) {
    const line = lines[at] ?? "";
    if (line.endsWith("\\")) {
      lines[at] = `${line.slice(0, -1)} ${lines[at + 1]?.trim()}`;
      lines[at + 1] = "";
    }
  }
  return lines;
}

export const firstCommand = (lines: string[], at: number): string =>
  /^\s+[@-]*(.*)/.exec(lines[at + 1] ?? "")?.[1] ?? "";
