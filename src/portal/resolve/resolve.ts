import type { Traits } from "../../policy/traits.js";
import { traitsFor } from "../../policy/traits.js";
import type { Invocation } from "../../sources/source.js";
import type { OpenContext } from "../services/context.js";
import { hideSecrets } from "../services/context.js";
import { useLoginShell } from "../services/login-shell.js";
import type { Services } from "../services/services.js";
import type { Request } from "./request.js";
import { requireNamedTask, requireWorktree } from "./task-checks.js";

/** A valid call to a known tool, in a checkout that it can work in. */
export interface Resolved extends OpenContext {
  request: Request;
  traits: Traits;
  invocation: Invocation;
}

/** The first step. It throws if the call cannot be made as it is. `entered` has the tasks that the caller works in. */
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
    // The login shell may bring more secrets.
    await useLoginShell(services, context.settings, true);
    await hideSecrets(services, context, task);
  }
  return { context, task, problems, request, traits, invocation: request.tool.bind(request.input) };
}
