import type { Stream, Work } from "../../src/apps/http/console/wire.js";
import { plural } from "../format.js";
import { When } from "../parts/labels.js";
import { Facts, Heading, Part } from "../parts/layout.js";
import { href } from "../route.js";
import { isUnderWay, Notes } from "./task-status.js";

export function StreamOverview({ stream, work }: { stream: Stream; work: Work }) {
  const { name, base, ahead, behind, merges } = stream;
  const tasks = work.tasks.filter((task) => task.stream === name && isUnderWay(task));
  const overlapping = new Set(tasks.flatMap(({ overlaps }) => overlaps.map(({ file }) => file)));
  return (
    <>
      <Heading back={href("tasks")}>
        <h2>Stream {name}</h2>
      </Heading>
      <div class="page">
        <Facts
          facts={{
            "Open tasks": String(tasks.length),
            [`Ahead of ${base}`]: plural(ahead, "commit"),
            [`Behind ${base}`]: plural(behind, "commit"),
            Overlaps: plural(overlapping.size, "file"),
          }}
        />
        <Part title="Decisions">
          <Notes notes={work.notes.filter(({ scope, subject }) => scope === "stream" && subject === name)} />
        </Part>
        {merges.length > 0 && (
          <Part title="Recent merges">
            <ul class="items">
              {merges.map(({ id, title, mergedAt }) => (
                <li key={id}>
                  <a href={href("tasks", id)}>{title}</a>
                  <span class="quiet small last">{mergedAt && <When time={mergedAt} />}</span>
                </li>
              ))}
            </ul>
          </Part>
        )}
      </div>
    </>
  );
}

export function RepositoryOverview({ work: { tasks, streams, notes } }: { work: Work }) {
  return (
    <>
      <Heading back={href("tasks")}>
        <h2>Repository</h2>
      </Heading>
      <div class="page">
        <Facts
          facts={{
            "Open tasks": String(tasks.filter(isUnderWay).length),
            Streams: String(streams.length),
            "Failing checks": plural(tasks.filter(({ verification }) => verification?.passed === false).length, "task"),
            Overlapping: plural(tasks.filter(({ overlaps }) => overlaps.length > 0).length, "task"),
          }}
        />
        <Part title="Notes for every agent">
          <Notes notes={notes.filter(({ scope }) => scope === "repo")} />
        </Part>
      </div>
    </>
  );
}
