import { useState } from "preact/hooks";
import type { Trace, TracePage } from "../../src/apps/http/console/wire.js";
import { useResource } from "../connection/resource.js";
import { clock, day, duration, moment, parseJson } from "../format.js";
import { Icon } from "../parts/icon.js";
import { TaskName } from "../parts/labels.js";
import { Loaded } from "../parts/states.js";
import { href, useRoute, withQuery } from "../route.js";
import { Status } from "./status.js";

export const makesCalls = ({ tool }: Trace): boolean => tool === "batch" || tool === "code.run";

/** One line about a call: its error, or else its input's strings. Placeholders such as "(1.2 KiB)" are left out. */
function summaryOf({ input, errorMessage }: Trace): string {
  if (errorMessage) return errorMessage;
  const value = parseJson(input);
  const words = (item: unknown): string[] =>
    typeof item === "object" && item ? Object.values(item).flatMap(words) : typeof item === "string" ? [item] : [];
  return words(value)
    .filter((word) => !/^\([\d.]+ \w+\)$/.test(word))
    .join("  ");
}

function InnerCalls({ parent, before }: { parent: string; before?: string }) {
  const [wantsMore, setWantsMore] = useState(false);
  return (
    <Loaded from={useResource<TracePage>(withQuery("traces", { parent, before }))}>
      {({ traces, older }) => (
        <>
          {older && wantsMore && <InnerCalls parent={parent} before={older} />}
          {older && !wantsMore && (
            <button type="button" class="more" onClick={() => setWantsMore(true)}>
              Earlier inner calls
            </button>
          )}
          {traces.length === 0 && <p class="loading">It made no calls.</p>}
          {traces.toReversed().map((trace) => (
            <TraceRow key={trace.id} trace={trace} />
          ))}
        </>
      )}
    </Loaded>
  );
}

export function TraceRow({ trace }: { trace: Trace }) {
  const { id, tool, status, task, startedAt, durationMs } = trace;
  const route = useRoute();
  const [isOpen, setOpen] = useState(false);
  const isToday = new Date(startedAt).toDateString() === new Date().toDateString();
  return (
    <>
      <div class="trace">
        {makesCalls(trace) && (
          <button
            type="button"
            aria-label={`Inner calls of ${tool}`}
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
          >
            <Icon name="open" />
          </button>
        )}
        <a href={href("traces", id, route.query)} aria-current={id === route.id} data-row>
          <time class="quiet" title={moment(startedAt)}>
            {isToday ? clock(startedAt) : day(startedAt)}
          </time>
          <code class="tool cut">{tool}</code>
          <span class={`gist cut ${status === "error" ? "bad" : "quiet"}`}>{summaryOf(trace)}</span>
          <span class="task quiet cut">{task && <TaskName id={task} />}</span>
          <Status status={status} />
          <span class="number quiet">{durationMs !== null && duration(durationMs)}</span>
        </a>
      </div>
      {isOpen && (
        <div class="inner">
          <InnerCalls parent={id} />
        </div>
      )}
    </>
  );
}
