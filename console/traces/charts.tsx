import { useState } from "preact/hooks";
import type { Chart } from "../../src/apps/http/console/wire.js";
import { count, day, duration, minute, plural } from "../format.js";
import { setFilters } from "../route.js";

const INITIAL_TOOLS = 6;

const percent = (share: number) => `${100 * share}%`;

function OverTime({ periods, from, to, stepMs }: Chart) {
  const byTime = new Map(periods.map((period) => [period.at, period]));
  const slots = Array.from({ length: (to - from) / stepMs + 1 }, (_, index) => from + index * stepMs);
  const peak = Math.max(1, ...periods.map(({ calls }) => calls));
  const total = (field: "calls" | "errors" | "interrupted") => periods.reduce((sum, period) => sum + period[field], 0);
  const label = (time: number) => (to - from > 12 * 3_600_000 ? `${day(time)} ${minute(time)}` : minute(time));
  const peakWords = `at most ${count(peak)} ${stepMs > 60_000 ? "an hour" : "a minute"}`;
  return (
    <figure class="over-time">
      <figcaption class="line">
        <span>
          <b>{count(total("calls"))}</b> calls
        </span>
        <span>
          <b class={total("errors") ? "bad" : ""}>{count(total("errors"))}</b> errors
        </span>
        {total("interrupted") > 0 && (
          <span>
            <b class="bad">{count(total("interrupted"))}</b> interrupted
          </span>
        )}
        {periods.length > 0 && <span class="small last">{peakWords}</span>}
      </figcaption>
      <div
        class={`columns ${slots.length > 60 ? "dense" : ""}`}
        role="img"
        aria-label={`Calls over time, ${peakWords}`}
      >
        {slots.map((at) => {
          const { calls = 0, errors = 0, interrupted = 0 } = byTime.get(at) ?? {};
          const words = `${plural(calls, "call")}, ${plural(errors, "error")}, ${count(interrupted)} interrupted`;
          return (
            <span key={at} title={`${label(at)}: ${words}`}>
              <i style={{ height: percent((calls - errors - interrupted) / peak) }} />
              <i class="bad" style={{ height: percent((errors + interrupted) / peak) }} />
            </span>
          );
        })}
      </div>
      <div class="line small">
        {label(from)} <span class="last">now</span>
      </div>
    </figure>
  );
}

function ByTool({ tools }: Chart) {
  const [isWhole, setWhole] = useState(false);
  const most = tools[0]?.calls ?? 1;
  // Latencies span milliseconds to minutes, so their bars are on a log scale.
  const longest = Math.log(2 + Math.max(0, ...tools.map(({ p95Ms }) => p95Ms ?? 0)));
  const scaled = (ms: number | null) => (ms === null ? 0 : Math.log(2 + ms) / longest);
  const hasInterrupted = tools.some(({ interrupted }) => interrupted > 0);
  if (tools.length === 0) return <p class="loading">No call ended in this time.</p>;
  return (
    <div class="by-tool">
      <table>
        <thead>
          <tr>
            <th>Tool</th>
            <th class="number">Calls</th>
            <td class="drawn" />
            <th class="number">Errors</th>
            {hasInterrupted && <th class="number">Interrupted</th>}
            <th class="number">Median</th>
            <th class="number">p95</th>
            <td class="drawn" />
          </tr>
        </thead>
        <tbody>
          {tools
            .slice(0, isWhole ? undefined : INITIAL_TOOLS)
            .map(({ tool, calls, errors, interrupted, p50Ms, p95Ms }) => (
              <tr key={tool}>
                <th scope="row">
                  <button type="button" class="mono cut" onClick={() => setFilters({ tool, before: null })}>
                    {tool}
                  </button>
                </th>
                <td class="number">{count(calls)}</td>
                <td class="drawn">
                  <span class="meter">
                    <i style={{ width: percent((calls - errors - interrupted) / most) }} />
                    {errors + interrupted > 0 && (
                      <i class="bad" style={{ width: percent((errors + interrupted) / most) }} />
                    )}
                  </span>
                </td>
                <td class={`number ${errors ? "bad" : "quiet"}`}>{count(errors)}</td>
                {hasInterrupted && <td class={`number ${interrupted ? "bad" : "quiet"}`}>{count(interrupted)}</td>}
                <td class="number">{p50Ms !== null && duration(p50Ms)}</td>
                <td class="number">{p95Ms !== null && duration(p95Ms)}</td>
                <td class="drawn">
                  <span class="meter quiet" title="The median and the 95th percentile, on a log scale">
                    {p50Ms !== null && <i style={{ width: percent(scaled(p50Ms)) }} />}
                    <i class="faint" style={{ width: percent(scaled(p95Ms) - scaled(p50Ms)) }} />
                  </span>
                </td>
              </tr>
            ))}
        </tbody>
      </table>
      {tools.length > INITIAL_TOOLS && (
        <button type="button" class="more" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Fewer tools" : `All ${tools.length} tools`}
        </button>
      )}
    </div>
  );
}

export function Charts({ chart }: { chart: Chart }) {
  return (
    <div class="charts">
      <OverTime {...chart} />
      <ByTool {...chart} />
    </div>
  );
}
