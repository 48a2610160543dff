import type { Question } from "../../src/apps/http/console/wire.js";
import { useResource, useSending } from "../connection/resource.js";
import { Marked } from "../parts/code.js";
import { Failure, Loaded } from "../parts/states.js";
import { TextBox } from "../parts/text-box.js";
import { pathOf } from "../route.js";
import { useDraft } from "../storage.js";

/** What to show in the empty text box. A server's form takes only its fields, so one without any gets no box. */
function hintOf({ form, options }: Question): string | undefined {
  if (!form) return options.length > 0 ? "Or answer in your own words" : "Your answer";
  const [first, second] = Object.keys(JSON.parse(form).properties ?? {});
  return second ? `${first}=VALUE ${second}=VALUE` : first && `The value of ${first}`;
}

/** A question of an agent or an MCP server, with the means to answer it. */
export function QuestionForm({ id }: { id: string }) {
  const path = pathOf("questions", id);
  const [draft = "", setDraft] = useDraft(`answer ${id}`);
  const { send, fault } = useSending();
  const reply = async (text: string) => text.trim() && (await send(path, { text })) && setDraft(undefined);
  function show(question: Question) {
    const { text, options, answer, answeredBy } = question;
    const hint = hintOf(question);
    return (
      <div class="stack">
        <p class="prose lead">
          <Marked text={text} />
        </p>
        {answer ? (
          <p class="notice good" role="status">
            <strong>{answeredBy} answered:</strong> {answer}
          </p>
        ) : (
          <>
            {options.length > 0 && (
              <p class="options">
                {options.map((option) => (
                  <button key={option} type="button" onClick={() => reply(option)}>
                    {option}
                  </button>
                ))}
              </p>
            )}
            {hint && (
              <TextBox label="Answer" hint={hint} text={draft} onChange={setDraft} onSubmit={() => reply(draft)}>
                <button type="submit" aria-disabled={!draft.trim()}>
                  Answer
                </button>
              </TextBox>
            )}
          </>
        )}
        {fault && <Failure fault={fault} />}
      </div>
    );
  }
  return <Loaded from={useResource<Question>(path)}>{show}</Loaded>;
}
