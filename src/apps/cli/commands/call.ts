import { buffer } from "node:stream/consumers";
import { changedNothing, type Envelope, splitOffText } from "../../../base/envelope.js";
import { isObject } from "../../../base/formats/json.js";
import { decodeAnyText } from "../../../base/formats/small-text.js";
import { oneLineOf, quoted } from "../../../base/terminal-text.js";
import { formatBytes } from "../../../base/text.js";
import type { Traits } from "../../../policy/traits.js";
import { describeMessages } from "../../../tasks/messages/deliver.js";
import { exitCodeFor, print, printError, printJson, warn } from "../output.js";
import { sendCall } from "../session.js";

export interface CallFlags {
  task?: string;
  timeout?: number;
  dryRun?: boolean;
  requestId?: string;
  json?: boolean;
}

/** Prints the result's text or data to stdout, so that it can be piped. Warnings, hints and errors go to stderr. */
function printForPeople(envelope: Envelope, traits: Traits | undefined): void {
  if (envelope.messages) warn(describeMessages(String(envelope.taskSession), envelope.messages));
  if (envelope.status === "approval_required") {
    const { approvalId, reason, preview } = envelope.data;
    warn(
      `${quoted(preview)}\nThis needs approval. ${oneLineOf(reason)}\nRun toolcrib approve ${approvalId} at a terminal, then repeat the call.`,
    );
    if (!changedNothing(envelope.data)) warn(envelope.data.next);
    return;
  }
  const { data, truncated } = envelope;
  const { text, rest } = splitOffText(data);
  if (text !== undefined && traits?.textIsOneField) printJson(rest);
  if (text !== undefined) print(text);
  else if (isObject(data) && data.dryRun === true) print(String(data.preview));
  else if (data !== null) printJson(data);
  warn(envelope.stderr);
  warn(envelope.warning ?? "");
  if (isObject(rest) && rest.nextOffset)
    warn(`There is more: pass "offset": ${rest.nextOffset}${rest.nextColumn ? `, "column": ${rest.nextColumn}` : ""}.`);
  if (isObject(rest) && rest.incomplete) warn("It stopped at its limit. Narrow it down for the rest.");
  if (truncated?.artifactId)
    warn(
      `Cut from ${formatBytes(truncated.totalBytes)}. The rest: toolcrib call artifact.read '{"id":"${truncated.artifactId}"}'`,
    );
  if (envelope.status === "error") printError(envelope.error);
}

/** Runs one tool. */
export async function call(cwd: string, tool: string, argument: string | undefined, flags: CallFlags): Promise<number> {
  const { json, task, ...settings } = flags;
  const readsStdin = argument === "-";
  const input = readsStdin ? decodeAnyText(await buffer(process.stdin)) : argument;
  const request = { tool, input, taskSession: task, ...settings };
  let traits: Traits | undefined;
  const onResolved = (found: Traits) => {
    traits = found;
  };
  const origin = { onResolved, mayPrompt: !readsStdin, leavesMessages: process.stderr.isTTY === true };
  const envelope = await sendCall(cwd, request, origin);
  if (json) print(JSON.stringify(envelope));
  else printForPeople(envelope, traits);
  return exitCodeFor(envelope);
}
