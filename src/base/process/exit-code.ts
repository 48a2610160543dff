import { constants } from "node:os";

/** The exit code as a shell reports it: 128 plus the signal's number if a signal ended the process. */
export const exitCodeOf = (code: number | null, signal: NodeJS.Signals | null): number =>
  code ?? 128 + (signal ? constants.signals[signal] : 0);
