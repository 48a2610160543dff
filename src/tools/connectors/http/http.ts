import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { errnoOf, messageOf, ToolError } from "../../../base/errors.js";
import { isObject, tryParseJson } from "../../../base/formats/json.js";
import { neverConnected } from "../../../base/network/failures.js";
import { clip } from "../../../base/text.js";
import { errorForReply } from "./reply-errors.js";
import type { Service } from "./service.js";
import { type Reply, type Request, transfer } from "./transfer.js";

/** The delay before each retry, which also sets the number of retries. */
const RETRY_DELAYS_MS = [100, 500];
const MAX_WAIT_SECONDS = 5;
const UNKNOWN_OUTCOME =
  "Its outcome is unknown, and it was not sent again. Check whether it took effect before you repeat it.";

/** A failure that the service has answered with. */
export class ReplyError extends ToolError {
  constructor(
    { code, message, next, data }: Pick<ToolError, "code" | "message" | "next" | "data">,
    readonly reply: Reply,
  ) {
    super(code, message, { next, data });
  }
}

function networkError({ name, root }: Service, error: unknown, repeatable: boolean): ToolError {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return new ToolError("UPSTREAM_ERROR", `${name} did not answer at ${root}: ${messageOf(cause) || errnoOf(cause)}.`, {
    next: repeatable || neverConnected(cause) ? "Nothing has changed. Try later, or tell the user." : UNKNOWN_OUTCOME,
  });
}

/**
 * Sends a request, and throws unless it succeeds. Only a request that changes nothing is retried. `isFailure` can
 * reject a reply whose status is a success.
 */
export async function send(service: Service, request: Request, isFailure = (_reply: Reply) => false): Promise<Reply> {
  const repeatable = request.repeatable ?? (request.method ?? "GET") === "GET";
  for (let attempt = 0; ; attempt++) {
    const reply = await transfer(service, request).catch((error: unknown) => {
      if (error instanceof ToolError && error.code === "TOO_LARGE" && !repeatable)
        throw new ToolError(error.code, error.message, { next: UNKNOWN_OUTCOME });
      if (error instanceof ToolError || service.signal.aborted) throw error;
      return networkError(service, error, repeatable);
    });
    const isAnswer = !(reply instanceof ToolError);
    const isSuccess = isAnswer && (reply.status < 300 || request.alsoSucceeds?.includes(reply.status));
    if (isSuccess && !isFailure(reply)) return reply;
    const error = isAnswer ? new ReplyError(errorForReply(service, reply), reply) : reply;
    // Servers answer 302 both to a change that they have made and to one that needs a login first.
    if (
      isAnswer &&
      !repeatable &&
      (reply.status >= 500 || ([200, 302].includes(reply.status) && error.code === "UPSTREAM_ERROR"))
    )
      throw new ReplyError({ code: error.code, message: error.message, next: UNKNOWN_OUTCOME, data: null }, reply);
    const wait = isObject(error.data) ? Number(error.data.retryAfter) : undefined;
    const isTransient = wait === undefined ? !isAnswer || reply.status >= 500 : wait <= MAX_WAIT_SECONDS;
    const pause = RETRY_DELAYS_MS[attempt];
    if (!repeatable || !isTransient || pause === undefined) throw error;
    await sleep(Math.max(pause, (wait ?? 0) * 1000), undefined, { signal: service.signal });
  }
}

function parseReply<Data>({ name }: Service, shape: z.ZodType<Data>, value: unknown, repeatable: boolean): Data {
  const { data, error } = shape.safeParse(value);
  if (!error) return data;
  const fault = error.issues.map((issue) => `${issue.path.join(".") || "the reply"}: ${issue.message}`).join("; ");
  throw new ToolError("UPSTREAM_ERROR", `The reply of ${name} is not of the expected form (${clip(fault, 300)}).`, {
    next: repeatable ? "Ask the user to check its address in the settings." : UNKNOWN_OUTCOME,
  });
}

/**
 * Sends a REST request and parses the JSON reply with `shape`, which also drops the fields that a model does not need.
 */
export async function rest<Data>(service: Service, request: Request, shape: z.ZodType<Data>) {
  const { text, headers } = await send(service, request);
  return { data: parseReply(service, shape, tryParseJson(text), !request.method), headers };
}

function bodyOf({ text }: Reply) {
  const body = tryParseJson(text);
  return isObject(body) ? body : undefined;
}

export const hasErrors = (reply: Reply): boolean => [bodyOf(reply)?.errors ?? []].flat().length > 0;

/**
 * Sends a GraphQL request, and returns the top-level `field` of its data, parsed with `shape`. A reply with `errors` is
 * a failure, even if it has status 200 and partial data.
 */
export async function graphql<Data>(
  service: Service,
  query: string,
  variables: object,
  field: string,
  shape: z.ZodType<Data>,
): Promise<Data> {
  const repeatable = query.trimStart().startsWith("query");
  const reply = await send(service, { method: "POST", path: "", body: { query, variables }, repeatable }, hasErrors);
  // The cast is needed because TypeScript cannot see that a computed key is present.
  return parseReply(service, z.object({ [field]: shape }), bodyOf(reply)?.data, repeatable)[field] as Data;
}
