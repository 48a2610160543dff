import * as z from "zod";
import { ToolError } from "../../base/errors.js";
import { clip } from "../../base/text.js";
import { poll } from "../../base/waiting.js";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { denialError } from "../../policy/denial.js";
import { defineTool } from "../define.js";

const wait = defineTool({
  name: "approval.wait",
  description: "Wait for a person to approve or deny a call that answered approval_required.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false, waitsLong: true },
  input: z.strictObject({ id: z.string().min(1).describe("The approvalId.") }),
  example: { id: "apr_1f0c9a2b7d3e" },
  notes: "Once it is approved, repeat the call exactly. No tool can approve.",
  keywords: "permission decision user confirm allowed yet",
  timeout: MAX_TIMEOUT_SECONDS,
  run: ({ id }, { store, signal }) =>
    poll(
      async () => {
        const approval = await store.approvals.get(id);
        if (!approval)
          throw new ToolError("NOT_FOUND", `There is no request "${clip(id, 100)}".`, {
            next: "Use the approvalId of an approval_required reply.",
          });
        if (approval.status === "denied") throw denialError(approval);
        if (approval.status === "used") return { status: "approved", next: "A call has used this approval already." };
        if (approval.status === "superseded")
          throw new ToolError("CONFLICT", "A newer request has replaced this one.", {
            next: "Wait for that one, or repeat the call.",
          });
        if (approval.expiresAt <= Date.now())
          throw new ToolError("TIMEOUT", "The request has expired.", { next: "Repeat the call to ask again." });
        if (approval.status === "pending") return undefined;
        const hasStarted = approval.status === "running" || approval.status === "ran";
        return {
          status: "approved",
          next: hasStarted ? "It has been started. Repeat the call for its result." : "Repeat the call exactly.",
        };
      },
      signal,
      250,
    ),
});

export default [wait];
