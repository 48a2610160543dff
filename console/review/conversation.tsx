import type { Message } from "../../src/apps/http/console/wire.js";
import { useSending } from "../connection/resource.js";
import { plural } from "../format.js";
import { Failure } from "../parts/states.js";
import { TextBox } from "../parts/text-box.js";
import { pathOf } from "../route.js";
import { useDraft } from "../storage.js";
import { DraftComment, SentMessage, useComments, useStrayComments } from "./comments.js";

interface Props {
  task: string;
  /** The commit that the person is looking at. */
  commit: string | undefined;
  /** Whether the page shows the box for a message. Without it, a message that was begun elsewhere is not sent. */
  hasMessageBox?: boolean;
}

/** Sends the message and the comments that the person has written, as one review. */
function useReview({ task, commit, hasMessageBox }: Props) {
  const { comments: all, drop } = useComments(task);
  const [begun = "", setText] = useDraft(`message ${task}`);
  const text = hasMessageBox ? begun : "";
  const { send, ...sending } = useSending();
  const comments = all.filter((comment) => comment.text.trim());
  async function submit() {
    const body = {
      comments: [...(text.trim() ? [{ text }] : []), ...comments],
      commit: comments.length > 0 ? commit : undefined,
    };
    if (body.comments.length === 0 || !(await send(`${pathOf("tasks", task)}/messages`, body))) return;
    if (hasMessageBox) setText(undefined);
    drop(comments);
  }
  return { ...sending, text, setText, comments, submit };
}

export function Messages({ messages }: { messages: Message[] }) {
  if (messages.length === 0) return null;
  return (
    <ul class="items messages">
      {messages.map((message) => (
        <li key={message.id}>
          <SentMessage message={message} quotes />
        </li>
      ))}
    </ul>
  );
}

export function MessageBox(props: Props) {
  const { text, setText, comments, submit, fault } = useReview({ ...props, hasMessageBox: true });
  return (
    <>
      <TextBox
        label="Message"
        hint="Tell the agent something. It gets this with its next step."
        text={text}
        onChange={setText}
        onSubmit={submit}
      >
        <button type="submit" aria-disabled={!text.trim()}>
          {comments.length > 0 ? `Send with ${plural(comments.length, "comment")}` : "Send"}
        </button>
      </TextBox>
      {fault && <Failure fault={fault} />}
    </>
  );
}

/** Stays in view for as long as there are comments that have not been sent, and shows those that no diff does. */
export function UnsentReview(props: Props) {
  const { comments, submit, fault } = useReview(props);
  const { drop } = useComments(props.task);
  const strays = useStrayComments(props.task);
  if (comments.length + strays.length === 0) return null;
  return (
    <footer class="decision unsent">
      {strays.length > 0 && (
        <ul class="items" aria-label="Comments on lines that are not shown">
          {strays.map((draft) => (
            <li key={JSON.stringify({ ...draft, text: "" })}>
              <DraftComment task={props.task} draft={draft} />
            </li>
          ))}
        </ul>
      )}
      {fault && <Failure fault={fault} />}
      <div class="line">
        <span class="grow">{plural(comments.length, "comment")} to send</span>
        <button
          type="button"
          class="more"
          onClick={() => confirm("Delete the comments that you have not sent?") && drop(comments)}
        >
          Delete all
        </button>
        <button type="button" class="primary" onClick={submit}>
          Send review
        </button>
      </div>
    </footer>
  );
}
