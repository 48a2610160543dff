import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Message } from "../../src/apps/http/console/wire.js";
import { Cell, useCell } from "../cell.js";
import { Marked } from "../parts/code.js";
import { When } from "../parts/labels.js";
import { TextBox } from "../parts/text-box.js";
import { savedCell } from "../storage.js";

/** The line that a comment is on. */
export interface Place {
  path: string;
  line: number;
  code: string;
  isRemoved: boolean;
}

export type Draft = Place & { text: string };

/** The comments that have not been sent yet, by task. */
const drafts = savedCell<Record<string, Draft[]>>("comments", {});

/** The comment that is being typed, and the diff in which that began. A line can be in two diffs of one page. */
const editing = new Cell<{ place: Place; diff: string | undefined } | undefined>(undefined);
/** The comments that stand under their lines right now. */
const inDiffs = new Cell<Place[]>([]);

export const edit = (place: Place, diff?: string): void => editing.set({ place, diff });

export const isAt = (a: Place, b: Place): boolean =>
  a.path === b.path && a.line === b.line && a.isRemoved === b.isRemoved && a.code === b.code;

export function useComments(task: string) {
  const set = (list: Draft[]) => {
    const { [task]: _earlier, ...others } = drafts.value;
    drafts.set(list.length > 0 ? { ...others, [task]: list } : others);
  };
  const now = () => drafts.value[task] ?? [];
  return {
    comments: useCell(drafts)[task] ?? [],
    put: (draft: Draft) =>
      set(
        now().some((each) => isAt(each, draft))
          ? now().map((each) => (isAt(each, draft) ? draft : each))
          : [...now(), draft],
      ),
    drop: (places: Place[]) => set(now().filter((each) => !places.some((place) => isAt(each, place)))),
  };
}

function Quote({ path, line, code }: Pick<Message, "path" | "line" | "code">) {
  return (
    <p class="quote">
      <code class="quiet">
        {path}:{line}
      </code>
      {code && (
        <code>
          <Marked text={code} />
        </code>
      )}
    </p>
  );
}

/** The comments that no diff shows, because their line has moved or changed, or their file is folded or gone. */
export function useStrayComments(task: string): Draft[] {
  const { comments } = useComments(task);
  const shown = useCell(inDiffs);
  const typed = useCell(editing)?.place;
  const [strays, setStrays] = useState<Place[]>([]);
  // Decide once the page is drawn. Before that, a new comment has not reached its diff.
  useEffect(
    () => setStrays(comments.filter((draft) => !inDiffs.value.some((place) => isAt(place, draft)))),
    [JSON.stringify(comments), shown],
  );
  useEffect(() => () => editing.set(undefined), [task]);
  return comments.filter(
    (draft) => strays.some((place) => isAt(place, draft)) && (draft.text.trim() || (typed && isAt(typed, draft))),
  );
}

/** A comment that has not been sent. `diff` names the diff that it stands in, if any. */
export function DraftComment({ task, draft, diff }: { task: string; draft: Draft; diff?: string }) {
  const { put, drop } = useComments(task);
  const typed = useCell(editing);
  const isEditing = typed && isAt(typed.place, draft) && (!diff || typed.diff === diff);
  useLayoutEffect(() => {
    if (!diff) return undefined;
    const place = { ...draft };
    inDiffs.set([...inDiffs.value, place]);
    return () => inDiffs.set(inDiffs.value.filter((other) => other !== place));
  }, [diff, draft.path, draft.line, draft.code, draft.isRemoved]);
  if (!isEditing && !draft.text.trim()) return null;
  const close = () => (draft.text.trim() ? editing.set(undefined) : drop([draft]));
  return (
    <aside class="comment">
      {!diff && <Quote {...draft} />}
      {isEditing ? (
        <TextBox
          label="Comment"
          hint="What should change here?"
          text={draft.text}
          takesFocus
          onChange={(text) => put({ ...draft, text })}
          onSubmit={close}
          onCancel={close}
        >
          <button type="submit">Add comment</button>
          <button type="button" class="more" onClick={() => drop([draft])}>
            Delete
          </button>
        </TextBox>
      ) : (
        <>
          <p class="line small">
            <span class="dot warn grow">Not sent yet</span>
            <button type="button" class="more" onClick={() => edit(draft, diff)}>
              Edit
            </button>
            <button type="button" class="more" onClick={() => drop([draft])}>
              Delete
            </button>
          </p>
          <p class="prose">{draft.text}</p>
        </>
      )}
    </aside>
  );
}

/** A message that has been sent, and whether an agent has got it. */
export function SentMessage({ message, quotes }: { message: Message; quotes?: boolean }) {
  const { author, createdAt, deliveredAt, deliveredTo, path, line, code, text, question } = message;
  return (
    <>
      <p class="line wrap quiet small">
        <strong class="cut">{author}</strong>
        {question && <span>answered</span>}
        <When time={createdAt} />
        <span class={`dot last ${deliveredAt ? "good" : "warn"}`} title={deliveredTo ?? undefined}>
          {deliveredAt ? "Delivered" : "Not delivered yet"}
        </span>
      </p>
      {quotes && path && <Quote path={path} line={line} code={code} />}
      <p class="prose">
        <Marked text={text} />
      </p>
    </>
  );
}
