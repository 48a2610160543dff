/** Something that a task runner can be told to run. */
export interface Target {
  name: string;
  line: number;
  /** Its comment, or failing that its first command. */
  about: string;
}

export interface RunnerFile {
  targets: Target[];
  /** Other files of the same kind that it takes in, where those are named plainly. */
  includes: string[];
}

/** The lines with continuations joined. What was joined away is left empty, so that line numbers hold. */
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
