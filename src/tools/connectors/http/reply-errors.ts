import { type ErrorCode, ToolError } from "../../../base/errors.js";
import { isObject, type JsonObject, tryParseJson } from "../../../base/formats/json.js";
import { clip } from "../../../base/text.js";
import type { Service } from "./service.js";
import type { Reply } from "./transfer.js";

const DEFAULT_WAIT_SECONDS = 60;
/** Each rate limit has two headers: one of these prefixes followed by `remaining`, and by `reset`. */
const RATE_LIMIT_HEADER_PREFIXES = [
  "x-ratelimit-",
  "x-ratelimit-requests-",
  "x-ratelimit-complexity-",
  "x-sentry-rate-limit-",
];

/** Extracts the error messages and GraphQL error codes from a reply's body, in the format of any of the services. */
function errorDetailsIn(text: string): { description: string; codes: string } {
  const body = tryParseJson(text);
  if (body === undefined) return { description: /^\s*</.test(text) ? "" : clip(text.trim(), 300), codes: "" };
  const { message, detail, errors }: JsonObject = isObject(body) ? body : {};
  const listed = [errors ?? []].flat().map((error) => (isObject(error) ? error : { message: error }));
  const details = listed.map((error) => ({ ...error, ...(isObject(error.extensions) && error.extensions) }));
  const messages = [message, detail, ...details.map((each) => each.userPresentableMessage ?? each.message ?? each)]
    .filter(Boolean)
    .map((part) => (typeof part === "string" ? part : JSON.stringify(part)));
  return {
    description: clip([...new Set(messages)].join("; ") || JSON.stringify(body), 600),
    codes: details.flatMap(({ type, code }) => [type, code]).join(" "),
  };
}

/** `reset` is the time at which a rate limit ends, in epoch seconds, in epoch milliseconds or as a date. */
function secondsUntil(reset: string): number {
  const number = Number(reset);
  return ((Number.isNaN(number) ? Date.parse(reset) : number < 1e11 ? number * 1000 : number) - Date.now()) / 1000;
}

function secondsToWait(headers: Headers): number {
  const after = headers.get("retry-after");
  const resets = RATE_LIMIT_HEADER_PREFIXES.flatMap(
    (name) => (headers.get(`${name}remaining`) === "0" && headers.get(`${name}reset`)) || [],
  );
  const waits = after ? [/^\d+$/.test(after) ? Number(after) : secondsUntil(after)] : resets.map(secondsUntil);
  return waits.some(Number.isFinite) ? Math.ceil(Math.max(0, ...waits.filter(Number.isFinite))) : DEFAULT_WAIT_SECONDS;
}

const ERROR_BY_STATUS: Record<number, [ErrorCode, string]> = {
  400: ["VALIDATION_ERROR", "Mend what it reports."],
  403: ["DENIED", "Ask the user to check what the token may do."],
  404: ["NOT_FOUND", "Check the name or number. A token without access gets this answer too."],
  405: ["CONFLICT", "Mend what it reports, or tell the user."],
  406: ["TOO_LARGE", "Ask for less."],
  409: ["CONFLICT", "Look at it again, since it has changed."],
  410: ["NOT_FOUND", "It has been deleted or has expired."],
  422: ["VALIDATION_ERROR", "Mend what it reports."],
};

/** GraphQL services often report errors with status 200 or 400, so map their codes and messages to a real status. */
const STATUS_BY_MESSAGE: [RegExp, number][] = [
  [/RATE_?LIMIT|rate limit/i, 429],
  [/AUTHENTICATION_ERROR|UNAUTHENTICATED|not authorized/i, 401],
  [/FORBIDDEN|INSUFFICIENT_SCOPES/, 403],
  [/NOT_FOUND|not found|could not (find|resolve to)/i, 404],
  [/UNPROCESSABLE|INVALID_INPUT|INPUT_ERROR/, 422],
];

/** Turns a failed reply into a `ToolError` that says what to do next. */
export function errorForReply({ name, login }: Service, { status: sent, headers, text }: Reply): ToolError {
  const { description, codes } = errorDetailsIn(text);
  const isLimited =
    sent === 403 &&
    (headers.get("x-ratelimit-remaining") === "0" || headers.has("retry-after") || /rate limit/i.test(description));
  const byMessage =
    sent === 200 || sent === 400
      ? STATUS_BY_MESSAGE.find(([pattern]) => pattern.test(`${codes} ${description}`))
      : undefined;
  const status = isLimited ? 429 : (byMessage?.[1] ?? sent);
  const message = `${name} answered ${sent === 200 ? "with an error" : `HTTP ${sent}`}${description ? `: ${description}` : "."}`;
  if (status === 401) return new ToolError("UNAVAILABLE", message, { next: `Ask the user to ${login}.` });
  if (status === 429) {
    const retryAfter = secondsToWait(headers);
    return new ToolError("RATE_LIMITED", message, {
      next: `Wait ${retryAfter} s, then repeat the call.`,
      data: { retryAfter },
    });
  }
  const isRedirect = status >= 300 && status < 400;
  const [code, next] = ERROR_BY_STATUS[status] ?? [
    "UPSTREAM_ERROR",
    isRedirect ? "Ask the user to check its address in the settings." : "Try later, or tell the user.",
  ];
  return new ToolError(code, message, { next });
}
