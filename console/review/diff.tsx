import { Fragment } from "preact";
import { useId, useMemo, useState } from "preact/hooks";
import type { DiffFile, Message, Range } from "../../src/apps/http/console/wire.js";
import { useCell } from "../cell.js";
import { type Resource, useResource } from "../connection/resource.js";
import { count, plural } from "../format.js";
import { DiffLine, Marked } from "../parts/code.js";
import { type Line, readBlocks } from "../parts/diff-lines.js";
import { Icon } from "../parts/icon.js";
import { Tag } from "../parts/labels.js";
import { Loaded } from "../parts/states.js";
import { pathOf, withQuery } from "../route.js";
import { savedCell } from "../storage.js";
import { DraftComment, edit, isAt, type Place, SentMessage, useComments } from "./comments.js";

const MAX_SEEN = 2000;
const FILES_AT_FIRST = 300;
const LINES_AT_FIRST = 2000;

/** The files that the person has marked as seen. A mark is for one exact change, so it lapses when the file changes. */
const seen = savedCell<string[]>("seen", []);
const markOf = (task: string, { path, blobs, modes }: DiffFile) =>
  [task, path, ...blobs.map((blob) => blob.slice(0, 12)), modes[1]].join(" ");

interface Review {
  task: string;
  range: Range;
  messages: Message[];
  /** Which lines take comments. In a diff since the last look, removed lines have numbers that the agent cannot place. */
  comments: "all" | "new lines" | "none";
}

const diffPath = ({ task, range: { from, to } }: Pick<Review, "task" | "range">, path?: string) =>
  withQuery(`${pathOf("tasks", task)}/diff`, { from, to, path });

export const useFiles = (task: string | undefined, range: Range | null | undefined): Resource<DiffFile[]> =>
  useResource(task && range ? diffPath({ task, range }) : undefined, { everyMs: null, keep: true });

function placeOf(path: string, { kind, text, before, after }: Line): Place | undefined {
  const line = after ?? before;
  return line === undefined
    ? undefined
    : { path, line, code: text.slice(1).replace(/␍$/, ""), isRemoved: kind === "removed" };
}

/** A sent comment stands at the nearest line that still reads the same. */
function indexFor({ path, line, code, isRemoved }: Message, places: (Place | undefined)[]): number | undefined {
  const distance = (index: number) => Math.abs((places[index]?.line ?? 0) - (line ?? 0));
  const fits = (place: Place | undefined) =>
    place?.path === path && place.code === code && (isRemoved === 0 || place.isRemoved);
  return places.flatMap((place, index) => (fits(place) ? index : [])).sort((a, b) => distance(a) - distance(b))[0];
}

function Lines({ path, text, review }: { path: string; text: string; review: Review }) {
  const lines = useMemo(() => readBlocks(`diff --git a/f b/f\n${text}`).flatMap((block) => block.lines), [text]);
  const [limit, setLimit] = useState(LINES_AT_FIRST);
  const diff = useId();
  const { comments, put } = useComments(review.task);
  const places = lines.slice(0, limit).map((line) => placeOf(path, line));
  const sent = review.messages
    .filter((message) => message.path === path)
    .map((message) => ({ message, index: indexFor(message, places) }));
  return (
    <>
      {lines.slice(0, limit).map((line, index) => {
        const place = places[index];
        const isOpen = place && (review.comments === "all" || (review.comments === "new lines" && !place.isRemoved));
        const draft = isOpen && comments.find((each) => isAt(each, place));
        return (
          <Fragment key={place ? `${place.line} ${place.isRemoved}` : `at ${index}`}>
            <DiffLine {...line}>
              {isOpen && (
                <button
                  type="button"
                  class="margin"
                  aria-label={`Comment on ${place.isRemoved ? "removed " : ""}line ${place.line}`}
                  onClick={() => {
                    if (!draft) put({ ...place, text: "" });
                    edit(place, diff);
                  }}
                />
              )}
            </DiffLine>
            {sent.map(
              ({ message, index: at }) =>
                at === index && (
                  <aside key={message.id} class="comment">
                    <SentMessage message={message} />
                  </aside>
                ),
            )}
            {draft && <DraftComment task={review.task} draft={draft} diff={diff} />}
          </Fragment>
        );
      })}
      {lines.length > limit && (
        <button type="button" class="rest" onClick={() => setLimit(lines.length)}>
          Show all {count(lines.length)} lines
        </button>
      )}
    </>
  );
}

