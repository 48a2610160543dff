import type { ToolDetail } from "../../src/apps/http/console/wire.js";
import { useResource } from "../connection/resource.js";
import { duration } from "../format.js";
import { Json, Marked, Plain } from "../parts/code.js";
import { Effect } from "../parts/labels.js";
import { Facts, Heading, Part } from "../parts/layout.js";
import { Loaded } from "../parts/states.js";
import { href, pathOf } from "../route.js";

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
            {tool.lack && (
              <p class="notice warn">
                <strong>Unavailable: {tool.lack.message}.</strong> {tool.lack.next}
              </p>
            )}
            <Facts
              facts={{
                Available: tool.lack ? <span class="dot warn">no</span> : <span class="dot good">yes</span>,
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
