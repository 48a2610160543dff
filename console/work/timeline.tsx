import { useState } from "preact/hooks";
import type { Fault, Restored, Timeline as Steps } from "../../src/apps/http/console/wire.js";
import { fetchJson, toApiError } from "../connection/api.js";
import { useResource } from "../connection/resource.js";
import { plural } from "../format.js";
import { Changes } from "../parts/code.js";
import { When } from "../parts/labels.js";
import { Part } from "../parts/layout.js";
import { Failure, Loaded } from "../parts/states.js";
import { href, pathOf } from "../route.js";

const PAGE_SIZE = 20;
const NAMED_FILES = 3;

function StepDiff({ path }: { path: string }) {
  const diff = useResource<{ text: string }>(path, { everyMs: null });
  return (
    <Loaded from={diff}>
      {({ text }) => (text ? <Changes text={text} /> : <p class="quiet">It has changed nothing so far.</p>)}
    </Loaded>
  );
}

interface StepProps {
  task: string;
  step: Steps["checkpoints"][number];
  /** Absent if the task is finished, so that it has no files to restore. */
  onRestore: (() => void) | undefined;
}

function Step({ task, step, onRestore }: StepProps) {
  const [isOpen, setOpen] = useState(false);
  const { id, tool, traceId, createdAt, files, totalFiles = files.length } = step;
  const more = totalFiles > NAMED_FILES ? ` and ${totalFiles - NAMED_FILES} more` : "";
  return (
    <li aria-label={`${id} ${tool}`}>
      <a href={href("traces", traceId)}>
        <code>{tool}</code>
      </a>
      <span class="grow">{files.slice(0, NAMED_FILES).join(", ") + more}</span>
      <span class="quiet small">
        {id} · <When time={Date.parse(createdAt)} />
      </span>
      <button type="button" class="more" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? "Hide diff" : "Show diff"}
      </button>
      {onRestore && (
        <button type="button" class="more" title="Undo this step and all later ones" onClick={onRestore}>
          Restore to here
        </button>
      )}
      {isOpen && (
        <div class="whole-line">
          <StepDiff path={`${pathOf("tasks", task)}/${pathOf("checkpoints", id)}`} />
        </div>
      )}
    </li>
  );
}

function Outcome({ outcome }: { outcome: Restored | Fault }) {
  if ("message" in outcome) return <Failure fault={outcome} />;
  return (
    <p class="notice info" role="status">
      {"approvalId" in outcome ? (
        <>
          This restore needs <a href={href("approvals", outcome.approvalId)}>an approval</a>. It runs once you give
          that.
        </>
      ) : (
        [
          ...(outcome.files > 0
            ? [`Restored ${plural(outcome.files, "file")}. That is a step too, so it can be undone.`]
            : []),
          ...outcome.warnings,
        ].join(" ")
      )}
    </p>
  );
}

/** The calls that changed a task's files, newest first. */
export function Timeline({ task, isOpen }: { task: string; isOpen: boolean }) {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const [outcome, setOutcome] = useState<Restored | Fault>();
  const path = `${pathOf("tasks", task)}/checkpoints`;
  const steps = useResource<Steps>(`${path}?limit=${limit}`, { keep: true });
  const restore = (id: string) => () =>
    fetchJson<Restored>(path, { body: { id } }).then(setOutcome, (error) => setOutcome(toApiError(error)));
  return (
    <Part title="Timeline">
      <div class="stack">
        {outcome && <Outcome outcome={outcome} />}{" "}
        <Loaded from={steps}>
          {({ checkpoints, hasMore }) =>
            checkpoints.length === 0 ? (
              <p class="quiet">No call has changed a file yet.</p>
            ) : (
              <>
                <p class="quiet small">
                  {isOpen
                    ? "Restoring puts the files back as they were just before that step."
                    : "To get a finished task's files back, run toolcrib undo with a step's id in the checkout that should have them."}
                </p>
                <ul class="items">
                  {checkpoints.map((step) => (
                    <Step key={step.id} task={task} step={step} onRestore={isOpen ? restore(step.id) : undefined} />
                  ))}
                </ul>
                {hasMore && (
                  <button type="button" class="more" onClick={() => setLimit(limit * 2)}>
                    Show earlier steps
                  </button>
                )}
              </>
            )
          }
        </Loaded>
      </div>{" "}
    </Part>
  );
}
