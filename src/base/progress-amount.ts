/** How far a call has come, in its tool's own units. */
export interface ProgressAmount {
  progress: number;
  total?: number | undefined;
}
