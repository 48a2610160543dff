import { refusal } from "../../base/envelope.js";
import { type ErrorCode, ToolError } from "../../base/errors.js";

const RETRY = { "retry-after": "1" };
const HEADERS: Record<number, Record<string, string>> = {
  401: { "www-authenticate": 'Bearer realm="toolcrib"' },
  429: RETRY,
  503: RETRY,
};

/** An error with an HTTP status, for a request that is rejected before any tool runs. */
export class HttpError extends ToolError {
  constructor(
    readonly status: number,
    code: ErrorCode,
    message: string,
    next: string,
  ) {
    super(code, message, { next });
  }
}

export const shuttingDown = (): HttpError =>
  new HttpError(
    503,
    "UNAVAILABLE",
    "The server is shutting down, so nothing was run.",
    "Send it again once it is back.",
  );

const STATUSES: Partial<Record<ErrorCode, number>> = {
  VALIDATION_ERROR: 400,
  DENIED: 403,
  NOT_FOUND: 404,
  TASK_SESSION_NOT_FOUND: 404,
  CONFLICT: 409,
  UNAVAILABLE: 503,
};

export const httpStatusOf = (error: ToolError): number =>
  error instanceof HttpError ? error.status : (STATUSES[error.code] ?? 500);

/** Sends an error as an envelope, so that clients parse the same shape for every reply. */
export function refusalResponse(error: ToolError): Response {
  const status = httpStatusOf(error);
  return Response.json(refusal(error), { status, headers: HEADERS[status] ?? {} });
}
