import { constants } from "node:os";

/** 128 plus the signal's number where a signal ended the process, as in a shell. */
export const exitCodeOf = (code: number | null, signal: NodeJS.Signals | null): number =>
  code ?? 128 + (signal ? constants.signals[signal] : 0);