function Body({ file, review }: { file: DiffFile; review: Review }) {
  const { path, folded, modes, text } = file;
  const isHidden = folded === "secret" || folded === "binary";
  const fetched = useResource<{ text: string }>(text === undefined && !isHidden ? diffPath(review, path) : undefined, {
    everyMs: null,
    keep: true,
  });
  const notes = [
    modes[0] !== modes[1] && !modes.includes("000000") && `Its mode changes from ${modes[0]} to ${modes[1]}.`,
    modes[1] === "120000" && "It is a link.",
    isHidden && `The content of a ${folded} file is not shown.`,
    text === "" && (file.status === "added" ? "It is empty." : "Its content is the same."),
  ].filter(Boolean);
  return (
    <>
      {notes.length > 0 && <DiffLine kind="note" text={notes.join(" ")} />}
      {text && <Lines path={path} text={text} review={review} />}
      {text === undefined && !isHidden && (
        <Loaded from={fetched}>{(data) => <Lines path={path} text={data.text} review={review} />}</Loaded>
      )}
    </>
  );
}

function File({ file, review }: { file: DiffFile; review: Review }) {
  const { path, from, status, added, removed, folded } = file;
  const mark = markOf(review.task, file);
  const isSeen = useCell(seen).includes(mark);
  const [wish, setWish] = useState<boolean>();
  const isOpen = wish ?? !(isSeen || folded);
  const toggleSeen = () => {
    seen.set(isSeen ? seen.value.filter((other) => other !== mark) : [...seen.value.slice(-MAX_SEEN), mark]);
    setWish(undefined);
  };
  return (
    <figure class="diff" aria-label={path}>
      <figcaption>
        <button type="button" class="fold" aria-expanded={isOpen} onClick={() => setWish(!isOpen)}>
          <Icon name="open" />
          <code>
            <Marked text={from ? `${from} → ${path}` : path} />
          </code>
        </button>
        {status !== "modified" && <Tag>{status}</Tag>}
        {folded && folded !== "one of many" && <Tag tone="warn">{folded}</Tag>}
        {added !== null && (
          <span class="number">
            <span class="good">+{count(added)}</span> <span class="bad">−{count(removed ?? 0)}</span>
          </span>
        )}
        <label>
          <input type="checkbox" checked={isSeen} onChange={toggleSeen} /> Seen
        </label>
      </figcaption>
      {isOpen && <Body file={file} review={review} />}
    </figure>
  );
}

/** A diff to review. Each file can be folded, marked as seen, and commented on. */
export function Diff({ files, ...review }: Review & { files: Resource<DiffFile[]> }) {
  const marks = useCell(seen);
  const [limit, setLimit] = useState(FILES_AT_FIRST);
  const show = (all: DiffFile[]) => {
    const total = (side: "added" | "removed") => count(all.reduce((sum, file) => sum + (file[side] ?? 0), 0));
    const isSeen = (file: DiffFile) => marks.includes(markOf(review.task, file));
    if (all.length === 0) return <p class="quiet">No file differs.</p>;
    return (
      <div class="stack">
        <p class="line wrap quiet small">
          <span>{plural(all.length, "file")}</span>
          <span>
            <span class="good">+{total("added")}</span> <span class="bad">−{total("removed")}</span>
          </span>
          <span>{all.filter(isSeen).length} seen</span>
          {review.comments !== "none" && <span class="last">Press a line's number to comment on it.</span>}
        </p>
        {all.slice(0, limit).map((file) => (
          <File key={file.path} file={file} review={review} />
        ))}
        {all.length > limit && (
          <button type="button" onClick={() => setLimit(all.length)}>
            Show the other {plural(all.length - limit, "file")}
          </button>
        )}
      </div>
    );
  };
  return <Loaded from={files}>{show}</Loaded>;
}
