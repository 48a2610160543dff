import { useLayoutEffect, useState } from "preact/hooks";
import type { ApprovalDetail } from "../../src/apps/http/console/wire.js";
import { useCell } from "../cell.js";
import { usePicked } from "../connection/live.js";
import { RepositoryName, TaskName, When } from "../parts/labels.js";
import { Detail, List, Row, Split } from "../parts/layout.js";
import { Empty } from "../parts/states.js";
import { href, navigate, type Route } from "../route.js";
import { StandingGrants } from "./grants.js";
import { askToNotify, permission } from "./notifications.js";
import { Request } from "./request.js";

const GRANTS = "grants";

function NoApprovals() {
  const allowed = useCell(permission);
  return (
    <Empty icon="approvals" title="Nothing waits for you">
      When an agent wants to do what your policy asks about, its diff or command shows here.
      {allowed === "granted" && " You also get a desktop notification."}
      {allowed === "default" && (
        <button type="button" onClick={askToNotify}>
          Turn on desktop notifications
        </button>
      )}
    </Empty>
  );
}

export function Approvals({ route: { id } }: { route: Route }) {
  const { waiting: all } = usePicked();
  const [answered, setAnswered] = useState<ApprovalDetail[]>([]);
  const waiting = all?.filter((request) => !answered.some((own) => own.id === request.id));
  const first = waiting?.[0]?.id;
  const last = answered.at(-1);

  // Put the first request's id in the URL, so that a change in the queue cannot swap the request being shown.
  useLayoutEffect(() => {
    if (!id && first && matchMedia("(min-width: 861px)").matches) navigate(href("approvals", first), { replace: true });
  }, [id, first]);

  const moveOn = (request: ApprovalDetail) => {
    setAnswered([...answered.slice(-20), request]);
    // Stay with a call that the yes has started, to show how it ends.
    if (
      location.hash.includes(request.id) &&
      (request.state !== "running" || waiting?.some((other) => other.id !== request.id))
    )
      navigate(href("approvals", waiting?.find((other) => other.id !== request.id)?.id));
  };
  const receipt = last && (
    <a class="receipt" aria-live="polite" href={href("approvals", last.id)}>
      <span class={`dot ${last.state === "denied" ? "bad" : "good"}`}>
        {last.state === "denied" ? "Denied" : "Approved"}
      </span>
      <code class="cut">{last.tool}</code>
    </a>
  );

  const grants = (
    <a class="group" href={href("approvals", GRANTS)} aria-current={id === GRANTS}>
      <strong>Standing grants</strong>
    </a>
  );

  if (!id && waiting?.length === 0)
    return (
      <List title="Approvals" aside={receipt}>
        {grants}
        <NoApprovals />
      </List>
    );
  return (
    <Split isOpen={id !== undefined}>
      <List title="Approvals" aside={receipt}>
        <div class="rows">
          {waiting?.map((request) => (
            <Row key={request.id} to={href("approvals", request.id)} isCurrent={request.id === id}>
              <strong class="two-lines">{request.title}</strong>
              <span class="line quiet small">
                <RepositoryName id={request.repository} />
                <span class="cut">
                  <TaskName id={request.task} />
                </span>
                <span class="last">
                  <When time={request.createdAt} />
                </span>
              </span>
            </Row>
          ))}
          {waiting?.length === 0 && <p class="loading">Nothing else waits.</p>}
        </div>
        {grants}
        <footer class="keys">
          <kbd>J</kbd> next <kbd>K</kbd> previous
        </footer>
      </List>
      <Detail>{id === GRANTS ? <StandingGrants /> : id && <Request key={id} id={id} onDecided={moveOn} />}</Detail>
    </Split>
  );
}
