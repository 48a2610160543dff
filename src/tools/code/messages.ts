/** The `workerData` of the worker thread that runs the code of a `code.run` call. */
export interface Job {
  code: string;
  memoryBytes: number;
  wasmFile: string;
}

export type FailureKind = "syntax" | "thrown" | "memory" | "stuck";

/** A message from the worker thread. Values cross as JSON, so the code can never reach an object of the portal. */
export type FromCode =
  | { type: "call"; id: number; request: string }
  | { type: "log"; text: string }
  | { type: "result"; json: string | undefined }
  | { type: "fault"; fault: FailureKind; message: string };

export interface ToCode {
  id: number;
  envelope: string;
}
