import type { ElicitRequestParams, ElicitResult } from "@modelcontextprotocol/client";
import { webUrl } from "../../base/network/addresses.js";
import { clip } from "../../base/text.js";
import { describeForm, readFormAnswer } from "../../tasks/messages/form.js";
import { addQuestion, waitForAnswer } from "../../tools/person/questions.js";
import type { Asker } from "./connection/request-options.js";
import { mapProse } from "./definitions.js";

const MAX_MESSAGE_CHARS = 4000;
/** A request is stored and shown whole, and nobody would read a larger one. */
const MAX_REQUEST_CHARS = 100_000;
const NO_FIELDS = { type: "object", properties: {} };

/** What to tell a person of the page that a server wants them to open. Undefined if the address is no web page's. */
function describePage(address: string, { context: { secrets, mask } }: Asker): string | undefined {
  const url = webUrl(address);
  if (!url) return undefined;
  // Such an address often has a parameter that only looks like a token, and masking that would break it.
  const href = secrets().some((secret) => url.href.includes(secret)) ? mask(url.href) : url.href;
  return `It wants you to open a page at ${url.host}. If you trust that, open ${href} and finish there first.`;
}

/**
 * Puts a server's elicitation request to the user as a question, and waits for the answer. `askers` are the calls that it
 * may belong to, whose timeouts stand still meanwhile. When `signal` aborts, the question is withdrawn.
 */
export async function askPerson(
  server: string,
  request: ElicitRequestParams,
  askers: [Asker, ...Asker[]],
  signal: AbortSignal,
): Promise<ElicitResult> {
  if (JSON.stringify(request).length > MAX_REQUEST_CHARS) return { action: "decline" };
  const [{ context, tool }] = askers;
  const { store, mask } = context;
  const page = request.mode === "url" ? describePage(request.url, askers[0]) : "";
  if (page === undefined) return { action: "decline" };
  const form = request.mode === "url" ? NO_FIELDS : request.requestedSchema;
  const { lines, options } = describeForm(form);
  const heading = `The MCP server ${server} asks: ${clip(mask(request.message), MAX_MESSAGE_CHARS)}`;
  const resumes = askers.map((asker) => asker.context.pauseTimeout());
  const report = (message: string) => {
    for (const asker of askers) asker.context.progress(message);
  };
  try {
    const question = await addQuestion(context, tool, {
      task: askers.every((asker) => asker.context.task === context.task) ? context.task : null,
      text: [heading, page, ...lines.map(mask)].filter(Boolean).join("\n"),
      options: options.map(mask),
      form: JSON.stringify(mapProse(form, mask)),
    });
    report(
      `${server} has asked the user something. Tell them: they answer ${question.id} in the console, or with toolcrib answer.`,
    );
    const answered = await waitForAnswer(store, question, signal).catch(() => store.questions.expire(question.id));
    if (!answered) return { action: "cancel" };
    const result = readFormAnswer(form, answered.answer);
    return request.mode === "url" ? { action: result.action } : result;
  } finally {
    report("");
    for (const resume of resumes) resume();
  }
}
