import { lazy } from "../../base/waiting.js";
import { declaredTools } from "../../catalog/discovery/discover.js";
import type { Action, Situation } from "../../policy/action.js";
import type { DeclaredReads } from "../../policy/commands/command.js";
import { listGrants } from "../../policy/grants.js";
import type { OpenContext } from "../services/context.js";
import type { Services } from "../services/services.js";
import type { Resolved } from "./resolve.js";

async function declaredReads({ repository, trusted }: Services): Promise<DeclaredReads> {
  const reads: DeclaredReads = new Map();
  for (const { command, readOnly } of trusted() ? await declaredTools(repository.main, []) : []) {
    reads.set(command, [...(reads.get(command) ?? []), ...readOnly.map((words) => words.split(/\s+/))]);
  }
  return reads;
}

/** What `decide` needs to know about the checkout of `context`. */
export function situationOf(services: Services, { context, problems }: OpenContext): Situation {
  const { settings, mainCheckout, signal, root } = context;
  return {
    settings,
    problems,
    mainCheckout,
    signal,
    secrets: context.secrets(),
    trusted: services.trusted,
    sandbox: () => services.sandbox.state(settings),
    governing: lazy(() => services.governing(root)),
    declaredReads: () => declaredReads(services),
    grants: () => listGrants(services.repository),
  };
}

/** A resolved call as the plain data that `decide` takes. */
export async function actionOf({ request, traits, invocation, context }: Resolved): Promise<Action> {
  const { entry, input } = request;
  const footprint = await invocation.footprint(context);
  return {
    tool: entry.name,
    effect: entry.effect,
    traits,
    input,
    footprint,
    checkout: context.checkout,
    task: context.task,
  };
}
