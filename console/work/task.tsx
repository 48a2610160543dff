import type { TaskDetail, TaskSummary } from "../../src/apps/http/console/wire.js";
import { useResource } from "../connection/resource.js";
import { plural } from "../format.js";
import { Tag, TaskLink, When } from "../parts/labels.js";
import { Facts, Heading, Part } from "../parts/layout.js";
import { Failure, Loaded } from "../parts/states.js";
import { MessageBox, Messages, UnsentReview } from "../review/conversation.js";
import { Diff, useFiles } from "../review/diff.js";
import { href, pathOf } from "../route.js";
import { Actions, Needs, useAction } from "./needs.js";
import { Run } from "./run.js";
import { Agent, Notes, State, VerificationStatus } from "./task-status.js";
import { Timeline } from "./timeline.js";

const MAX_OVERLAPS = 50;

function Summary({ task, commit }: { task: TaskSummary; commit: string | undefined }) {
  const { overlaps, processes, uncommittedFiles } = task;
  const { act, fault } = useAction(task.id);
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
          Agent: <Agent task={task} />,
          "Merges into": <code>{task.target}</code>,
          Checks: <VerificationStatus task={task} />,
          Changes: plural(task.changedFiles, "file") + (uncommittedFiles ? `, ${uncommittedFiles} uncommitted` : ""),
          "Pull request": task.pullRequest && `#${task.pullRequest}`,

          Started: <When time={task.createdAt} />,
        }}
      />
      <Actions task={task} commit={commit} />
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
                <button type="button" class="more" onClick={() => act({ tool: "process.stop", name })}>
                  Stop
                </button>
              </li>
            ))}
          </ul>
          {fault && <Failure fault={fault} />}
        </Part>
      )}
    </>
  );
}

function Merged({ id, target, merge }: { id: string; target: string; merge: TaskDetail["merges"][number] }) {
  return (
    <Part title={`Merged into ${target}`}>
      <div class="stack">
        <p>
          <When time={merge.at} />
          {merge.approvedBy && `, approved by ${merge.approvedBy}`}, as <code>{merge.to.slice(0, 10)}</code>
        </p>
        <Diff task={id} range={merge} files={useFiles(id, merge)} messages={[]} comments="none" />
      </div>
    </Part>
  );
}

function Changes({ id, unmerged, since, merges, messages, target }: TaskDetail & { id: string }) {
  const range = unmerged && "to" in unmerged ? unmerged : undefined;
  const files = useFiles(id, range);
  const newFiles = useFiles(id, since);
  return (
    <>
      {since && Boolean(newFiles.data?.length) && (
        <Part title="Changed since the last review">
          <Diff task={id} range={since} files={newFiles} messages={messages} comments="new lines" />
        </Part>
      )}
      {unmerged && (merges.length === 0 || files.data?.length !== 0) && (
        <Part title="Changes">
          {"to" in unmerged ? (
            <Diff task={id} range={unmerged} files={files} messages={messages} comments="all" />
          ) : (
            <p class="quiet">{unmerged.unavailable}</p>
          )}
        </Part>
      )}
      {merges.toReversed().map((merge) => (
        <Merged key={merge.to} id={id} target={target} merge={merge} />
      ))}
    </>
  );
}

const commitOf = ({ unmerged }: TaskDetail) => (unmerged && "commit" in unmerged ? unmerged.commit : undefined);

function Details({ id, detail }: { id: string; detail: TaskDetail }) {
  const { isOpen, evidence, notes, messages } = detail;
  return (
    <>
      {detail.hasRun && <Run task={id} />}
      {(isOpen || messages.length > 0) && (
        <Part title="Messages">
          <div class="stack">
            <Messages messages={messages} />
            {isOpen && <MessageBox task={id} commit={commitOf(detail)} />}
          </div>
        </Part>
      )}
      <Changes id={id} {...detail} />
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
      {notes.length > 0 && (
        <Part title="Notes">
          <Notes notes={notes} />
        </Part>
      )}
      <Timeline key={id} task={id} isOpen={isOpen} />
    </>
  );
}

export function Task({ id, summary }: { id: string; summary: TaskSummary | undefined }) {
  const detail = useResource<TaskDetail>(pathOf("tasks", id), { everyMs: 700 });
  const { data } = detail;
  return (
    <>
      <Heading back={href("tasks")}>
        <h2>{summary?.title ?? data?.title ?? id}</h2>
        {summary ? <State task={summary} /> : data?.isOpen === false && <Tag>finished</Tag>}
        <span class="links last">
          <a href={href("traces", null, { task: id })}>Traces</a>
          <a href={href("artifacts", null, { task: id })}>Artifacts</a>
          {summary && <a href={href("steering", null, { task: id })}>Steering</a>}
        </span>
      </Heading>
      <div class="page">
        {summary && (
          <>
            <Needs task={summary} />
            <Summary task={summary} commit={data && commitOf(data)} />
          </>
        )}
        <Loaded from={detail}>{(loaded) => <Details id={id} detail={loaded} />}</Loaded>
        {summary && (
          <Facts
            facts={{
              Branch: <code>{summary.branch}</code>,
              Ports: summary.ports.join(", "),
              Worktree: summary.path && <code>{summary.path}</code>,
            }}
          />
        )}
      </div>
      {data?.isOpen && <UnsentReview task={id} commit={commitOf(data)} hasMessageBox />}
    </>
  );
}
