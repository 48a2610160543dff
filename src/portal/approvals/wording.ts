// The words in which a person is asked.

import { resolve } from "node:path";
import { relativePath } from "../../base/files/paths.js";
import { showCommand } from "../../base/process/process.js";
import { clip, listPaths } from "../../base/text.js";
import type { Action } from "../../policy/action.js";
import type { Ruling } from "../../policy/ruling.js";
import type { Approval } from "../../store/approval-records.js";

/** How long an approval lasts: for one call, for the rest of the task, or until it is revoked. */
export type Scope = "once" | "task" | "always";

export interface Choice {
  scope: Scope;
  label: string;
  /** What it allows from then on, as a sentence. */
  allows: string;
  /** Whether it makes a standing grant. */
  lasts: boolean;
}

/** The question that heads a request whose tool words none itself. `description` is that of a built-in tool. */
export function titleOf(
  { tool, footprint, checkout: { root } }: Action,
  asked: Ruling[],
  description?: string,
): string {
  const { command, script = command, writes = [] } = footprint;
  const own = asked.find(({ title }) => title)?.title;
  if (own) return own;
  if (script) return `Run ${clip(typeof script.line === "string" ? script.line : showCommand(script.line), 200)}?`;
  if (writes.length > 0)
    return `Change ${listPaths(
      writes.map((path) => relativePath(root, resolve(root, path))),
      3,
    )}?`;
  // A built-in tool's description begins with what it does, as in "Create an issue in Linear."
  return `${description?.split(/[.:;](?: |$)/)[0] ?? `Let the agent call ${tool}`}?`;
}

const COVERS: [RegExp, string][] = [
  [/^call task\.merge \(\w+\)$/, "merge any commits, without showing you their diff"],
  [/^publish a task's own branch$/, "push a task's branch, with whatever commits it has by then"],
  [
    /^publish a task's pull request$/,
    "push a task's branch and update its pull request, with whatever commits it has by then",
  ],
  [/^call (\S+) \(\w+\)$/, "call $1 with any input"],
  [/, with (the files|its scripts) as they were \(\w+\)$/, ", for as long as $1 stay as they are"],
];

/** One line of what a grant allows, in words that follow "may". */
export function describeCover(cover: string): string {
  const [pattern, words] = COVERS.find(([candidate]) => candidate.test(cover)) ?? [];
  return pattern && words ? cover.replace(pattern, words) : cover;
}

/** The answers that approve a request. Only one that allows a standing grant offers more than "once". */
export function choicesOf({ standing, task, details }: Approval): Choice[] {
  const { covers = [], lasts = [] } = standing ?? {};
  const may = (who: string, some: string[]) => `From now on, ${who} may ${some.map(describeCover).join("; and ")}.`;
  const lasting = covers.filter((_cover, index) => lasts[index]);
  const anyone = `any agent in ${lasts.includes("everywhere") ? "any of your repositories" : "this repository"}`;
  const once: Choice =
    lasting.length > 0
      ? { scope: "once", label: "Approve and remember", allows: may(anyone, lasting), lasts: true }
      : {
          scope: "once",
          label: "Approve once",
          allows: details.delivery
            ? "Only these commits. Later ones ask again."
            : "Only this call. The next one asks again.",
          lasts: false,
        };
  if (lasting.length === covers.length) return [once];
  const others = covers.filter((_cover, index) => !lasts[index]);
  const also = lasting.length > 0 ? ` ${once.allows}` : "";
  const forTask: Choice = {
    scope: "task",
    label: "For this task",
    allows: may("this task's agent", others) + also,
    lasts: true,
  };
  const always: Choice = {
    scope: "always",
    label: "Always",
    allows: may("any agent in this repository", others) + also,
    lasts: true,
  };
  // A yes to a merge is for what the person has seen, and a task's later commits are not that.
  return [once, ...(task && details.delivery?.kind !== "merge" ? [forTask] : []), always];
}
