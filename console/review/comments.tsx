import type { Message } from "../../src/apps/http/console/wire.js";
import { useCell } from "../cell.js";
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

interface DraftProps {
  task: string;
  draft: Draft;
  /** A line can be in two diffs of one page, and its comment is edited in only one. */
  isEditing: boolean;
  setEditing(isEditing: boolean): void;
}

export function DraftComment({ task, draft, isEditing, setEditing }: DraftProps) {
  const { put, drop } = useComments(task);
  if (!isEditing && !draft.text.trim()) return null;
  const close = () => (draft.text.trim() ? setEditing(false) : drop([draft]));
  return (
    <aside class="comment">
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
            <button type="button" class="more" onClick={() => setEditing(true)}>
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
      {quotes && path && (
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
      )}
      <p class="prose">
        <Marked text={text} />
      </p>
    </>
  );
}
