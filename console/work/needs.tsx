import type { Acted, Need, TaskSummary } from "../../src/apps/http/console/wire.js";
import { useSending } from "../connection/resource.js";
import { Marked } from "../parts/code.js";
import { Failure } from "../parts/states.js";
import { QuestionForm } from "../review/question.js";
import { href, navigate, pathOf } from "../route.js";
import { NeedTag } from "./task-status.js";

/** Makes a person's call in a task, and goes to its request if it needs approval. */
export function useAction(task: string) {
  const { send, ...state } = useSending();
  async function act(call: { tool: string } & Record<string, unknown>) {
    const acted = await send<Acted<unknown>>(`${pathOf("tasks", task)}/actions`, call);
    if (acted && "approvalId" in acted) navigate(href("approvals", acted.approvalId));
  }
  return { ...state, act };
}

function NeedItem({ task, need }: { task: string; need: Need }) {
  const { kind, id, text } = need;
  const { act, fault } = useAction(task);
  if (kind === "question" && id)
    return (
      <li>
        <NeedTag need={need} />
        <div class="whole-line">
          <QuestionForm id={id} />
        </div>
      </li>
    );
  return (
    <li>
      <NeedTag need={need} />
      <span class="grow">
        <Marked text={text} />
      </span>
      {kind === "approval" && id && <a href={href("approvals", id)}>Open the request</a>}
      {kind === "checks" && id && <a href={href("artifacts", id)}>Log</a>}
      {kind === "process" && id && (
        <button type="button" class="more" onClick={() => act({ tool: "process.stop", name: id })}>
          Dismiss
        </button>
      )}
      {fault && <Failure fault={fault} />}
    </li>
  );
}

export function Needs({ task: { id, needs } }: { task: TaskSummary }) {
  if (needs.length === 0) return null;
  return (
    <ul class="items needs" aria-label="Needs you">
      {needs.map((need) => (
        <NeedItem key={need.kind + need.id} task={id} need={need} />
      ))}
    </ul>
  );
}

export function Actions({ task, commit }: { task: TaskSummary; commit: string | undefined }) {
  const { act, fault, isSending } = useAction(task.id);
  const isMerged = task.state === "merged";
  const button = (label: string, call: Parameters<typeof act>[0], look = "") => (
    <button type="button" class={look} aria-disabled={isSending} onClick={() => act(call)}>
      {label}
    </button>
  );
  if (task.elsewhere) return null;
  return (
    <div class="stack">
      <p class="line actions">
        {!isMerged &&
          task.changedFiles > 0 &&
          button(
            "Merge…",
            { tool: "task.merge", seen: commit },
            task.needs.some(({ kind }) => kind === "review") ? "primary" : "",
          )}
        {!isMerged && button("Verify", { tool: "verify" })}
        {isMerged
          ? button("Close the task", { tool: "task.finish", force: false })
          : button("Discard…", { tool: "task.finish", force: true }, "danger last")}
      </p>
      {fault && <Failure fault={fault} />}
    </div>
  );
}
