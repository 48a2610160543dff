import type { CommandLine, DeclaredReads } from "./command.js";

/** What has been found in a command line so far. */
export interface Analysis {
  line: CommandLine;
  declared: DeclaredReads;
  /** How many levels of nesting are open. */
  depth: number;
  /** How many more characters may be read. Nested scripts and wrapped commands are read again, and count again. */
  budget: number;
  /** Adds what a nested shell would run. */
  addScript(script: string, folders: string[]): void;
}

const MAX_DEPTH = 100;

export function addDoubt({ line }: Analysis, reason: string): void {
  if (!line.doubts.includes(reason)) line.doubts.push(reason);
}

export function markOpaque(analysis: Analysis, reason: string): void {
  analysis.line.opaque = true;
  addDoubt(analysis, reason);
}

/** Runs one level deeper, or throws if the line has gone too deep or cost too much. */
export function descend<T>(analysis: Analysis, cost: number, run: () => T): T {
  analysis.budget -= cost;
  if (++analysis.depth > MAX_DEPTH || analysis.budget < 0) throw new RangeError("Too involved.");
  const result = run();
  analysis.depth--;
  return result;
}
