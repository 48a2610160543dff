import { useLayoutEffect } from "preact/hooks";
import { ALL, type TaskSummary, type Work } from "../../src/apps/http/console/wire.js";
import { useCell } from "../cell.js";
import { picked } from "../connection/api.js";
import { live } from "../connection/live.js";
import { useResource } from "../connection/resource.js";
import { plural } from "../format.js";
import { RepositoryName, Tag } from "../parts/labels.js";
import { Detail, Heading, List, Row, Split } from "../parts/layout.js";
import { Empty, Loaded } from "../parts/states.js";
import { QuestionForm } from "../review/question.js";
import { href, navigate, type Route } from "../route.js";
import { NewTask } from "./new-task.js";
import { RepositoryOverview, StreamOverview } from "./overview.js";
import { Task } from "./task.js";
import { Agent, isUnderWay, NeedTag, State, VerificationStatus } from "./task-status.js";

const NEW_TASK = (
  <button type="button" class="last" onClick={() => navigate(href("tasks", "new"))}>
    New task
  </button>
);

function TaskRow({ task, isCurrent }: { task: TaskSummary; isCurrent: boolean }) {
  const { id, title, repository, state, needs, changedFiles, overlaps, processes, isLoading } = task;
  const [need] = needs;
  return (
    <Row to={href("tasks", id)} isCurrent={isCurrent}>
      <span class="line">
        <strong class="cut grow">{title}</strong>
        {need ? <NeedTag need={need} /> : !["open", "in use"].includes(state) && <State task={task} />}
      </span>
      {need && <span class="two-lines">{need.text}</span>}
      <span class="line wrap quiet small">
        <RepositoryName id={repository} />
        <Agent task={task} />
        {isUnderWay(task) && !isLoading && (
          <>
            <VerificationStatus task={task} />
            <span>{plural(changedFiles, "file")}</span>
          </>
        )}
        {overlaps.length > 0 && <span class="warn">{plural(overlaps.length, "overlap")}</span>}
        {processes.length > 0 && <span>{processes.length} running</span>}
      </span>
    </Row>
  );
}

function TaskList({ work, route: { id, query } }: { work: Work; route: Route }) {
  const { streams, tasks, needs, finished, problems } = work;
  const isAll = useCell(picked) === ALL;
  const stream = streams.find(({ name }) => name === query.stream);
  const needy = tasks.filter((task) => task.needs.length > 0);
  const busy = tasks.filter((task) => task.needs.length === 0 && isUnderWay(task));
  const merged = tasks.filter((task) => task.needs.length === 0 && !isUnderWay(task));
  const isOpen = Boolean(id || stream || query.notes);
  const first = work.isLoading ? undefined : (needy[0] ?? (isAll ? tasks[0] : undefined))?.id;
  useLayoutEffect(() => {
    if (!isOpen && first && matchMedia("(min-width: 861px)").matches) navigate(href("tasks", first), { replace: true });
  }, [isOpen, first]);
  const rows = (some: TaskSummary[]) =>
    some.map((task) => <TaskRow key={task.id} task={task} isCurrent={task.id === id} />);
  return (
    <Split isOpen={isOpen}>
      <List
        title="Tasks"
        aside={
          <>
            <span class="quiet small">{tasks.filter(isUnderWay).length} open</span>
            {NEW_TASK}
          </>
        }
      >
        <div class="rows">
          {problems.map((problem) => (
            <p key={problem} class="notice bad">
              {problem}
            </p>
          ))}
          {needs.length + needy.length > 0 && (
            <h2 class="group urgent">
              Needs you <span class="last">{needs.length + needy.length}</span>
            </h2>
          )}
          {needs.map((need) => (
            <Row
              key={need.id}
              to={href(need.kind === "approval" ? "approvals" : "tasks", need.id)}
              isCurrent={need.id === id}
            >
              <span class="line">
                <strong class="cut grow">No task</strong>
                <NeedTag need={need} />
              </span>
              <span class="two-lines">{need.text}</span>
              <span class="quiet small">
                <RepositoryName id={need.repository} />
              </span>
            </Row>
          ))}
          {rows(needy)}
          {isAll ? (
            busy.length > 0 && <h2 class="group">Under way</h2>
          ) : (
            <a class="group" href={href("tasks", null, { notes: "repo" })} aria-current={!id && !stream} data-row>
              <strong>Repository</strong>
            </a>
          )}
          {rows(busy.filter((task) => !streams.some(({ name }) => name === task.stream)))}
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
              {rows(busy.filter((task) => task.stream === name))}
            </div>
          ))}
          {merged.length + finished.length > 0 && <h2 class="group">Done</h2>}
          {rows(merged)}
          {finished.map((task) => (
            <Row key={task.id} to={href("tasks", task.id)} isCurrent={task.id === id}>
              <span class="line quiet">
                <span class="cut grow">{task.title}</span>
                <RepositoryName id={task.repository} />
                <Tag tone={task.isMerged ? "good" : "quiet"}>{task.isMerged ? "merged" : "closed"}</Tag>
              </span>
            </Row>
          ))}
        </div>
      </List>
      <Detail>
        {id === "new" ? (
          <NewTask streams={streams} />
        ) : id?.startsWith("ask_") ? (
          <>
            <Heading back={href("tasks")}>
              <h2>A question for you</h2>
            </Heading>
            <div class="page">
              <QuestionForm key={id} id={id} />
            </div>
          </>
        ) : (
          id && <Task key={id} id={id} summary={tasks.find((task) => task.id === id)} />
        )}
        {!id &&
          !isAll &&
          (stream ? <StreamOverview stream={stream} work={work} /> : <RepositoryOverview work={work} />)}
      </Detail>
    </Split>
  );
}

export function WorkView({ route }: { route: Route }) {
  // A link may lead to a task in a repository that is not the picked one.
  const home = useCell(live).tasks.find(({ id }) => id === route.id)?.repository;
  useLayoutEffect(() => {
    if (home && picked.value !== ALL) picked.set(home);
  }, [home]);
  const isEmpty = ({ tasks, streams, notes, needs, finished, problems }: Work) =>
    [tasks, streams, notes, needs, finished, problems].every(({ length }) => length === 0);
  return (
    <Loaded
      from={useResource<Work>("work", {
        everyMs: 700,
        isPartial: ({ isLoading }) => isLoading,
        isChanging: ({ tasks }) => tasks.some(({ run }) => run?.state === "queued" || run?.state === "working"),
      })}
    >
      {(work) =>
        route.id || !isEmpty(work) ? (
          <TaskList work={work} route={route} />
        ) : (
          <List title="Tasks" aside={NEW_TASK}>
            <Empty icon="tasks" title="No open tasks">
              A task gives an agent its own branch and worktree. Start one here, or run{" "}
              <code>toolcrib run "Fix the login" --host claude</code>.
            </Empty>
          </List>
        )
      }
    </Loaded>
  );
}
