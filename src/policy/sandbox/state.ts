import { type ToolError, unavailable } from "../../base/errors.js";
import type { BackendChoice } from "./spec.js";

export type SandboxState = { on: true; backend: BackendChoice } | { on: false; why: string; fix: string };

/** The error for a call that must run in the sandbox, on a machine where the sandbox is off. */
export const sandboxIsOff = ({ why, fix }: Extract<SandboxState, { on: false }>): ToolError =>
  unavailable(`This must run in the sandbox, which is off: ${why}.`, fix);
