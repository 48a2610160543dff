import { existsSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../base/errors.js";
import { describeProblem } from "../base/formats/small-text.js";
import { sha256 } from "../base/hash.js";
import type { Decision } from "../base/settings/rules.js";
import { SETTINGS_FILES } from "../base/settings/settings.js";
import type { Action, Assessment, Situation } from "./action.js";
import { assess } from "./assess.js";
import { isDeniedBy } from "./denial.js";
import type { Effect } from "./effects.js";
import type { Grant } from "./grants.js";
import { describeRulings, type Ruling, refuse, strictest } from "./ruling.js";
import { containsSecret, countMasks, maskRefusal } from "./secrets/secrets.js";

/** Policy's answer about one action. */
export interface Verdict extends Assessment {
  decision: Decision;
  /** The ids of the standing grants that made a question unnecessary. */
  grants: string[];
  /** Whether a person may approve the action for the whole task or permanently, rather than only once. */
  isGrantable: boolean;
}

/** Refuses a change while the settings have an error, or if the repository requires a task and the call has none. */
function unmetConditions({ tool, traits, task }: Action, { settings, problems, runTask }: Situation): Ruling[] {
  const rulings: Ruling[] = [];
  // The settings line that could not be read may have been a restriction.
  const problem = problems.find(({ severity }) => severity === "error");
  if (problem && !traits.stopsWork) {
    const message = `Only reads work until the settings are mended. ${describeProblem(problem)}`;
    rulings.push(refuse(tool, { code: "CONFIG_ERROR", message, next: "Ask the user to mend that line." }));
  }
  if (runTask && (task !== runTask || traits.managesTasks)) {
    const message = `You run unattended in the task ${runTask}, and may change nothing outside it.`;
    rulings.push(
      refuse(tool, { code: "DENIED", message, next: "Work in your own task, and leave it open for the user." }),
    );
  }
  if (settings.tasks.required && !task && traits.checkout !== "none") {
    const message = "In this repository every change needs a task.";
    const next = "task.start one, and pass its taskSession beside input.";
    rulings.push(refuse(tool, { code: "TASK_SESSION_REQUIRED", message, next }));
  }
  return rulings;
}

/** Refuses a change whose input would leak a secret, or would write the mask text in place of a real secret. */
function secretsInInput({ tool, traits, input, footprint }: Action, effect: Effect, { secrets }: Situation): Ruling[] {
  // A destructive call may publish too, as merging a pull request does.
  const reachesOthers = effect === "publish" || (effect === "destructive" && !footprint.command);
  if ((reachesOthers || !traits.acceptsMasks) && countMasks(JSON.stringify(input)) > 0)
    return [refuse(tool, maskRefusal(reachesOthers ? "what others will see" : "a command"))];
  // Asking a person would not help, because the preview masks the secret. Commands are exempt: a command may need a
  // secret in order to log in.
  if (reachesOthers && !footprint.command && containsSecret(input, secrets)) {
    const message = "The input holds a secret, and others would see it.";
    return [refuse(tool, { code: "DENIED", message, next: "Leave it out." })];
  }
  return [];
}

/** The grants that apply to an action. A denial beats them all. */
async function grantsFor(rulings: Ruling[], action: Action, situation: Situation): Promise<Grant[]> {
  const keys = rulings.filter(({ decision }) => decision === "ask").map(({ key }) => sha256(key));
  const grants = situation
    .grants()
    .filter(
      (grant) => (grant.task === null || grant.task === action.task) && grant.keys.some((key) => keys.includes(key)),
    );
  const isDenied = grants.length > 0 && (await situation.denials()).some((denial) => isDeniedBy(denial, action, keys));
  return isDenied ? [] : grants;
}

/** Turns each `ask` that a standing grant covers into `allow`. Returns the rulings and the ids of the grants used. */
async function applyGrants(asked: Ruling[], action: Action, situation: Situation) {
  const available = await grantsFor(asked, action, situation);
  const awaitsTrust =
    SETTINGS_FILES.some((file) => existsSync(join(situation.mainCheckout, file))) && !situation.trusted();
  const used = new Set<string>();
  const rulings = asked.map((ruling): Ruling => {
    if (ruling.decision !== "ask") return ruling;
    const grant = available.find(({ keys }) => keys.includes(sha256(ruling.key)));
    if (grant) {
      used.add(grant.id);
      return { ...ruling, decision: "allow", isGranted: true, because: `the standing grant ${grant.id}` };
    }
    const hint = awaitsTrust ? " (the repository's settings can loosen this only after toolcrib trust)" : "";
    return { ...ruling, because: ruling.because + hint };
  });
  return { rulings, grants: [...used] };
}

/**
 * Decides whether an action is allowed, denied, or needs a person's approval. No other code allows an action. This
 * function runs nothing and records nothing.
 */
export async function decide(action: Action, situation: Situation): Promise<Verdict> {
  const assessment = await assess(action, situation);
  const { effect } = assessment;
  const all =
    effect === "read"
      ? assessment.rulings
      : [...unmetConditions(action, situation), ...assessment.rulings, ...secretsInInput(action, effect, situation)];
  const isGrantable = effect !== "destructive" && !action.footprint.overrules && !action.footprint.concern;
  const { rulings, grants } =
    isGrantable && strictest(all)?.decision === "ask"
      ? await applyGrants(all, action, situation)
      : { rulings: all, grants: [] };
  return Object.assign(assessment, { decision: strictest(rulings)?.decision ?? "deny", rulings, grants, isGrantable });
}

/** The error that a caller gets for an action that was denied. */
export function refusalOf({ rulings }: Verdict): ToolError {
  const denials = rulings.filter(({ decision }) => decision === "deny");
  const own = denials[0]?.error;
  if (own) return new ToolError(own.code, own.message, own);
  return new ToolError("DENIED", `Policy denies ${describeRulings(denials.filter(({ error }) => !error))}`, {
    next: "Do not try it another way. If it is needed, tell the user.",
  });
}
