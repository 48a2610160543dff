import { useRef, useState } from "preact/hooks";
import type { ApprovalDetail } from "../../src/apps/http/console/wire.js";
import { useResource } from "../connection/resource.js";
import { Changes, Marked, Plain } from "../parts/code.js";
import { Effect, TaskLink, type Tone, When } from "../parts/labels.js";
import { Facts, Heading, Part } from "../parts/layout.js";
import { Loaded } from "../parts/states.js";
import { href, pathOf } from "../route.js";
import { Decision } from "./decision.js";

function outcomeOf({ state, decidedBy, note }: ApprovalDetail): [Tone, string, string] {
  if (state === "denied") return ["bad", `Denied by ${decidedBy}.`, note || "No reason was given."];
  if (state === "approved") return ["good", `Approved by ${decidedBy}.`, "It runs when the agent repeats its call."];
  if (state === "used") return ["good", `Approved by ${decidedBy}.`, "It has been used, or became a standing grant."];
  return ["quiet", "This request has expired.", "If the agent repeats its call, a new one is made."];
}

function Outcome({ request }: { request: ApprovalDetail }) {
  const [tone, what, more] = outcomeOf(request);
  return (
    <footer class="decision">
      <p class={`notice ${tone}`} role="status">
        <strong>{what}</strong> {more}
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
  const page = useRef<HTMLDivElement>(null);
  const decided = (request: ApprovalDetail) => {
    setAnswered(request);
    onDecided(request);
  };
  const show = (request: ApprovalDetail) => (
    <>
      <Heading back={href("approvals")}>
        <h2 class="mono">{request.tool}</h2>
        <Effect effect={request.effect} />
        <code class="quiet small last">{request.id}</code>
      </Heading>
      <div class="page" ref={page}>
        <p class="lead">
          <Marked text={request.reason} />
        </p>
        <Facts
          facts={{
            Task: <TaskLink id={request.task} />,
            Agent: request.caller,
            Machine: request.elsewhere,
            Asked: <When time={request.createdAt} />,
            Expires: request.state === "pending" && <When time={request.expiresAt} />,
            Checkout: !request.task && <code>{request.root}</code>,
          }}
        />
        <Part title="What it would do">
          <Preview {...request} />
        </Part>
        {request.state === "pending" && request.covers.length > 0 && (
          <Part title="Approving more than once also covers">
            <Plain text={request.covers.join("\n")} />
          </Part>
        )}
        <div class="end" />
      </div>
      {request.state === "pending" ? (
        <Decision request={request} page={page} onDecided={decided} />
      ) : (
        <Outcome request={request} />
      )}
    </>
  );
  return <Loaded from={resource}>{(read) => show(read.state === "pending" ? (answered ?? read) : read)}</Loaded>;
}
