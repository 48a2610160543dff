import type { TaskSummary, Work } from "../../src/apps/http/console/wire.js";
import { useCell } from "../cell.js";
import { live } from "../connection/live.js";
import { useResource } from "../connection/resource.js";
import { plural } from "../format.js";
import { Tag } from "../parts/labels.js";
import { Detail, List, Row, Split } from "../parts/layout.js";
import { Empty, Loaded } from "../parts/states.js";
import { href, type Route } from "../route.js";
import { RepositoryOverview, StreamOverview } from "./overview.js";
import { Task } from "./task.js";
import { State, VerificationStatus } from "./task-status.js";

function TaskRow({ task, isCurrent }: { task: TaskSummary; isCurrent: boolean }) {
  const { id, title, changedFiles, overlaps, processes } = task;
  const waits = useCell(live).waiting?.some((request) => request.task === id);
  return (
    <Row to={href("tasks", id)} isCurrent={isCurrent}>
      <span class="line">
        <strong class="cut grow">{title}</strong>
        {waits && <Tag tone="warn">waits for you</Tag>}
        {(!waits || task.state !== "open") && <State task={task} />}
      </span>
      <span class="line wrap quiet small">
        <VerificationStatus task={task} />
        <span>{plural(changedFiles, "file")}</span>
        {overlaps.length > 0 && <span class="warn">{plural(overlaps.length, "overlap")}</span>}
        {processes.length > 0 && <span>{processes.length} running</span>}
      </span>
    </Row>
  );
}

function TaskList({ work, route: { id, query } }: { work: Work; route: Route }) {
  const { streams, tasks } = work;
  const stream = streams.find(({ name }) => name === query.stream);
  const rows = (some: TaskSummary[]) =>
    some.map((task) => <TaskRow key={task.id} task={task} isCurrent={task.id === id} />);
  return (
    <Split isOpen={Boolean(id || stream || query.notes)}>
      <List title="Tasks" aside={<span class="quiet small last">{tasks.length} open</span>}>
        <div class="rows">
          <a class="group" href={href("tasks", null, { notes: "repo" })} aria-current={!id && !stream} data-row>
            <strong>Repository</strong>
          </a>
          {rows(tasks.filter((task) => !streams.some(({ name }) => name === task.stream)))}
          {streams.map(({ name, ahead, behind }) => (
            <div key={name}>
              <a
                class="group"
                href={href("tasks", null, { stream: name })}
                aria-current={name === stream?.name}
                data-row
              >
                <strong class="cut">Stream {name}</strong>
                <span class="last">
                  {ahead} ahead, {behind} behind
                </span>
              </a>
              {rows(tasks.filter((task) => task.stream === name))}
            </div>
          ))}
        </div>
      </List>
      <Detail>
        {id && <Task key={id} id={id} summary={tasks.find((task) => task.id === id)} />}
        {!id && (stream ? <StreamOverview stream={stream} work={work} /> : <RepositoryOverview work={work} />)}
      </Detail>
    </Split>
  );
}

export function WorkView({ route }: { route: Route }) {
  return (
    <Loaded from={useResource<Work>("work", { everyMs: 1500 })}>
      {(work) =>
        route.id || work.tasks.length + work.streams.length + work.notes.length > 0 ? (
          <TaskList work={work} route={route} />
        ) : (
          <List title="Tasks">
            <Empty icon="tasks" title="No open tasks">
              A task gives an agent its own branch and worktree. Ask an agent to start one, or run{" "}
              <code>toolcrib start "Fix the login" -- claude</code>.
            </Empty>
          </List>
        )
      }
    </Loaded>
  );
}
