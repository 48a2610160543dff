import type { ErrorCode, ToolError } from "./errors.js";
import { extend } from "./extend.js";
import { isObject } from "./formats/json.js";
import { RUN_VARIABLE } from "./process/environment.js";

/** An image or a sound that is sent to the model as media, not as text. */
export interface Attachment {
  type: "image" | "audio";
  mimeType: string;
  /** The content, in base64. */
  data: string;
}

export interface Truncation {
  /** The artifact that holds the output that was cut. Null only if the store could not save it. */
  artifactId: string | null;
  /** The size of the output before it was cut. */
  totalBytes: number;
  /** The size of the artifact. Present only if the artifact holds less than `totalBytes`. */
  storedBytes?: number;
  /** The artifact that holds `stderr`. Present only if `stderr` was cut as well as `data`. */
  stderrArtifactId?: string | null;
}

/** What a person has said to the agent of a task. */
export interface MessageForAgent {
  text: string;
  /** For a comment on a line: the file, the line's number and its text. */
  path?: string;
  line?: number;
  code?: string;
  /** The line is one that the task has removed, so its number is from before the change. */
  isRemoved?: true;
  /** The question that this is the answer to. */
  answers?: string;
  from: string;
}

interface EnvelopeBase {
  stderr: string;
  durationMs: number;
  traceId: string;
  apiVersion: "1";
  taskSession?: string;
  /** A notice for the caller that can come with the result of any call. */
  warning?: string;
  messages?: MessageForAgent[];
  truncated?: Truncation;
  attachments?: Attachment[];
}

/** The result of a dry run. */
export interface Preview {
  dryRun: true;
  effect: string;
  /** Whether the real call would run, or ask a person first. */
  decision: "allow" | "ask";
  preview: string;
}

/** A summary of a call that another call made, such as one step of a batch. */
export interface InnerCall {
  tool: string;
  status: string;
  traceId: string;
  /** The call's effect. Present only if the call may have changed something. */
  effect?: string;
}

export interface ApprovalRequest {
  approvalId: string;
  /** What the person is asked. */
  title: string;
  effect: string;
  reason: string;
  preview: string;
  /** A link to the request in a running console. Having the link does not give the right to approve. */
  url?: string;
  next: string;
  /** If it is an inner call (such as a batch step) that needs approval, the inner calls that ran before it. */
  completed?: InnerCall[];
}

/** The instruction that tells a model how to get a pending request approved. */
export const howToApprove = ({ approvalId: id, url }: Pick<ApprovalRequest, "approvalId" | "url">): string =>
  process.env[RUN_VARIABLE]
    ? `The user has been asked (${id}). Go on with other work, or end your turn: you are resumed with their decision.`
    : `Ask the user to ${url ? `decide at ${url} or ` : ""}run \`toolcrib approve ${id}\` in a terminal; approval.wait {"id":"${id}"} waits for that.`;

/** A tool throws this when one of its inner calls needs approval. `request` then becomes the tool's own result. */
export class NeedsApproval extends Error {
  constructor(readonly request: ApprovalRequest) {
    super(request.reason);
  }
}

/** Whether none of the completed inner calls changed anything, so that the whole call can be repeated once approved. */
export const changedNothing = ({ completed = [] }: ApprovalRequest): boolean =>
  completed.every(({ effect }) => !effect);

export type Result<Data = unknown> =
  | { status: "ok"; data: Data }
  | { status: "error"; data: object | null; error: { code: ErrorCode; message: string; next: string } }
  | { status: "approval_required"; data: ApprovalRequest }
  | { status: "running"; data: { traceId: string; next: string; progress?: string } };

/** The answer to every call. */
export type Envelope<Data = unknown> = Result<Data> & EnvelopeBase;

export function failure({ code, message, next, data }: ToolError): Result {
  return { status: "error", error: { code, message, next }, data };
}

/** Builds the error envelope for a request that never reached the pipeline, and so has no stored trace. */
export function refusal(error: ToolError): Envelope {
  // Avoid `randomHex` here: its module would load `node:crypto` before the MCP handshake.
  const traceId = crypto.randomUUID().replaceAll("-", "");
  return { ...failure(error), stderr: "", durationMs: 0, traceId, apiVersion: "1" };
}

/** Builds the early answer for a slow call, which goes on in the background. */
export function running(traceId: string, durationMs: number, progress?: string): Envelope {
  const next = `It goes on. Get its result with call.wait {"traceId":"${traceId}"}; do not repeat it.`;
  return {
    status: "running",
    data: { traceId, next, ...(progress && { progress }) },
    stderr: "",
    durationMs,
    traceId,
    apiVersion: "1",
  };
}

/** Separates `data.text`, if it is a string, from the rest of `data`. */
export function splitOffText(data: unknown): { text: string | undefined; rest: unknown } {
  if (!isObject(data) || typeof data.text !== "string") return { text: undefined, rest: data };
  const { text, ...rest } = data;
  return { text, rest };
}

/** Renders an envelope for a model: one line of JSON, then `data.text` raw, so that it needs no JSON escapes. */
export function renderEnvelope(envelope: Envelope): string {
  const { text, rest } = splitOffText(envelope.data);
  const line = JSON.stringify(extend(envelope, { data: rest, attachments: undefined }));
  return text === undefined ? line : `${line}\n${text}`;
}
