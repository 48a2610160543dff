import { useState } from "preact/hooks";
import type { Chart, TracePage } from "../../src/apps/http/console/wire.js";
import { useResource } from "../connection/resource.js";
import { useKeys } from "../keys.js";
import { Choice, Search, TaskChoice } from "../parts/filters.js";
import { Detail, List } from "../parts/layout.js";
import { Empty, Loaded } from "../parts/states.js";
import { href, navigate, type Route, setFilters, withQuery } from "../route.js";
import { Charts } from "./charts.js";
import { STATUSES } from "./status.js";
import { TraceRow } from "./timeline.js";
import { TraceDetail } from "./trace.js";

const RANGES = { "": "Last hour", day: "Last day", week: "Last week" };
const STATUS_NAMES = Object.fromEntries(Object.entries(STATUSES).map(([status, { label }]) => [status, label]));

function NoCalls({ isFiltered }: { isFiltered: boolean }) {
  return isFiltered ? (
    <Empty icon="traces" title="No call fits these filters">
      <a href={href("traces")}>Show all calls</a>
    </Empty>
  ) : (
    <Empty icon="traces" title="No calls yet">
      Every call of every agent shows here as it happens. Try <code>toolcrib call git.status</code>.
    </Empty>
  );
}

export function Traces({ route: { id, query } }: { route: Route }) {
  const { tool = "", status, task, before, range } = query;
  const [isPaused, setPaused] = useState(false);
  // The tool filter matches by prefix until it is the whole name of a tool that was called.
  const start = tool.trim().replace(/\*$/, "").toLowerCase();
  const charting = { everyMs: isPaused ? null : 2000, keep: true };
  const all = useResource<Chart>(withQuery("usage", { range }), charting);
  const isWhole = !tool.endsWith("*") && all.data?.tools.some((known) => known.tool.toLowerCase() === start);
  const filter = { tool: start && (isWhole ? start : `${start}*`), status, task, before };
  const narrowed = useResource<Chart>(start ? withQuery("usage", { tool: filter.tool, range }) : undefined, charting);
  const chart = (start && narrowed.data) || all.data;
  const page = useResource<TracePage>(withQuery("traces", filter), { everyMs: isPaused ? null : 500, keep: true });
  const narrow = (name: string) => (value: string) => setFilters({ [name]: value, before: null });
  useKeys({ Escape: () => id && navigate(href("traces", null, query)), p: () => setPaused(!isPaused) });

  const controls = (
    <span class="line last">
      <Choice label="Time span of the charts" value={range} options={RANGES} onChange={narrow("range")} />
      <button type="button" onClick={() => setPaused(!isPaused)}>
        {isPaused ? "Resume" : "Pause"} <kbd>P</kbd>
      </button>
    </span>
  );
  return (
    <div class={`split timeline ${id ? "is-open" : ""}`}>
      <List title="Traces" aside={controls}>
        <div class="rows">
          {chart && all.data?.tools[0] && <Charts chart={chart} />}
          <div class="filters">
            <Search label="Tool" hint="Tool, or the start of its name" value={tool} onChange={narrow("tool")} />
            <Choice
              label="Status"
              value={status}
              options={{ "": "Any status", ...STATUS_NAMES }}
              onChange={narrow("status")}
            />
            <TaskChoice value={task} onChange={narrow("task")} />
          </div>
          <Loaded from={page}>
            {({ traces, older }) => (
              <>
                {traces.map((trace) => (
                  <TraceRow key={trace.id} trace={trace} />
                ))}
                {traces.length === 0 && <NoCalls isFiltered={Object.values(filter).some(Boolean)} />}
                <nav class="paging" aria-label="Pages">
                  {before && <a href={href("traces", id, { ...query, before: null })}>← Newest</a>}
                  {older && (
                    <a
                      class="last"
                      href={href("traces", id, { ...query, before: older })}
                      onClick={({ currentTarget }) => currentTarget.closest(".rows")?.scrollTo(0, 0)}
                    >
                      Older →
                    </a>
                  )}
                </nav>
              </>
            )}
          </Loaded>
        </div>
      </List>
      {id && (
        <Detail>
          <TraceDetail key={id} id={id} query={query} />
        </Detail>
      )}
    </div>
  );
}
