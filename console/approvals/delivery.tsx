import type { ApprovalDetail, DiffFile } from "../../src/apps/http/console/wire.js";
import type { Resource } from "../connection/resource.js";
import { plural } from "../format.js";
import { Marked } from "../parts/code.js";
import { Part } from "../parts/layout.js";
import { Messages } from "../review/conversation.js";
import { Diff, useFiles } from "../review/diff.js";
import { href } from "../route.js";

type Review = NonNullable<ApprovalDetail["review"]>;

const TONES = { passed: "good", failed: "bad", "never ran": "warn" } as const;

function Checks({ checks, checksChangedIn }: Review) {
  return (
    <Part title="Checks">
      <div class="stack">
        {checksChangedIn.length > 0 && (
          <p class="notice warn">
            <strong>This task changes what the checks are.</strong> See <code>{checksChangedIn.join(", ")}</code>.
          </p>
        )}
        {checks.length === 0 ? (
          <p class="dot warn">The project has no checks.</p>
        ) : (
          <ul class="items">
            {checks.map(({ command, result, artifactId, onBase }) => (
              <li key={command}>
                <strong class={`dot ${TONES[result]}`}>{result}</strong>
                <code class="grow">{command}</code>
                {onBase && (
                  <span class="quiet">
                    {onBase === "failed" ? "It fails on the base too." : "It passes on the base."}
                  </span>
                )}
                {artifactId && <a href={href("artifacts", artifactId)}>Log</a>}
              </li>
            ))}
          </ul>
        )}
      </div>
    </Part>
  );
}

/** What a merge or a push would deliver. */
export function Delivery({
  review,
  files,
  isPending,
}: {
  review: Review;
  files: Resource<DiffFile[]>;
  isPending: boolean;
}) {
  const { task, kind, commits, totalCommits, messages, since, hasMovedOn } = review;
  const newFiles = useFiles(task, since);
  return (
    <>
      {hasMovedOn && (
        <p class="notice warn">
          <strong>The task has changed since it asked.</strong> Only what is shown here would land.{" "}
          <a href={href("tasks", task)}>See the task as it is now.</a>
        </p>
      )}
      <Checks {...review} />
      {messages.length > 0 && (
        <Part title="What people have said">
          <Messages messages={messages} />
        </Part>
      )}
      {since && (
        <Part title={`Changed since the last ${since.what}`}>
          <Diff
            task={task}
            range={since}
            files={newFiles}
            messages={messages}
            comments={isPending ? "new lines" : "none"}
          />
        </Part>
      )}
      <Part title={plural(totalCommits, "commit")}>
        <ul class="commits">
          {commits.map((commit) => (
            <li key={commit}>
              <code class="quiet">{commit.split(" ", 1)}</code> <Marked text={commit.replace(/^\w+ /, "")} />
            </li>
          ))}
          {totalCommits > commits.length && <li class="quiet">and {totalCommits - commits.length} more</li>}
        </ul>
      </Part>
      <Part title={`All that ${kind === "merge" ? "would land" : "would be pushed"}`}>
        <Diff task={task} range={review} files={files} messages={messages} comments={isPending ? "all" : "none"} />
      </Part>
    </>
  );
}
