import { existsSync } from "node:fs";
import { messageOf, ToolError, toToolError } from "../../base/errors.js";
import { DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { markerPath } from "../../checkpoints/restoring/marker.js";
import { type Traits, traitsFor } from "../../policy/traits.js";
import { findTool } from "../../sources/find-tool.js";
import type { Invocation } from "../../sources/source.js";
import type { CheckoutContext } from "../../tools/tool-context.js";
import type { InFlight } from "../in-flight.js";
import { hideSecrets, type OpenContext, openContext } from "../services/context.js";
import { useLoginShell } from "../services/login-shell.js";
import type { Services } from "../services/services.js";
import { withTimeout } from "../timeout.js";
import { parseRequest, type Request, type Sent } from "./request.js";
import { requireNamedTask, requireWorktree } from "./task-checks.js";

/** A valid call to a known tool, in a checkout that it can work in. */
export interface Resolved extends OpenContext {
  request: Request;
  traits: Traits;
  invocation: Invocation;
}

/**
 * Checks that a valid request can run in its checkout, and binds the tool to its input.
 * `entered` holds the tasks that the caller has started or resumed.
 */
export async function resolve(
  services: Services,
  opened: OpenContext,
  request: Request,
  entered = new Set<string>(),
): Promise<Resolved> {
  const { context, task, problems } = opened;
  const traits = traitsFor(request.tool.traits, request.input);
  if (traits.checkout !== "none" && !request.taskSession) await requireNamedTask(services.store, entered, context.task);
  if (traits.checkout === "files") requireWorktree(task);
  if (traits.runsPrograms) {
    // The login shell may add variables that hold secrets, so collect the secrets again afterwards.
    await useLoginShell(services, context.settings, true);
    await hideSecrets(services, context, task);
  }
  return { context, task, problems, request, traits, invocation: request.tool.bind(request.input) };
}

/** Waits for a change of several files to end, or undoes it if it was killed. If that fails, reads must still work. */
async function finishInterruptedChange(context: CheckoutContext): Promise<void> {
  const { withFiles } = await import("../../checkpoints/checkpoint.js");
  await withFiles(context.taskServices, context, async () => {}).catch((error: unknown) =>
    context.taskServices.warn(
      `An earlier change of several files is half done, and could not be undone: ${messageOf(error)}`,
    ),
  );
}

/** Step 1 of a call: finds its checkout and its tool, and validates it. Throws if the call cannot be made as sent. */
export async function resolveCall(flight: InFlight, sent: Sent): Promise<Resolved> {
  const { services, call, trace, output } = flight;
  const { signal, secrets, origin } = call;
  // A store written by a newer release stops every call. Any other store fault stops only the calls that change
  // something, and does so later, when their trace cannot be written.
  await services.store.ready().catch((error: unknown) => {
    if (toToolError(error).code === "CONFIG_ERROR") throw error;
  });
  const log = (text: string) => {
    output.stderr += text;
  };
  const warn = (message: string) => void output.warnings.push(message);
  const options = {
    signal,
    secrets,
    progress: call.reportProgress,
    log,
    warn,
    waitsForServers: origin.isLastCall,
    isPerson: origin.isPerson,
    approved: origin.approved,
  };
  const opened = await openContext(services, sent.fields?.taskSession, options);
  trace.note({ task: opened.context.task });
  if (existsSync(markerPath(opened.context.checkout))) await finishInterruptedChange(opened.context);

  // The name may belong to an MCP server that has not listed its tools. Starting it is limited by the call's timeout.
  const given = Number(sent.fields?.timeout);
  const timeout = given > 0 ? Math.min(given, MAX_TIMEOUT_SECONDS) : DEFAULT_TIMEOUT_SECONDS;
  const startServer = (name: string) =>
    withTimeout(flight, { timeout }, () => services.servers.refresh(name, opened.context));
  const request = await parseRequest(sent, (name) => findTool(services, name, startServer, { toCall: true }));
  const { entry, input, dryRun = false } = request;
  trace.note({ tool: entry.name, input, effect: entry.effect, dryRun });

  const resolved = await resolve(services, opened, request, origin.entered);
  origin.onResolved?.(resolved.traits);
  if (trace.parent && resolved.traits.makesCalls)
    throw new ToolError("VALIDATION_ERROR", `${entry.name} cannot run inside ${trace.parent.facts.tool}.`, {
      next: "Make its calls directly.",
    });
  return resolved;
}
