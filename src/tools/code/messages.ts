/** What the thread that runs the code is given. */
export interface Job {
  code: string;
  memoryBytes: number;
  wasmFile: string;
}

export type Fault = "syntax" | "thrown" | "memory" | "stuck";

/** What it sends. Values cross as JSON, so nothing of the portal's is ever within the code's reach. */
export type FromCode =
  | { type: "call"; id: number; request: string }
  | { type: "log"; text: string }
  | { type: "result"; json: string | undefined }
  | { type: "fault"; fault: Fault; message: string };

export interface ToCode {
  id: number;
  envelope: string;
}
