import { useRef, useState } from "preact/hooks";
import type { ApprovalDetail } from "../../src/apps/http/console/wire.js";
import { useResource } from "../connection/resource.js";
import { Changes, Marked, Plain } from "../parts/code.js";
import { Effect, TaskLink, type Tone, When } from "../parts/labels.js";
import { Facts, Heading, Part } from "../parts/layout.js";
import { Loaded } from "../parts/states.js";
import { UnsentReview } from "../review/conversation.js";
import { useFiles } from "../review/diff.js";
import { href, pathOf } from "../route.js";
import { Decision } from "./decision.js";
import { Delivery } from "./delivery.js";

function outcomeOf({ state, decidedBy, note, result, review }: ApprovalDetail): [Tone, string, string] {
  const approved = `Approved by ${decidedBy}.`;
  if (result?.isOk) return ["good", approved, review ? `It has landed in ${review.into}.` : "It is done."];
  if (result) return ["bad", `${approved} It then failed.`, result.message ?? ""];
  const outcomes: Partial<Record<typeof state, [Tone, string, string]>> = {
    denied: ["bad", `Denied by ${decidedBy}.`, note || "No reason was given."],
    approved: ["good", approved, "It runs when the agent repeats its call."],
    used: ["good", approved, "It has been used, or became a standing grant."],
    running: ["info", approved, "It is running, and goes on if you close the console."],
    interrupted: ["bad", `${approved} It was then interrupted.`, "Start it again from the task's page."],
    superseded: ["quiet", "A newer request has replaced this one.", "This one will not run."],
    covered: ["good", "A standing grant now covers this.", "The agent may go ahead without asking."],
  };
  return outcomes[state] ?? ["quiet", "This request has expired.", "If the agent repeats its call, a new one is made."];
}

function Outcome({ request }: { request: ApprovalDetail }) {
  const [tone, what, more] = outcomeOf(request);
  return (
    <footer class="decision">
      <p class={`notice ${tone}`} role="status">
        <strong>{what}</strong> {more} {request.task && <a href={href("tasks", request.task)}>Go to the task</a>}
      </p>
    </footer>
  );
}

/** Shows a request's preview. A command is shown as plain text, even if some of its lines look like a diff. */
function Preview({ tool, preview }: ApprovalDetail) {
  if (!/^(shell|process|cli|run)\./.test(tool)) return <Changes text={preview} whole />;
  const [place = ""] = /^In .*, run:\n/.exec(preview) ?? [];
  return (
    <pre class="block command">
      <span class="quiet small">
        <Marked text={place} />
      </span>
      <Marked text={preview.slice(place.length)} />
    </pre>
  );
}

export function Request({ id, onDecided }: { id: string; onDecided(request: ApprovalDetail): void }) {
  const resource = useResource<ApprovalDetail>(pathOf("approvals", id));
  const [answered, setAnswered] = useState<ApprovalDetail>();
  const files = useFiles(resource.data?.review?.task, resource.data?.review);
  const page = useRef<HTMLDivElement>(null);
  const decided = (request: ApprovalDetail) => {
    setAnswered(request);
    onDecided(request);
  };
  const show = (request: ApprovalDetail) => {
    const { review, state, result } = request;
    const isPending = state === "pending";
    return (
      <>
        <Heading back={href("approvals")}>
          <h2 class="grow">
            <Marked text={request.title} />
          </h2>
          <Effect effect={request.effect} />
        </Heading>
        <div class="page" ref={page}>
          <Facts
            facts={{
              Task: <TaskLink id={request.task} />,
              Agent: request.caller,
              Machine: request.elsewhere,
              Asked: <When time={request.createdAt} />,
              Expires: isPending && <When time={request.expiresAt} />,
              Checkout: !request.task && <code>{request.root}</code>,
            }}
          />
          {result?.output && (
            <Part title="Why it failed">
              <Plain text={result.output} />
            </Part>
          )}
          {review && <Delivery review={review} files={files} isPending={isPending} />}
          {review?.kind !== "merge" && (
            <Part title="What it would do">
              <Preview {...request} />
            </Part>
          )}
          <Part title="Why you are asked">
            <p>
              <Marked text={request.reason} />
            </p>
            <p class="quiet small">
              {review?.kind === "merge" && `${request.preview.split(":\n", 1)}. `}
              <code>{request.tool}</code> · <code>{request.id}</code>
            </p>
          </Part>
          <div class="end" />
        </div>
        {review && isPending && <UnsentReview task={review.task} commit={review.to} />}
        {isPending ? (
          <Decision
            request={request}
            page={page}
            isShown={!review || Boolean(files.data || files.error)}
            onDecided={decided}
          />
        ) : (
          <Outcome request={request} />
        )}
      </>
    );
  };
  return <Loaded from={resource}>{(read) => show(read.state === "pending" ? (answered ?? read) : read)}</Loaded>;
}
