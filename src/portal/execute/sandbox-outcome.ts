import { ToolError } from "../../base/errors.js";
import { isObject } from "../../base/formats/json.js";
import { gitIn, LITERAL, resolveCommit } from "../../base/git/git.js";
import { inheritedEnvironment } from "../../base/process/environment.js";
import { describeTrashed, watchGoverningFiles } from "../../policy/sandbox/new-governing-files.js";
import { SERVERS_REPORT } from "../../policy/sandbox/sandbox.js";
import { causeIn, mayLackHidden } from "../../policy/sandbox/signs.js";
import type { CheckoutContext } from "../../tools/tool-context.js";
import type { Decided } from "../decide.js";
import type { InFlight } from "../in-flight.js";
import type { CallSandbox } from "./sandbox-access.js";

/** Adds to a failure what the sandbox may have had to do with it, and how to go on. */
function withAdvice(error: unknown, reported: string[], stderr: string, { settings, root }: CheckoutContext): unknown {
  if (!(error instanceof ToolError) || (error.code !== "COMMAND_FAILED" && reported.length === 0)) return error;
  const { code } = error;
  const data = isObject(error.data) ? error.data : {};
  // A background process brings its own list.
  const blocked = Array.isArray(data.blocked) ? data.blocked : reported;
  // A new task stays although its setup has failed, so starting it again would make a second one.
  const repeat =
    typeof data.taskSession === "string" ? `call task.resume {"id":"${data.taskSession}"}` : "repeat the call";
  if (blocked.length > 0) {
    const next = `If it needs that, ${repeat} with hosts: ${JSON.stringify(blocked)} in its input, which asks the user. Otherwise: ${error.next}`;
    return new ToolError(code, `${error.message} The sandbox blocked ${blocked.join(", ")}.`, {
      data: { ...data, blocked },
      next,
    });
  }
  const remedy =
    settings.sandbox.mode === "required"
      ? "ask the user to run it, or to widen [sandbox]"
      : `${repeat} with sandbox: false in its input, which asks the user`;
  const output = `${error.message}${stderr.slice(-20_000)}${String(data.text).slice(-20_000)}`;
  const cause = causeIn(output);
  if (cause)
    return new ToolError(code, `${error.message} The sandbox seems to have stopped it. ${cause}`, {
      data: error.data,
      next: `If it must, ${remedy}.`,
    });
  if (!mayLackHidden(output, root)) return error;
  const next = `${error.next} It ran in the sandbox, which hides the home folder and secret variables; if that was the cause, ${remedy}.`;
  return new ToolError(code, error.message, { data: error.data, next });
}

/** Whether git has put a file there as the main checkout's branch or the remote's has it, as a rebase does. */
async function isFromDefaultBranch({ git, mainCheckout }: CheckoutContext, path: string): Promise<boolean> {
  const own = git.uncancellable();
  const pathspec = ["--", LITERAL + path];
  const listed = async (...flags: string[]) =>
    (await own.attempt(["ls-files", ...flags, ...pathspec])).stdout.text !== "";
  if (!(await listed()) || (await listed("--others"))) return false;
  for (const commit of [await resolveCommit(gitIn(mainCheckout), "HEAD"), "refs/remotes/origin/HEAD"])
    if (commit && (await own.attempt(["diff", "--quiet", commit, ...pathspec])).exitCode === 0) return true;
  return false;
}

/** Runs `work`, whose processes are in the sandbox. Adds what was blocked to its outcome, and removes new governing files. */
export async function watchSandbox(
  flight: InFlight,
  context: CheckoutContext,
  { action, verdict }: Decided,
  sandbox: CallSandbox,
  work: () => Promise<unknown>,
): Promise<unknown> {
  const { services, call, output } = flight;
  const { root, trash } = context;
  const { writable, packageManagers = [] } = verdict.confinement ?? {};
  const isInside = writable !== undefined && !verdict.confinesOnlyHooks;
  if (packageManagers.length > 0 || (isInside && action.footprint.steps?.length)) {
    const { credentialValues } = await import("../../policy/sandbox/packages/credentials.js");
    context.hide(credentialValues(inheritedEnvironment()));
  }
  const isWatched =
    (writable ?? action.footprint.runs === "hooks") && action.footprint.runs !== "own" && !action.traits.checksOutFiles;
  const removeNew = watchGoverningFiles(root, isWatched ? await services.governing(root) : [], trash);
  const outcome = await work().then(
    (value) => ({ value }),
    (error: unknown) => ({ error }),
  );
  const wasConfined = isInside || sandbox.hasConfinedHooks;
  const reports = action.footprint.runs === "own" ? [SERVERS_REPORT, call.traceId] : [call.traceId];
  const blocked = reports.flatMap((report) => services.sandbox.takeBlocked(report));
  const created = wasConfined ? await removeNew(async (path) => !(await isFromDefaultBranch(context, path))) : [];
  const data = "value" in outcome && isObject(outcome.value) ? outcome.value : null;
  if (created.length > 0)
    throw new ToolError("DENIED", describeTrashed(created), {
      next: "If it is wanted, fs.restore it, which asks the user.",
      data,
    });
  if ("error" in outcome)
    throw wasConfined || blocked.length > 0
      ? withAdvice(outcome.error, blocked, output.stderr, context)
      : outcome.error;
  return blocked.length > 0 && data ? { ...data, blocked } : outcome.value;
}
