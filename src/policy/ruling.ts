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
  /** What a standing grant must name to stand in for asking. */
  key: string;
  /** Set where a rule for this very command decided. */
  byCommandRule?: boolean;
  /** For a denial that has an error of its own, in place of the usual "Policy denies". */
  error?: Pick<ToolError, "code" | "message" | "next">;
}

export function strictest<Item extends { decision: Decision }>(items: Item[]): Item | undefined {
  return items.reduce<Item | undefined>(
    (worst, item) => (!worst || DECISIONS.indexOf(item.decision) > DECISIONS.indexOf(worst.decision) ? item : worst),
    undefined,
  );
}

const MEANINGS: Record<Effect, string> = {
  read: "it changes nothing",
  write: "it changes files",
  execute: "its effect is unknown",
  publish: "others will see it",
  destructive: "it cannot be undone",
};

function describeRule({ tool, command, decision }: Rule): string {
  return `the rule {tool = "${tool}"${command ? `, command = "${[command].flat().join(" ")}"` : ""}, decision = "${decision}"}`;
}

/** The strictest of `matching`, or with none the default for `effect`. `contained` is for a task's sandbox. */
export function rule(
  subject: string,
  key: string,
  effect: Effect,
  matching: Rule[],
  { settings, contained }: { settings: Settings; contained: boolean },
): Ruling {
  const winner = strictest(matching);
  if (winner)
    return {
      subject,
      key,
      decision: winner.decision,
      because: describeRule(winner),
      byCommandRule: matching.some(({ command }) => command),
    };
  const setting = settings.policy[effect];
  if (setting !== "auto")
    return {
      subject,
      key,
      decision: setting,
      because: `${MEANINGS[effect]} ([policy] ${effect} = "${setting}")`,
    };
  return {
    subject,
    key,
    decision: contained ? "allow" : "ask",
    because: contained
      ? "it runs in a task's sandbox"
      : `${MEANINGS.execute}, and only in a task's sandbox does that run unasked`,
  };
}

/** For what no rule can allow, and only a person can. */
export const askAbout = (subject: string, because: string, key: string): Ruling => ({
  decision: "ask",
  subject,
  because,
  key,
});

/** A denial that no rule and no person can overrule. */
export function refuse(subject: string, { code, message, next }: NonNullable<Ruling["error"]>): Ruling {
  return { decision: "deny", subject, because: message.replace(/\.$/, ""), key: "", error: { code, message, next } };
}

export const describeRulings = (rulings: Ruling[]): string =>
  [...new Set(rulings.map(({ subject, because }) => `${subject}: ${because}.`))].join(" ");
