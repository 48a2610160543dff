import { existsSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../base/errors.js";
import { describeProblem } from "../base/formats/typed-file.js";
import { sha256 } from "../base/hash.js";
import type { Decision } from "../base/settings/rules.js";
import { type LoadedSettings, SETTINGS_FILES } from "../base/settings/settings.js";
import { lazy } from "../base/waiting.js";
import { declaredTools } from "../catalog/discovery/discover.js";
import type { ToolEntry } from "../catalog/entry.js";
import { assess } from "../policy/assess.js";
import type { DeclaredReads } from "../policy/commands/command.js";
import { type Footprint, mayStand } from "../policy/footprint.js";
import { governingPaths } from "../policy/governing.js";
import { listGrants } from "../policy/grants.js";
import { type Ruling, strictest } from "../policy/ruling.js";
import type { Assessment, Situation } from "../policy/situation.js";
import type { Invocation } from "../sources/binding.js";
import type { BuiltinContext } from "../tools/context.js";
import type { Services } from "./context/services.js";
import { STOPS_WORK } from "./traits.js";

export interface Verdict extends Assessment {
  decision: Decision;
  footprint: Footprint;
  situation: Situation;
  /** The standing grants that stood in for a question. */
  grants: string[];
}

async function declaredReads({ repository, trusted }: Services): Promise<DeclaredReads> {
  const reads: DeclaredReads = new Map();
  for (const { command, readOnly } of trusted() ? await declaredTools(repository.main, []) : []) {
    reads.set(command, [...(reads.get(command) ?? []), ...readOnly.map((words) => words.split(/\s+/))]);
  }
  return reads;
}

function situationOf(services: Services, { settings, checkout, task, signal }: BuiltinContext): Situation {
  return {
    settings,
    checkout,
    task,
    signal,
    trusted: services.trusted,
    sandbox: () => services.sandbox.state(settings),
    governing: lazy(async () =>
      governingPaths(checkout.root, [await services.hooksPath(), ...(await services.catalog.sourcePaths())]),
    ),
    declaredReads: () => declaredReads(services),
  };
}

export const explain = (rulings: Ruling[]): string =>
  [...new Set(rulings.map(({ subject, because }) => `${subject}: ${because}.`))].join(" ");

/** What policy says of a call, with the person's standing grants applied. Nothing is run or recorded. */
export async function judge(
  services: Services,
  entry: ToolEntry,
  invocation: Pick<Invocation, "footprint">,
  context: BuiltinContext,
  { problems }: LoadedSettings,
): Promise<Verdict> {
  const footprint = await invocation.footprint(context);
  const situation = situationOf(services, context);
  const assessment = await assess(entry, footprint, situation);
  // Whatever could not be read may have been a restriction.
  const fault = problems.find(({ severity }) => severity === "error");
  if (fault && assessment.effect !== "read" && !STOPS_WORK.includes(entry.name)) {
    throw new ToolError("CONFIG_ERROR", `Only reads work until the settings are mended. ${describeProblem(fault)}`, {
      next: "Ask the user to mend that line.",
    });
  }

  const mayBeGranted =
    strictest(assessment.rulings)?.decision === "ask" && assessment.effect !== "destructive" && mayStand(footprint);
  const standing = mayBeGranted
    ? listGrants(services.repository).filter(({ task }) => task === null || task === context.task)
    : [];
  const heldBack =
    mayBeGranted && SETTINGS_FILES.some((file) => existsSync(join(context.mainCheckout, file))) && !situation.trusted();
  const grants = new Set<string>();
  const rulings = assessment.rulings.map((ruling): Ruling => {
    const grant =
      ruling.decision === "ask" ? standing.find(({ keys }) => keys.includes(sha256(ruling.key))) : undefined;
    if (grant) grants.add(grant.id);
    if (grant) return { ...ruling, decision: "allow", because: `the standing grant ${grant.id}` };
    return ruling.decision === "ask" && heldBack
      ? {
          ...ruling,
          because: `${ruling.because} (the repository's settings can loosen this only after toolcrib trust)`,
        }
      : ruling;
  });
  const decision = strictest(rulings)?.decision ?? "deny";
  return Object.assign({}, assessment, { rulings, decision, footprint, situation, grants: [...grants] });
}
