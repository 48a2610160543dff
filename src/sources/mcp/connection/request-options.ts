import type { ProgressAmount } from "../../../base/progress-amount.js";
import type { TraceContext } from "../../../base/trace-context.js";
import type { BuiltinContext } from "../../../tools/tool-context.js";

export type ProgressNotice = ProgressAmount & { message?: string };

/** This uses no SDK types, because toolcrib's published types include it and their users do not install the SDK. */
export interface RequestOptions {
  signal: AbortSignal;
  trace?: TraceContext | undefined;
  onprogress?: (notice: ProgressNotice) => void;
}

/** A running call, for which its server may ask the user something. */
export interface Asker {
  tool: string;
  context: BuiltinContext;
}
