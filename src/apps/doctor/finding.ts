import type { Problem } from "../../base/formats/small-text.js";

/** One line of `toolcrib doctor`'s report. Warnings and errors also say how to fix the problem. */
export type Finding = { subject: string; message: string } & (
  | { status: "ok" }
  | { status: "warning" | "error"; fix: string }
);

export const ok = (subject: string, message: string): Finding => ({ status: "ok", subject, message });

const withStatus =
  (status: "warning" | "error") =>
  (subject: string, message: string, fix: string): Finding => ({ status, subject, message, fix });

export const warning = withStatus("warning");
export const fault = withStatus("error");

export const REINSTALL = "Install toolcrib again, with Node 20.19 or later on PATH.";

export function fromProblem({ severity, file, line, message, fix }: Problem): Finding {
  return { status: severity, subject: line ? `${file}:${line}` : file, message, fix };
}

/**
 * Rewords an error's `next` step, which is written for a model, so that it addresses a person. For example, "Ask the
 * user to install git." becomes "Install git."
 */
export function forPeople(next: string): string {
  const direct = next
    .replace(/(?:Ask|Tell) the user to (\w)/g, (_all, first: string) => first.toUpperCase())
    .replace(/(?:ask|tell) the user to /g, "");
  // In "ask the user to A, or to B", also drop the "to" before B.
  const steps = direct === next ? next : direct.replace(/(, and|, or|; if need be,) to /g, "$1 ");
  return steps
    .replace(/(?:, and|, or|, then|; if [^,.]+,) tell the user\./g, ".")
    .replace(/ ?(?:Tell|If [^,.]+, tell) the user\./g, "");
}
