import { useState } from "preact/hooks";
import type { RunDetail } from "../../src/apps/http/console/wire.js";
import { useResource, useSending } from "../connection/resource.js";
import { clock } from "../format.js";
import { Marked } from "../parts/code.js";
import { Part } from "../parts/layout.js";
import { Failure, Loaded } from "../parts/states.js";
import { pathOf } from "../route.js";

const ENTRIES_AT_FIRST = 12;
const LABELS = { prompt: "You", said: "Agent", tool: "Tool", result: "", note: "Host", end: "End" };
const STATES = {
  queued: ["quiet", "waits for its turn"],
  working: ["info", "is working"],
  ended: ["good", "has ended its turn"],
  failed: ["bad", "has failed"],
  stopped: ["quiet", "was stopped"],
};

const isActive = ({ state }: RunDetail) => state === "queued" || state === "working";

/** What the agent of a run says and does. Once it has ended, that is folded behind its last message. */
export function Run({ task }: { task: string }) {
  const path = `${pathOf("tasks", task)}/run`;
  const [limit, setLimit] = useState<number>();
  const resource = useResource<RunDetail>(`${path}?limit=${limit ?? ENTRIES_AT_FIRST}`, {
    everyMs: 700,
    keep: true,
    isChanging: isActive,
  });
  const { send, fault, isSending } = useSending();
  const show = (run: RunDetail) => {
    const [tone, words] = STATES[run.state];
    const isFolded = limit === undefined && run.state === "ended" && run.summary !== "";
    return (
      <div class="stack">
        <p class="line wrap run-state">
          <span class={`dot ${tone}`}>
            {run.host} {words}
          </span>
          <span class="quiet small usage">{run.usage}</span>
          {(isFolded || run.hasMore) && (
            <button type="button" class="more" onClick={() => setLimit((limit ?? ENTRIES_AT_FIRST) * 8)}>
              {isFolded ? "Show what it did" : "Show earlier steps"}
            </button>
          )}
          {isActive(run) && (
            <button type="button" class="danger" aria-disabled={isSending} onClick={() => send(`${path}/stop`, {})}>
              Stop the run
            </button>
          )}
        </p>
        {fault && <Failure fault={fault} />}
        {isFolded ? (
          <p class="block prose">
            <Marked text={run.summary} />
          </p>
        ) : (
          run.entries.length > 0 && (
            <ol class="block run">
              {run.entries.map(({ at, kind, text, isError }, index) => (
                <li key={index} class={kind} title={clock(at)}>
                  <span class="quiet small">{LABELS[kind]}</span>
                  <span class={isError ? "prose bad" : "prose"}>
                    <Marked text={text} />
                  </span>
                </li>
              ))}
            </ol>
          )
        )}
      </div>
    );
  };
  return (
    <Part title="Run">
      <Loaded from={resource}>{show}</Loaded>
    </Part>
  );
}
