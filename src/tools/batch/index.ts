import * as z from "zod";
import { type Envelope, howToApprove, NeedsApproval } from "../../base/envelope.js";
import { ToolError } from "../../base/errors.js";
import { isObject } from "../../base/formats/json.js";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { defineTool } from "../define.js";
import { InnerCalls } from "../inner-calls.js";

const MAX_CALLS = 50;

const NOT_RUN: Envelope = {
  status: "error",
  error: { code: "CANCELLED", message: "It was not run.", next: "Send it again." },
  data: null,
  stderr: "",
  durationMs: 0,
  traceId: "0".repeat(32),
  apiVersion: "1",
};

// Unknown fields are allowed here, so that a mistake in one call fails that call and not the whole batch.
const callInput = z.looseObject({ tool: z.string(), input: z.unknown().optional() });

const batch = defineTool({
  name: "batch",
  description: "Make several tool calls in one turn, and get an envelope for each.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false, makesCalls: true, verbatim: true },
  input: z.strictObject({
    calls: z.array(callInput).min(1).max(MAX_CALLS).describe("Each as for call. They inherit the task."),
    parallel: z.boolean().optional().describe("Up to 8 at once, rather than in order."),
    stopOnError: z.boolean().optional().describe("Start no call after one has failed."),
  }),
  example: { calls: [{ tool: "git.status" }, { tool: "fs.read", input: { path: "README.md" } }] },
  notes: "Policy decides each call. One that needs approval stops the rest. The results share the size of one.",
  keywords: "many multiple together at once parallel bulk sequence fewer round trips",
  timeout: MAX_TIMEOUT_SECONDS,
  async preview({ calls }, context) {
    const previews: string[] = [];
    for (const [index, request] of calls.entries()) {
      const { envelope } = await context.calls.inner({ ...request, dryRun: true });
      const { decision, preview } = isObject(envelope.data) ? envelope.data : { decision: "", preview: "" };
      previews.push(
        `${index + 1}. ${request.tool}: ${envelope.status === "error" ? envelope.error.message : `${decision}\n${preview}`}`,
      );
    }
    return `Each as things stand now, without the effects of those before it.\n\n${previews.join("\n\n")}`;
  },
  async run({ calls, parallel = false, stopOnError }, context) {
    const inner = new InnerCalls(context, { parallel });
    const haltOnError = ({ status }: Envelope) => {
      if (stopOnError && status === "error") inner.halt();
    };
    const made = await Promise.all(calls.map((request) => inner.make(request, haltOnError)));
    const envelopes = made.map((envelope = NOT_RUN) => {
      for (const attachment of envelope.attachments ?? []) context.attach(attachment);
      return { ...envelope, attachments: undefined };
    });
    const { summary, completed } = await inner.settled();
    const request = inner.request && {
      ...inner.request,
      next: `A call needs approval, so the batch stopped there. ${summary} ${howToApprove(inner.request)} Then send that call and those that were not run.`,
      completed,
    };
    const results = await context.calls.share(envelopes, request);
    if (context.signal.aborted)
      throw new ToolError("CANCELLED", "It was stopped.", { next: "", data: { stopped: summary, results } });
    if (!request) return { results };
    throw new NeedsApproval(Object.assign(request, { results }));
  },
});

export default [batch];
