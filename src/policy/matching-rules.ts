import type { Rule } from "../base/settings/rules.js";
import type { Settings } from "../base/settings/schema.js";
import { wildcardPattern } from "../base/text.js";
import type { Action } from "./action.js";

const patterns = new WeakMap<Rule, RegExp>();

function patternOf(rule: Rule): RegExp {
  const pattern = patterns.get(rule) ?? wildcardPattern(rule.tool);
  patterns.set(rule, pattern);
  return pattern;
}

/** Whether the rule's `tool` pattern, such as `git.*`, matches the tool's name. */
export const ruleMatchesTool = (rule: Rule, tool: string): boolean => patternOf(rule).test(tool);

/** The rules that apply to an action: all rules for its tool, plus the `ask` and `deny` rules for equivalent tools. */
export function rulesFor({ tool, traits, footprint }: Action, { policy }: Settings): Rule[] {
  return policy.rules.filter((rule) => {
    const names = (name: string) => ruleMatchesTool(rule, name);
    if (names(tool) || traits.aliases.some(names)) return true;
    if (rule.decision === "allow") return false;
    return footprint.standsFor?.some(names) || (rule.command && traits.obeysCommandRulesOf.some(names));
  });
}
