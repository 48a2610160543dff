import * as z from "zod";
import { howToApprove, NeedsApproval } from "../../base/envelope.js";
import { ToolError, toToolError } from "../../base/errors.js";
import { MIB } from "../../base/text.js";
import { defineTool } from "../define.js";
import { InnerCalls } from "../inner-calls.js";
import { runCode } from "./run-code.js";

export default defineTool({
  name: "code.run",
  description:
    "Run JavaScript or TypeScript that calls tools, to chain them or to filter a large result down to a small answer.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false, makesCalls: true },
  input: z.strictObject({
    code: z
      .string()
      .min(1)
      .max(MIB)
      .describe("The body of an async function. await call(tool, input) gives the envelope; return the answer."),
  }),
  example: {
    code: 'const { data } = await call("git.log", { limit: 500 });\nreturn data.commits.filter((c) => /fix/i.test(c.subject)).length;',
  },
  notes:
    "There are no files, network, timers or imports: only call and console.log. Results are whole, and an error is an envelope too, so check its status. " +
    "A third argument of call takes taskSession, timeout, dryRun and requestId. A call that needs approval stops the run.",
  keywords: "script loop program combine aggregate count process results many calls evaluate",
  preview: ({ code }) => `Run this, with each of its calls decided by policy:\n${code}`,
  async run({ code }, context) {
    const { settings, signal, log } = context;
    const inner = new InnerCalls(context);
    const outcome = await runCode({
      code,
      memoryBytes: settings.code.memory_megabytes * MIB,
      maxCalls: settings.code.calls,
      signal,
      log,
      call: (request) => inner.make(request).then((envelope) => (inner.request ? undefined : envelope)),
    }).catch((error: unknown) => {
      inner.halt();
      return toToolError(error);
    });
    const { count, completed, summary } = await inner.settled();
    if (inner.request) {
      const next = `The code was stopped at that call, which has not run. ${summary} ${howToApprove(inner.request)} Then run what is left; the same code would do everything again.`;
      throw new NeedsApproval({ ...inner.request, next, completed });
    }
    if (outcome && "result" in outcome && outcome.result === null && !/^\s*return\b|[;}] *return\b/m.test(code))
      log("The code is a function's body, so it has a result only if it ends with return.\n");
    if (outcome && "result" in outcome) return { result: outcome.result, calls: count };
    const { code: errorCode, message, next } = toToolError(outcome ?? signal.reason);
    throw new ToolError(errorCode, message, { next: count > 0 ? `${next} ${summary}` : next, data: { completed } });
  },
});
