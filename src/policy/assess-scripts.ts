import { resolve } from "node:path";
import { showCommand } from "../base/process/process.js";
import { clip } from "../base/text.js";
import type { Action, Assessment, Situation } from "./action.js";
import { ruleMatches } from "./commands/rule-matching.js";
import { mostSevere } from "./effects.js";
import { askAboutHosts, askAboutLeaving, askAboutStep, refusalFor } from "./leaving-sandbox.js";
import { rulesFor } from "./matching-rules.js";
import { type Ruling, rule } from "./ruling.js";
import { defaultConfinement } from "./sandbox/spec.js";
import type { InnerPart } from "./scripts/expand.js";
import { inspectCommand } from "./scripts/inspect.js";

/** Rules on each program that publishes or destroys inside a script. A rule against that command applies, whichever tool it names. */
export function rulingsForRisky(action: Action, risky: InnerPart[], { settings }: Situation): Ruling[] {
  const ownRules = rulesFor(action, settings).filter(({ command }) => !command);
  const against = settings.policy.rules.filter((each) => each.command && each.decision !== "allow");
  return risky.map(({ part }) => {
    const shown = showCommand(part.words);
    const matching = [...ownRules, ...against.filter((each) => ruleMatches(each, part))];
    return rule(`its script runs ${clip(shown, 200)}`, `run ${shown} in a script`, part.effect, matching, {
      settings,
      inTaskSandbox: false,
    });
  });
}

/** The git commands among `parts`, so that the preview can show what they would act on. */
export const gitCommandsIn = (parts: InnerPart[], afterChanges: boolean): Assessment["gitCommands"] =>
  parts
    .filter(({ part }) => [part.words, ...part.spellings].some(([program]) => program === "git"))
    .flatMap(({ part: { words, folders }, cwd }) =>
      folders.map((folder) => ({ words, cwd: resolve(cwd, folder), afterChanges })),
    );

/**
 * Assesses the repository's code that a call runs: whether it is in the sandbox, what its scripts do, and what the caller has
 * asked for beyond that. The result is added to the rulings on the call itself.
 */
export async function assessScripts(action: Action, situation: Situation): Promise<Assessment> {
  const { settings } = situation;
  const { tool, requested, checkout, footprint } = action;
  const { runs, script, steps = [], root = checkout.root } = footprint;
  const isRequired = settings.sandbox.mode === "required";
  const state = await situation.sandbox();
  const declaredOutside = steps.filter(({ sandbox }) => sandbox === false);
  const refusal = refusalFor(
    action,
    situation,
    state,
    isRequired && declaredOutside.length > 0 ? false : requested.sandbox,
  );
  if (refusal) return { effect: "read", rulings: [refusal] };

  const own = script && inspectCommand(script.line, script.cwd, root);
  const confined = steps
    .filter(({ sandbox }) => sandbox !== false)
    .map(({ command }) => inspectCommand(command, root, root));
  const inspected = own ? [own] : confined;
  const risky = inspected.flatMap((each) => each.risky);
  const rulings = rulingsForRisky(action, risky, situation);
  const assessment = {
    effect: mostSevere(["read", ...risky.map(({ part }) => part.effect)]),
    rulings,
    gitCommands: gitCommandsIn(risky, true),
  };
  if (!state.on) return assessment;

  // A script that publishes cannot work inside, so one question covers both. A check or a setup step stays inside.
  const leaves =
    requested.sandbox === false || (own !== undefined && risky.length > 0 && !isRequired && !requested.sandbox);
  if (leaves) {
    const files = (await situation.filesOf(root)) + inspected.map((each) => each.scripts()).join();
    rulings.push(askAboutLeaving(script ? showCommand([script.line].flat()) : `the code that ${tool} starts`, files));
    return { ...assessment, leavesSandbox: true };
  }
  rulings.push(
    ...declaredOutside.map(({ command }) => askAboutStep(command, inspectCommand(command, root, root).scripts())),
  );
  rulings.push(
    ...askAboutHosts(action, situation, inspected.length > 0 && inspected.every((each) => each.onlyInstalls)),
  );
  const usual = defaultConfinement(settings);
  const confinement = {
    ...usual,
    hosts: [...usual.hosts, ...requested.hosts],
    packageManagers: own?.packageManagers ?? [],
  };
  return {
    ...assessment,
    confinement,
    confinesOnlyHooks: runs === "hooks" || (runs === "own" && !isRequired && !requested.sandbox),
  };
}
