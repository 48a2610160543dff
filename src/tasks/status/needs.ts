// Why a task needs a person.

import { clip, plural } from "../../base/text.js";
import type { Approval } from "../../store/approval-records.js";
import type { MergeAttempt, Question } from "../../store/conversation.js";
import type { Store } from "../../store/records.js";
import type { BackgroundProcess } from "../processes/processes.js";
import type { RunRecord } from "../runs/record.js";
import type { GitFacts } from "./git-facts.js";

/** The kinds of need, the most urgent first. */
const KINDS = ["approval", "question", "conflict", "checks", "process", "review"] as const;

export interface Need {
  kind: (typeof KINDS)[number];
  /** The request's or the question's id, the process's name, or the artifact with the checks' output. */
  id?: string;
  text: string;
  /** Set if only the person can mend it: the command to run once they have. */
  command?: string;
}

export interface Evidence {
  task: string;
  agent: "working" | "waiting" | "idle" | "none";
  /** Whether hooks have told that the agent has stopped. Without hooks, one that uses only `call` may be at work. */
  hasStopped: boolean;
  /** The agent waits for a prompt of its host's own. */
  waitsInHost: boolean;
  approvals: Approval[];
  questions: Question[];
  /** Undefined while git has not answered yet. */
  facts: GitFacts | undefined;
  verification: { passed: boolean; current: boolean; summary: string; artifactId: string } | null;
  /** The failed merge of the task's present commit. */
  failedMerge: MergeAttempt | undefined;
  /** Why that commit has not landed, though a person has approved it. */
  failedYes: { message: string; next: string } | undefined;
  crashed: BackgroundProcess[];
  /** The checks or a merge are running. */
  isBusy: boolean;
  hasChecks: boolean;
  unreadMessages: number;
  run: RunRecord | undefined;
}

export const needOfApproval = ({ id, title }: Approval): Need => ({ kind: "approval", id, text: title });
export const needOfQuestion = ({ id, text }: Question): Need => ({ kind: "question", id, text: clip(text, 300) });

/** The requests and questions of agents that work in no task. */
export async function needsOutsideTasks(store: Store): Promise<Need[]> {
  const [approvals, questions] = await Promise.all([store.approvals.pending(), store.questions.pending()]);
  return [
    ...approvals.filter(({ task }) => !task).map(needOfApproval),
    ...questions.filter(({ task }) => !task).map(needOfQuestion),
  ];
}

/** Whether an error's advice is to call a tool such as `task.sync`, which is work for the agent. */
const isForAgent = (next: string) => /\b(task|git)\.[a-z]/.test(next);

const notLanded = (why: string) => `The merge that was approved has not landed: ${clip(why, 500)}`;

/** The need of a merge that something outside the task has stopped, such as an edit in the person's checkout. */
function blockedMerge(task: string, { message, next }: { message: string; next: string }): Need {
  const [, first = "", rest] = /Ask the user to (.)(.*?)(?:, then .*|\.)$/.exec(next) ?? [];
  const step = first ? `${first.toUpperCase()}${rest}, then merge again.` : "Merge again once that is mended.";
  return { kind: "conflict", text: `${notLanded(message)} ${step}`, command: `toolcrib merge ${task}` };
}

/** How a failed run can go on. A message alone repeats the host's arguments and its session, which may be what it failed on. */
function waysOn(task: string, { args, session, prompt }: RunRecord): string {
  const hasNotAnswered = prompt !== "";
  return [
    "A message resumes it.",
    args.length > 0 && `To change the host's arguments too: toolcrib tell ${task} "Go on." --host-args "ARGS".`,
    session && hasNotAnswered && `If the host has lost its session, start a new run with --base ${task}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** What keeps the work from landing. */
function obstacles({ task, facts, verification, failedMerge, failedYes }: Evidence): Need[] {
  const { inProgress, files = [] } = facts?.status ?? {};
  const conflicted = files.filter(({ status }) => status === "conflicted").length;
  if (inProgress)
    return [
      {
        kind: "conflict",
        text: `A ${inProgress} has stopped${conflicted > 0 ? `, with conflicts in ${plural(conflicted, "file")}` : " half way"}.`,
      },
    ];
  if (failedYes && !isForAgent(failedYes.next)) return [blockedMerge(task, failedYes)];
  if (failedMerge)
    return [
      {
        kind: failedMerge.result === "conflict" ? "conflict" : "checks",
        text: failedMerge.problem ?? "Its merge failed.",
      },
    ];
  if (failedYes) return [{ kind: "conflict", text: notLanded(failedYes.message) }];
  if (!verification || verification.passed || facts?.hasLanded) return [];
  const { summary, artifactId, current } = verification;
  return [
    { kind: "checks", id: artifactId, text: `${summary}.${current || !facts ? "" : " Files have changed since."}` },
  ];
}

function review({ facts, hasStopped, unreadMessages, run, verification, hasChecks }: Evidence): Need[] {
  if (facts?.changes.length === 0 && !facts.hasLanded && run?.state === "ended")
    return [{ kind: "review", text: "Its run has ended without changing anything." }];
  if (!facts || facts.changes.length === 0) return [];
  const { changes, uncommittedFiles, hasLanded } = facts;
  if (uncommittedFiles > 0 ? !hasStopped : hasLanded) return [];
  const work = `${plural(changes.length, "changed file")}${uncommittedFiles > 0 ? `, ${uncommittedFiles} not committed` : ""}`;
  const unread = unreadMessages > 0 ? ` No agent has read your ${plural(unreadMessages, "message")} yet.` : "";
  const lacks = [uncommittedFiles > 0 && "a commit", hasChecks && !verification?.current && "a verification"].filter(
    Boolean,
  );
  return [
    {
      kind: "review",
      text:
        run && lacks.length > 0
          ? `Its run has left ${work}. That lacks ${lacks.join(" and ")}.${unread}`
          : `Ready for review: ${work}.${unread}`,
    },
  ];
}

/** Failing checks and conflicts are the agent's own business for as long as it works. */
export function needsOf(evidence: Evidence): Need[] {
  const { agent, approvals, questions, waitsInHost, crashed, isBusy } = evidence;
  const asked = [...approvals.map(needOfApproval), ...questions.map(needOfQuestion)];
  if (waitsInHost && asked.length === 0)
    asked.push({ kind: "approval", text: "Its host asks something in its own window." });
  const isLeft = agent !== "working" && !isBusy;
  const blocked = isLeft ? obstacles(evidence) : [];
  const crashes = crashed.map(
    ({ name, exitCode }): Need => ({
      kind: "process",
      id: name,
      text: exitCode === undefined ? `${name} was killed.` : `${name} crashed, with exit code ${exitCode}.`,
    }),
  );
  const { run, facts } = evidence;
  if (run?.problem && agent === "none" && !facts?.hasLanded)
    crashes.push({ kind: "process", text: `${run.problem} ${waysOn(evidence.task, run)}` });
  return [...asked, ...blocked, ...crashes, ...(isLeft && asked.length + blocked.length === 0 ? review(evidence) : [])];
}

/** Orders tasks by their most urgent need. Those with none come last. */
export function byUrgency(a: { needs: Need[] }, b: { needs: Need[] }): number {
  const rank = ([first]: Need[]) => (first ? KINDS.indexOf(first.kind) : KINDS.length);
  return rank(a.needs) - rank(b.needs);
}
