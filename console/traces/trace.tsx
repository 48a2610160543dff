import type { TraceDetail as Detail, Trace, TracePage } from "../../src/apps/http/console/wire.js";
import { useResource } from "../connection/resource.js";
import { duration, moment, parseJson } from "../format.js";
import { Json, Plain } from "../parts/code.js";
import { Effect, TaskLink } from "../parts/labels.js";
import { Facts, Heading, Part } from "../parts/layout.js";
import { Loaded } from "../parts/states.js";
import { href, pathOf, type Route, withQuery } from "../route.js";
import { STATUSES, Status } from "./status.js";
import { makesCalls } from "./timeline.js";

type Query = Route["query"];

/** Draws each inner call as a bar on the timeline of its parent call. */
function Waterfall({ parent, query }: { parent: Trace; query: Query }) {
  const { data } = useResource<TracePage>(withQuery("traces", { parent: parent.id }));
  const whole = Math.max(1, parent.durationMs ?? Date.now() - parent.startedAt);
  const share = (ms: number) => `${Math.min(99, (100 * ms) / whole)}%`;
  if (!data?.traces.length) return null;
  return (
    <Part title={data.older ? "The last inner calls" : "Inner calls"}>
      <div class="waterfall">
        {data.traces.toReversed().map(({ id, tool, status, startedAt, durationMs }) => (
          <a key={id} href={href("traces", id, query)}>
            <code class="cut">{tool}</code>
            <span class={`meter ${STATUSES[status].tone}`} role="img" aria-label={STATUSES[status].label}>
              <i style={{ marginLeft: share(startedAt - parent.startedAt), width: share(durationMs ?? whole) }} />
            </span>
            <span class="number quiet">{durationMs !== null && duration(durationMs)}</span>
          </a>
        ))}
      </div>
    </Part>
  );
}

function ApprovalLinks({ ids }: { ids: string }) {
  return (
    <span class="links">
      {ids.split(" ").map((id) => (
        <code key={id}>{id.startsWith("apr_") ? <a href={href("approvals", id)}>{id}</a> : id}</code>
      ))}
    </span>
  );
}

function ArtifactLinks({ artifacts }: Pick<Detail, "artifacts">) {
  return (
    <span class="links">
      {artifacts.map(({ id, name }) => (
        <a key={id} href={href("artifacts", id)}>
          {name}
        </a>
      ))}
    </span>
  );
}

/** Long output scrolls, and opens at its last line, where the cause of a failure usually is. */
function Output({ text }: { text: string }) {
  return (
    <div class="output">
      <Plain text={text} />
    </div>
  );
}

export function TraceDetail({ id, query }: { id: string; query: Query }) {
  const resource = useResource<Detail>(pathOf("traces", id));
  const back = href("traces", null, query);
  return (
    <>
      <Heading back={back}>
        <h2 class="mono">{resource.data?.tool}</h2>
        {resource.data?.effect && <Effect effect={resource.data.effect} />}
        <a class="last wide-only" href={back}>
          Close <kbd>Esc</kbd>
        </a>
      </Heading>
      <div class="page">
        <Loaded from={resource}>
          {(trace) => (
            <>
              {trace.errorMessage && (
                <p class="notice bad">
                  <strong>{trace.errorCode}</strong> {trace.errorMessage}
                </p>
              )}
              <Facts
                facts={{
                  Status: <Status status={trace.status} />,
                  Took: trace.durationMs !== null && duration(trace.durationMs),
                  Started: moment(trace.startedAt),
                  Caller: trace.caller,
                  Task: <TaskLink id={trace.task} />,
                  "Made by": trace.parent && <a href={href("traces", trace.parent, query)}>The outer call</a>,
                  Approval: trace.approvedBy && <ApprovalLinks ids={trace.approvedBy} />,
                  Artifacts: trace.artifacts.length > 0 && <ArtifactLinks artifacts={trace.artifacts} />,
                  Trace: <code>{trace.id}</code>,
                }}
              />
              {trace.output && (
                <Part title="The end of its output">
                  <Output text={trace.output} />
                </Part>
              )}
              {makesCalls(trace) && <Waterfall parent={trace} query={query} />}
              <Part title="Input">
                <Json value={parseJson(trace.input)} />
              </Part>
              {trace.result && (
                <Part title="Result">
                  <Json value={parseJson(trace.result)} />
                </Part>
              )}
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}
