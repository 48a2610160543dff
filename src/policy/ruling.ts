import type { ToolError } from "../base/errors.js";
import { DECISIONS, type Decision, type Rule } from "../base/settings/rules.js";
import type { Settings } from "../base/settings/schema.js";
import type { Effect } from "./effects.js";

/** A decision about one aspect of a call. The strictest of a call's rulings is its verdict. */
export interface Ruling {
  decision: Decision;
  /** What was decided about, such as "fs.trash" or "git push". */
  subject: string;
  /** The rule or default that decided. */
  because: string;
  /** Identifies the question. A standing grant with this key answers it without asking. */
  key: string;
  /** The effect that was ruled on, if it was one. */
  effect?: Effect;
  /** True if a standing grant has answered the question. */
  isGranted?: boolean;
  /** What a person is asked, if that says it better than the subject and the reason. */
  question?: string;
  /** A short question that can head the request. */
  title?: string;
  /** True if a yes lets the caller see secrets. */
  showsSecrets?: boolean;
  /** Set if a single yes is remembered: for this clone, or for all of the person's repositories. */
  lasts?: "here" | "everywhere";
  /** True if a rule for this specific command matched, and not only a rule for the whole tool. */
  byCommandRule?: boolean;
  /** The error for a denial that has its own message, used instead of the usual "Policy denies". */
  error?: Pick<ToolError, "code" | "message" | "next">;
}

/** The first of the items that have the strictest decision. */
export function strictest<Item extends { decision: Decision }>(items: Item[]): Item | undefined {
  const worst = DECISIONS.findLast((decision) => items.some((item) => item.decision === decision));
  return items.find(({ decision }) => decision === worst);
}

const EFFECT_REASONS: Record<Effect, string> = {
  read: "it changes nothing",
  write: "it changes files",
  execute: "its effect is unknown",
  publish: "others will see it",
  destructive: "it cannot be undone",
};

function describeRule({ tool, command, decision }: Rule): string {
  return `the rule {tool = "${tool}"${command ? `, command = "${[command].flat().join(" ")}"` : ""}, decision = "${decision}"}`;
}

export interface RuleContext {
  settings: Settings;
  inTaskSandbox: boolean;
  runsInHost?: boolean | undefined;
  because?: string | undefined;
}

/** Rules on `subject` by the strictest of the `matching` rules. With no rule, the setting for `effect` decides. */
export function rule(
  subject: string,
  key: string,
  effect: Effect,
  matching: Rule[],
  { settings, inTaskSandbox, runsInHost, because = EFFECT_REASONS[effect] }: RuleContext,
): Ruling {
  const decided = (decision: Decision, because: string): Ruling => ({ subject, key, decision, because, effect });
  const winner = strictest(matching);
  const byCommandRule = matching.some(({ command }) => command);
  if (winner) return { ...decided(winner.decision, describeRule(winner)), byCommandRule };
  const setting = settings.policy[effect];
  if (setting !== "auto") return decided(setting, `${because} ([policy] ${effect} = "${setting}")`);
  if (runsInHost) return decided("allow", "the host decides that itself");
  if (inTaskSandbox) return decided("allow", "it runs in a task's sandbox");
  return decided("ask", `${EFFECT_REASONS.execute}, and it would not run in a task's sandbox`);
}

/** A ruling that asks a person, and that no rule in the settings can turn into `allow`. */
export const askAbout = (subject: string, because: string, key: string): Ruling => ({
  decision: "ask",
  subject,
  because,
  key,
});

/** `secret` is a phrase such as "the secret file .env". */
export const askAboutReading = (secret: string): Ruling => ({
  ...askAbout(`reading ${secret}`, "a person decides who sees secrets", `read ${secret}`),
  title: `Let the agent read ${secret}?`,
  showsSecrets: true,
});

/** `path` is the governing file or folder that the call may change. */
export const askAboutGoverning = (subject: string, path: string): Ruling =>
  askAbout(subject, "that governs what agents may do", `change ${path}`);

/** Asks before a call that names something which no checkpoint could bring back. */
export const askAboutUnkept = (paths: string[]): Ruling[] =>
  paths
    .slice(0, 10)
    .map((path) =>
      askAbout(`changing ${path}`, "checkpoints do not keep it, so that cannot be undone", `lose ${path}`),
    );

/** A denial that no rule and no person can overrule. */
export function refuse(subject: string, { code, message, next }: NonNullable<Ruling["error"]>): Ruling {
  return { decision: "deny", subject, because: message.replace(/\.$/, ""), key: "", error: { code, message, next } };
}

export const describeRulings = (rulings: Ruling[]): string =>
  [...new Set(rulings.map(({ subject, because, question }) => question ?? `${subject}: ${because}.`))].join(" ");
