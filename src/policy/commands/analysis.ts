import type { CommandLine, DeclaredReads } from "./command.js";
import type { Variables } from "./variables.js";

/** What has been found in a command line so far. */
export interface Analysis {
  line: CommandLine;
  declared: DeclaredReads;
  variables: Variables;
  /** The folders that `pushd` has left. A `popd` may return to any of them. */
  pushed: string[];
  /** How many levels of nesting are open. */
  depth: number;
  /** How many more characters may be analysed. Nested scripts and wrapped commands count each time they are read. */
  budget: number;
  /** Analyses a script that a nested shell would run, as in `sh -c`, and adds its parts to `line`. */
  addScript(script: string, folders: string[]): void;
}

const MAX_DEPTH = 100;

/** Records that the line does more than run its programs, so that it cannot count as a read. */
export function addDoubt({ line }: Analysis, reason: string): void {
  if (!line.doubts.includes(reason)) line.doubts.push(reason);
}

/** Records that the analysis cannot tell what the line would run. */
export function markOpaque(analysis: Analysis, reason: string): void {
  analysis.line.opaque = true;
  addDoubt(analysis, reason);
}

/** Calls `run` one nesting level deeper. Throws if the depth limit or the budget is exceeded. */
export function descend<T>(analysis: Analysis, cost: number, run: () => T): T {
  analysis.budget -= cost;
  if (++analysis.depth > MAX_DEPTH || analysis.budget < 0) throw new RangeError("Too involved.");
  const result = run();
  analysis.depth--;
  return result;
}
