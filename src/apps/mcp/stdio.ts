import type { Envelope } from "../../base/envelope.js";
import { ToolError, toToolError } from "../../base/errors.js";
import { isObject, type JsonObject, tryParseJson } from "../../base/formats/json.js";
import { lineWriter, splitMessages } from "../../base/formats/json-lines.js";
import { formatBytes, MIB } from "../../base/text.js";
import { lazy } from "../../base/waiting.js";
import type { Portal } from "../../portal/portal.js";
import { refusalResult, toolResult } from "./answers.js";
import { Batches } from "./batches.js";
import { FastPath } from "./fast-path.js";
import { normalizeArguments } from "./loose-arguments.js";

const MAX_MESSAGE_BYTES = 32 * MIB;
const INTERNAL_ERROR = -32603;

/** Serves MCP on stdio until the host closes stdin or sends a signal. Then cancels running calls and exits. */
export function serveOnStdio(cwd: string): void {
  let opened: Portal | undefined;
  let isStopping = false;
  const portal = lazy(async () => {
    const { openPortal } = await import("../../portal/portal.js");
    opened = openPortal(cwd);
    return opened;
  });
  const write = lineWriter((lines) => process.stdout.write(lines));
  const batches = new Batches(write);
  const send = (fields: JsonObject) => {
    const message = { jsonrpc: "2.0", ...fields };
    if (!isStopping && !batches.collect(message)) write(message);
  };
  const sdk = lazy(async () =>
    (await import("./sdk-on-stdio.js")).startSdk(portal, fastPath.initializeParams, batches, stop),
  );
  const handOver = (message: JsonObject, envelope?: Envelope, line?: string) =>
    void sdk()
      .then((deliver) => deliver(message, envelope, line))
      .catch((error: unknown) => answerWithoutSdk(message, envelope, toToolError(error)));
  const fastPath = new FastPath({ portal, send, handOver });

  /** Replies to a request that the SDK could not be loaded for or given. The process stays up for the other calls. */
  function answerWithoutSdk({ id, method }: JsonObject, envelope: Envelope | undefined, error: ToolError): void {
    if (id === undefined || method === undefined) return;
    if (envelope) send({ id, result: toolResult(envelope) });
    else send({ id, error: { code: INTERNAL_ERROR, message: `${error.message} ${error.next}` } });
  }

  function handle(message: JsonObject, line?: string): void {
    const isNormalized = normalizeArguments(message);
    batches.noteCancellation(message);
    if (!fastPath.handle(message)) handOver(message, undefined, isNormalized ? undefined : line);
  }

  function receive(line: string): void {
    const message = tryParseJson(line);
    if (Array.isArray(message)) for (const each of batches.open(message)) handle(each);
    else if (isObject(message)) handle(message, line);
    else if (line.trim()) console.error("toolcrib: A line on stdin was no JSON-RPC message.");
  }

  function rejectTooLarge(id: string | number | undefined): void {
    const message = `The request is over ${formatBytes(MAX_MESSAGE_BYTES)}, so it was not read.`;
    const result = refusalResult(new ToolError("TOO_LARGE", message, { next: "Send it in smaller parts." }));
    if (id !== undefined) send({ id, result: { ...result, resultType: "complete" } });
  }

  async function stop(): Promise<void> {
    isStopping = true;
    await opened?.close();
    setImmediate(() => process.stdout.write("", () => process.exit(0)));
  }

  process.stdin
    .on("data", splitMessages(MAX_MESSAGE_BYTES, receive, rejectTooLarge))
    .on("end", stop)
    .on("error", stop);
  process.stdout.on("error", stop);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, stop);
}
