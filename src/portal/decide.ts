import { ToolError } from "../base/errors.js";
import { gitIn } from "../base/git/git.js";
import { gitDirOf } from "../base/git/repository.js";
import { RUN_VARIABLE } from "../base/process/environment.js";
import { lazy } from "../base/waiting.js";
import { declaredReadsOf } from "../catalog/discovery/discover.js";
import type { Action, Situation } from "../policy/action.js";
import { decide, type Verdict } from "../policy/decide.js";
import { listGrants } from "../policy/grants.js";
import type { InFlight } from "./in-flight.js";
import type { Resolved } from "./resolve/resolve.js";
import type { OpenContext } from "./services/context.js";
import type { Services } from "./services/services.js";

/** What policy needs to know besides the action: the settings, trust, sandbox and grants of the call's checkout. */
export function situationOf(services: Services, { context, problems }: OpenContext): Situation {
  const { settings, mainCheckout, signal, root, checkout } = context;
  return {
    settings,
    problems,
    mainCheckout,
    signal,
    secrets: context.secrets(),
    runTask: process.env[RUN_VARIABLE],
    trusted: services.trusted,
    sandbox: () => services.sandbox.state(),
    governing: lazy(() => services.governing(root)),
    declaredReads: async () => (services.trusted() ? declaredReadsOf(mainCheckout) : new Map()),
    unkept: async (paths) => (await import("../checkpoints/unkept.js")).unkeptAt({ checkout, settings, signal }, paths),
    grants: () => listGrants(services.repository),
    denials: () => services.store.approvals.denials(root),
    async filesOf(folder) {
      const { workingTree } = await import("../tasks/verification/evidence.js");
      return gitDirOf(folder) ? workingTree(gitIn(folder, signal)) : "";
    },
  };
}

/** Describes a resolved call as plain data for policy, including its footprint (what it will touch). */
export async function actionOf({ request, traits, invocation, context }: Resolved): Promise<Action> {
  const { entry, input, requested } = request;
  const { checkout, task } = context;
  const footprint = await invocation.footprint(context);
  return { tool: entry.name, effect: entry.effect, traits, input, requested, footprint, checkout, task };
}

/** What a call would do, and policy's answer to that. */
export interface Decided {
  action: Action;
  verdict: Verdict;
}

/** Step 2 of a call: asks policy for a verdict. Throws if the tool is unavailable here, e.g. for lack of a token. */
export async function decideCall({ services, trace }: InFlight, resolved: Resolved): Promise<Decided> {
  const { request, context, invocation } = resolved;
  const lack = await context.lacks(request.entry);
  if (lack) throw new ToolError("UNAVAILABLE", `${request.entry.name} is unavailable: ${lack.message}.`, lack);
  let action = await actionOf(resolved);
  let verdict = await decide(action, situationOf(services, resolved));
  // `prepare` may find that the tool has changed, e.g. that its MCP server has redefined it. If so, decide again.
  // It is skipped if the call wants more than the sandbox gives, because nobody has approved that yet.
  const wantsMore = request.requested.hosts.length > 0 || request.requested.sandbox === false;
  if (verdict.decision !== "deny" && !request.dryRun && !wantsMore && (await invocation.prepare?.(context))) {
    action = await actionOf(resolved);
    verdict = await decide(action, situationOf(services, resolved));
  }
  trace.note({
    effect: verdict.effect,
    allowedBy: verdict.grants,
    readsSecrets: verdict.rulings.some(({ showsSecrets }) => showsSecrets),
  });
  return { action, verdict };
}
