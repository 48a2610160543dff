import type { TaskDetail, TaskSummary } from "../../src/apps/http/console/wire.js";
import { useResource } from "../connection/resource.js";
import { plural } from "../format.js";
import { Changes } from "../parts/code.js";
import { Tag, TaskLink, When } from "../parts/labels.js";
import { Facts, Heading, Part } from "../parts/layout.js";
import { Loaded } from "../parts/states.js";
import { href, pathOf } from "../route.js";
import { Notes, State, VerificationStatus } from "./task-status.js";
import { Timeline } from "./timeline.js";

const MAX_OVERLAPS = 50;

function Summary({ task }: { task: TaskSummary }) {
  const { overlaps, processes, uncommittedFiles } = task;
  return (
    <>
      {task.elsewhere && (
        <p class="notice info">
          <strong>Its worktree is on {task.elsewhere}.</strong> Only commits that this clone has are shown. Once its
          branch is pushed, <code>toolcrib resume {task.id}</code> takes it over here.
        </p>
      )}
      <Facts
        facts={{
          Branch: <code>{task.branch}</code>,
          "Merges into": <code>{task.target}</code>,
          Checks: <VerificationStatus task={task} />,
          Changes: plural(task.changedFiles, "file") + (uncommittedFiles ? `, ${uncommittedFiles} uncommitted` : ""),
          "Pull request": task.pullRequest && `#${task.pullRequest}`,
          Ports: task.ports.join(", "),
          Started: <When time={task.createdAt} />,
          Worktree: !task.elsewhere && <code class="quiet">{task.path}</code>,
        }}
      />
      {overlaps.length > 0 && (
        <Part title="Also changed by other tasks">
          <ul class="items">
            {overlaps.slice(0, MAX_OVERLAPS).map(({ file, tasks }) => (
              <li key={file}>
                <code class="dot warn">{file}</code>
                {tasks.map((id) => (
                  <TaskLink key={id} id={id} />
                ))}
              </li>
            ))}
            {overlaps.length > MAX_OVERLAPS && <li>and {plural(overlaps.length - MAX_OVERLAPS, "other file")}</li>}
          </ul>
        </Part>
      )}
      {processes.length > 0 && (
        <Part title="Running">
          <ul class="items">
            {processes.map(({ name, command, addresses = [] }) => (
              <li key={name}>
                <strong class="dot good">{name}</strong>
                <code class="quiet grow">{command}</code>
                {addresses.map((address) => (
                  <a key={address} href={`http://${address}`} target="_blank" rel="noreferrer">
                    {address}
                  </a>
                ))}
              </li>
            ))}
          </ul>
        </Part>
      )}
    </>
  );
}

function Details({ id, isOpen, evidence, notes, diff }: TaskDetail & { id: string }) {
  return (
    <>
      {evidence.length > 0 && (
        <Part title="Verification">
          <ul class="items">
            {evidence.map(({ kind, passed, summary, artifactId, createdAt }) => (
              <li key={kind}>
                <strong class={`dot ${passed ? "good" : "bad"}`}>
                  {kind} {passed ? "passed" : "failed"}
                </strong>
                <span class="grow">{summary}</span>
                <a href={href("artifacts", artifactId)}>Log</a>
                <span class="quiet small">
                  <When time={createdAt} />
                </span>
              </li>
            ))}
          </ul>
        </Part>
      )}
      <Part title="Notes">
        <Notes notes={notes} />
      </Part>
      <Timeline key={id} task={id} isOpen={isOpen} />
      <Part title="Diff">
        {"text" in diff && diff.text ? (
          <Changes text={diff.text} />
        ) : (
          <p class="quiet">{"unavailable" in diff ? diff.unavailable : "It has nothing that is not merged."}</p>
        )}
      </Part>
    </>
  );
}

export function Task({ id, summary }: { id: string; summary: TaskSummary | undefined }) {
  const detail = useResource<TaskDetail>(pathOf("tasks", id), { everyMs: 1500 });
  return (
    <>
      <Heading back={href("tasks")}>
        <h2>{summary?.title ?? detail.data?.title ?? id}</h2>
        {summary ? <State task={summary} /> : detail.data?.isOpen === false && <Tag>not open</Tag>}
        <span class="links last">
          <a href={href("traces", null, { task: id })}>Traces</a>
          <a href={href("artifacts", null, { task: id })}>Artifacts</a>
          {summary && <a href={href("steering", null, { task: id })}>Steering</a>}
        </span>
      </Heading>
      <div class="page">
        {summary && <Summary task={summary} />}
        <Loaded from={detail}>{(data) => <Details id={id} {...data} />}</Loaded>
      </div>
    </>
  );
}
