import type { ToolDetail } from "../../src/apps/http/console/wire.js";
import { useResource } from "../connection/resource.js";
import { duration } from "../format.js";
import { Json, Marked, Plain } from "../parts/code.js";
import { Effect, When } from "../parts/labels.js";
import { Facts, Heading, Part } from "../parts/layout.js";
import { Loaded } from "../parts/states.js";
import { href, pathOf } from "../route.js";

/** Says what is known to keep agents from using a tool. The console cannot see their variables or their PATH. */
function Availability({ lack, lastCall }: ToolDetail) {
  if (lack?.isForAll)
    return (
      <p class="notice warn">
        <strong>Unavailable: {lack.message}.</strong> {lack.next}
      </p>
    );
  return (
    <>
      {lastCall?.refusal && (
        <p class="notice warn">
          <strong>Its last call could not run.</strong> {lastCall.refusal}
        </p>
      )}
      {lack && (
        <p class="notice info">
          <strong>Depends on the agent's environment.</strong> Where the console runs, {lack.message.replace(/\.$/, "")}
          . An agent may have other variables and another PATH. If it lacks this too: {lack.next}
        </p>
      )}
    </>
  );
}

export function Tool({ name, back }: { name: string; back: string }) {
  return (
    <Loaded from={useResource<ToolDetail>(pathOf("tools", name), { everyMs: 5000 })}>
      {(tool) => (
        <>
          <Heading back={back}>
            <h2 class="mono">{tool.name}</h2>
            <Effect effect={tool.effect} />
            <a class="last" href={href("traces", null, { tool: tool.name })}>
              Traces
            </a>
          </Heading>
          <div class="page">
            <p class="lead prose">
              <Marked text={tool.description} />
            </p>
            <Availability {...tool} />
            <Facts
              facts={{
                "Last call": tool.lastCall && (
                  <a href={href("traces", tool.lastCall.id)}>
                    <When time={tool.lastCall.startedAt} />, by {tool.lastCall.caller}
                  </a>
                ),
                Core: tool.core ? "Yes: steering lists it" : "No: found by search",
                Source: tool.source,
                Category: tool.category,
                Timeout: duration(tool.timeout * 1000),
              }}
            />
            <Part title="Signature">
              <Plain text={tool.signature} />
            </Part>
            {tool.notes && (
              <Part title="Notes">
                <p class="prose">{tool.notes}</p>
              </Part>
            )}
            {tool.example && (
              <Part title="Example">
                <Json value={tool.example} />
              </Part>
            )}
            <Part title="Input schema">
              <Json value={tool.inputSchema} />
            </Part>
          </div>
        </>
      )}
    </Loaded>
  );
}
