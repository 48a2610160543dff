import type { TraceContext } from "../../../base/trace-context.js";

/** This uses no SDK types, because toolcrib's published types include it and their users do not install the SDK. */
export interface RequestOptions {
  signal: AbortSignal;
  trace?: TraceContext | undefined;
  onprogress?: (progress: { progress: number; total?: number; message?: string }) => void;
}
