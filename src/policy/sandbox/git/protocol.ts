import type { SandboxSpec } from "../spec.js";

/** The first line that a client sends. If the broker asks for it, the client's stdin follows. */
export interface BrokerRequest {
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** The broker's answers, as lines of JSON. Output is in base64. */
export type BrokerReply =
  | { type: "runHere" }
  | { type: "stdin" }
  | { type: "stdout" | "stderr"; data: string }
  | { type: "exit"; code: number };

/** What the broker needs to know of the process that it serves. */
export type BrokerSpec = Pick<SandboxSpec, "checkout" | "git"> & { sandbox: SandboxSpec | undefined };
