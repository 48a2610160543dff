import type { Preview, Result } from "../base/envelope.js";
import { ToolError } from "../base/errors.js";
import { countMasks, holdsSecret, maskRefusal } from "../policy/secrets/secrets.js";
import type { Invocation } from "../sources/binding.js";
import type { BuiltinContext } from "../tools/context.js";
import { seekApproval } from "./approvals/approval.js";
import { foresee } from "./approvals/preview.js";
import type { Call } from "./call.js";
import type { Request } from "./resolve/request.js";
import { explain, type Verdict } from "./verdict.js";

/** Acts on the verdict. Returns nothing where the tool may run now, and otherwise what the call answers instead. */
export async function gate(
  call: Call,
  request: Request,
  invocation: Invocation,
  context: BuiltinContext,
  verdict: Verdict,
): Promise<Result | undefined> {
  const { decision, effect, footprint, rulings, grants } = verdict;
  Object.assign(call, { effect, allowedBy: grants });
  if (decision === "deny") {
    throw new ToolError("DENIED", `Policy denies ${explain(rulings.filter((ruling) => ruling.decision === "deny"))}`, {
      next: "Do not try it another way. If it is needed, tell the user.",
    });
  }
  // A destructive call may publish too, as a merge or a PUT of github.api does.
  const reachesOthers = effect === "publish" || (effect === "destructive" && !footprint.command);
  // File tools check the files themselves; where a command or a script puts its input cannot be told.
  const writesUnseen =
    effect !== "read" &&
    (reachesOthers || footprint.command || footprint.runs === "declared" || request.entry.binding.kind === "mcp");
  if (writesUnseen && countMasks(JSON.stringify(request.input)) > 0)
    throw maskRefusal(reachesOthers ? "what others will see" : "a command");
  // A preview would show it masked, so the person who approves could not tell either.
  const isOutgoing = reachesOthers && !footprint.command && request.entry.binding.kind === "builtin";
  if (isOutgoing && holdsSecret(request.input, call.secrets))
    throw new ToolError("DENIED", "The input holds a secret, and others would see it.", {
      next: "Leave it out.",
    });
  if (decision === "allow" && !call.dryRun) return undefined;

  const foreseen = await foresee(request, invocation, context, verdict);
  if (call.dryRun)
    return { status: "ok", data: { dryRun: true, effect, decision, preview: foreseen.text } satisfies Preview };
  return seekApproval(call, request, context, verdict, foreseen);
}
