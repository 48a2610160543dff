import type { ErrorCode, ToolError } from "./errors.js";
import { extend } from "./extend.js";
import { isObject } from "./formats/json.js";

/** An image or a sound that goes to the model as such. */
export interface Attachment {
  type: "image" | "audio";
  mimeType: string;
  /** In base64. */
  data: string;
}

export interface Truncation {
  /** Holds what was cut. Null only if the store could not take it. */
  artifactId: string | null;
  /** The size before the cut. */
  totalBytes: number;
  /** Present where the artifact itself holds less than `totalBytes`. */
  storedBytes?: number;
  /** Present where `stderr` was cut as well as `data`. */
  stderrArtifactId?: string | null;
}

interface EnvelopeBase {
  stderr: string;
  durationMs: number;
  traceId: string;
  apiVersion: "1";
  taskSession?: string;
  /** Something that the caller should know of, whatever the call was. */
  warning?: string;
  truncated?: Truncation;
  attachments?: Attachment[];
}

/** What a dry run answers with. */
export interface Preview {
  dryRun: true;
  effect: string;
  /** Whether the real call would run, or ask a person first. */
  decision: "allow" | "ask";
  preview: string;
}

/** A call that another has made, in brief. */
export interface InnerCall {
  tool: string;
  status: string;
  traceId: string;
  /** Present where it may have changed something. */
  effect?: string;
}

export interface ApprovalRequest {
  approvalId: string;
  effect: string;
  reason: string;
  preview: string;
  /** The request in a running console. The link itself carries no right. */
  url?: string;
  next: string;
  /** Where a call within this one asks: those that were made before it. */
  completed?: InnerCall[];
}

export const howToApprove = ({ approvalId: id, url }: Pick<ApprovalRequest, "approvalId" | "url">): string =>
  `Ask the user to ${url ? `decide at ${url} or ` : ""}run \`toolcrib approve ${id}\` in a terminal; approval.wait {"id":"${id}"} waits for that.`;

/** Thrown by a tool whose inner call needs approval, and then that tool's answer. */
export class NeedsApproval extends Error {
  constructor(readonly request: ApprovalRequest) {
    super(request.reason);
  }
}

/** Whether the call may simply be sent again once it is approved. */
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

/** The envelope for what never reached the pipeline, and so has no trace. */
export function refusal(error: ToolError): Envelope {
  // Not `randomHex`: its module would load `node:crypto` before the handshake.
  const traceId = crypto.randomUUID().replaceAll("-", "");
  return { ...failure(error), stderr: "", durationMs: 0, traceId, apiVersion: "1" };
}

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

/** Splits `data.text`, where there is one, from the rest of `data`. */
export function liftText(data: unknown): { text: string | undefined; rest: unknown } {
  if (!isObject(data) || typeof data.text !== "string") return { text: undefined, rest: data };
  const { text, ...rest } = data;
  return { text, rest };
}

/** The text block that a model reads: one line of JSON, then `data.text` as it is, where JSON would escape it. */
export function renderEnvelope(envelope: Envelope): string {
  const { text, rest } = liftText(envelope.data);
  const line = JSON.stringify(extend(envelope, { data: rest, attachments: undefined }));
  return text === undefined ? line : `${line}\n${text}`;
}
