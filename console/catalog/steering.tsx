import type { Steering } from "../../src/apps/http/console/wire.js";
import { useResource } from "../connection/resource.js";
import { count } from "../format.js";
import { Marked } from "../parts/code.js";
import { TaskChoice } from "../parts/filters.js";
import { List } from "../parts/layout.js";
import { Loaded } from "../parts/states.js";
import { type Route, setFilters, withQuery } from "../route.js";

export function SteeringView({ route: { query } }: { route: Route }) {
  const resource = useResource<Steering>(withQuery("steering", { task: query.task }), { everyMs: 10_000 });
  const choice = (
    <span class="line last">
      <TaskChoice none="Without a task" value={query.task} onChange={(task) => setFilters({ task })} />
    </span>
  );
  return (
    <List title="Steering" aside={choice}>
      <div class="page">
        <Loaded from={resource}>
          {({ text, bytes, limit }) => (
            <>
              <p class="line wrap quiet">
                <span>
                  What <code>get_steering</code> gives an agent now, word for word.
                </span>
                <span class="small last">
                  {count(bytes)} of {count(limit)} bytes
                </span>
              </p>
              {text.includes("(unavailable here)") && (
                <p class="notice info">
                  "Unavailable here" is true where the console runs. An agent may have other variables and another PATH.
                </p>
              )}
              <pre class="block steering">
                {text
                  .split(/^(#+ .*)$/m)
                  .map((part, index) => (index % 2 ? <b key={index}>{part}</b> : <Marked key={index} text={part} />))}
              </pre>
            </>
          )}
        </Loaded>
      </div>
    </List>
  );
}
