import type { Need, Note, TaskSummary } from "../../src/apps/http/console/wire.js";
import { Marked } from "../parts/code.js";
import { Tag, type Tone, When } from "../parts/labels.js";

const STATES: Record<string, Tone> = {
  conflict: "bad",
  "no worktree": "warn",
  "off its branch": "warn",
  "in use": "info",
  merged: "good",
};

/** A merged task is only waiting to be closed, so it does not count as open. */
export const isUnderWay = ({ state }: TaskSummary): boolean => state !== "merged";

export function State({ task: { state, elsewhere } }: { task: TaskSummary }) {
  return elsewhere ? <Tag tone="info">on {elsewhere}</Tag> : <Tag tone={STATES[state]}>{state}</Tag>;
}

const AGENTS: Record<TaskSummary["agent"], Tone> = { working: "info", waiting: "warn", idle: "quiet", none: "quiet" };

export function Agent({ task: { agent, run, host = "agent" } }: { task: TaskSummary }) {
  return (
    <span class={`dot ${AGENTS[agent]}`}>
      {agent === "none"
        ? run
          ? `${run.host} ${run.state}`
          : "no agent"
        : `${host} ${agent === "idle" ? "is idle" : `is ${agent}`}`}
    </span>
  );
}

const NEEDS: Record<Need["kind"], [Tone, string]> = {
  approval: ["warn", "approval"],
  question: ["warn", "question"],
  conflict: ["bad", "conflict"],
  checks: ["bad", "checks fail"],
  process: ["bad", "crashed"],
  review: ["info", "review"],
};

export function NeedTag({ need }: { need: Need }) {
  const [tone, words] = NEEDS[need.kind];
  return <Tag tone={tone}>{words}</Tag>;
}

function verificationLabel({
  verification,
  verifying,
  merging,
  queue,
  mergeFailed,
  state,
  elsewhere,
  isLoading,
}: TaskSummary): [Tone, string] {
  if (queue && queue.of > 1) return ["info", `merging, ${queue.place} of ${queue.of}`];
  if (merging) return ["info", "merging"];
  if (state === "conflict" || mergeFailed)
    return ["bad", mergeFailed === "checks" ? "fails when merged" : "in conflict"];
  if (isLoading) return ["quiet", "…"];
  if (verifying) return ["info", "verifying"];
  if (!verification) return ["quiet", "not verified"];
  // Only the machine that has the task's worktree can tell whether files changed after the verification.
  const isStale = !verification.current && !elsewhere;
  if (!verification.passed) return ["bad", isStale ? "failed, then edited" : "checks fail"];
  if (isStale) return ["warn", "edited since verified"];
  return ["good", verification.quick ? "quick checks pass" : "verified"];
}

export function VerificationStatus({ task }: { task: TaskSummary }) {
  const [tone, words] = verificationLabel(task);
  return <span class={`dot ${tone}`}>{words}</span>;
}

export function Notes({ notes }: { notes: Note[] }) {
  if (notes.length === 0)
    return (
      <p class="quiet">
        None yet. Agents leave them with <code>context.save</code>.
      </p>
    );
  return (
    <ul class="items">
      {notes.map(({ id, title, text, createdAt }) => (
        <li key={id}>
          <p class="prose">
            {title && <strong>{title} </strong>}
            <Marked text={text} />
          </p>
          <span class="quiet small last">
            <When time={createdAt} />
          </span>
        </li>
      ))}
    </ul>
  );
}
