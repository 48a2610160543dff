import type { TraceContext } from "../../../base/trace-context.js";

/** In no type of the SDK, since the library's published types reach this, and its users lack the SDK. */
export interface RequestOptions {
  signal: AbortSignal;
  trace?: TraceContext | undefined;
  onprogress?: (progress: { progress: number; total?: number; message?: string }) => void;
}
