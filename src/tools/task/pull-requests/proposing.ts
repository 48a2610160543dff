import { readFile } from "node:fs/promises";
import type * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import { clip, head as startOf } from "../../../base/text.js";
import { pushStream, pushTask, type StreamPush } from "../../../tasks/merging/push.js";
import { mainGit } from "../../../tasks/services.js";
import type { GitHub } from "../../connectors/github/client/client.js";
import { isUntouched, newBody, revisedBody } from "../../connectors/github/client/pull-body.js";
import { createPull, getPull, type Pull, presentPull, updatePull } from "../../connectors/github/client/pulls.js";
import { headIn } from "../../connectors/github/forks.js";
import { pullFrom } from "../../connectors/github/target.js";
import type { Shown } from "../../define.js";
import { withFields } from "../../preview-text.js";
import type { BuiltinContext, CheckoutContext } from "../../tool-context.js";
import { type PushPlan, previewPush } from "../push.js";
import { endAutoMerge } from "./auto-merge.js";
import { MAX_SECTION_LENGTH, type pullFieldsInput } from "./fields.js";
import type { Proposal } from "./forges.js";

/** The paths of pull request templates, in GitHub's search order. In a folder of templates, only "default" is used. */
const TEMPLATES = [".github/", "", "docs/"].map(
  (folder) => new RegExp(`^${folder}pull_request_template(/default)?(\\.md|\\.txt)?$`, "i"),
);

export interface Plan extends Proposal {
  github: GitHub;
  /** The repository that `head` is pushed to, as OWNER/NAME. */
  from: string;
  /** The open pull request to update, or undefined to open a new one. */
  pull: Pull | undefined;
  /** The head commit of the pull request. The template is read from it. */
  commit: string;
  fields: z.output<typeof pullFieldsInput>;
  report: string;
  warnings: string[];
  /** The stream to push first, if the remote lacks it or some of its commits. */
  stream: StreamPush | undefined;
  /** The plan for pushing the task's branch. A stream's pull request has none. */
  pushing?: PushPlan;
}

/**
 * Takes a branch's latest pull request: an open one is to be updated, and one closed without a merge gives a warning.
 */
export const existingPull = (found: Pull | undefined): Pick<Plan, "pull" | "warnings"> => ({
  pull: found?.state === "open" ? found : undefined,
  warnings: found?.state === "closed" ? [`#${found.number}, from the same branch, was closed without a merge.`] : [],
});

async function templateOf({ commit }: Plan, { taskServices }: CheckoutContext): Promise<string> {
  const git = mainGit(taskServices);
  const listing = await Promise.all([
    git.output(["ls-tree", "-z", "--name-only", commit]),
    git.output(["ls-tree", "-z", "--name-only", "-r", commit, "--", ".github", "docs"]),
  ]);
  const files = listing.join("").split("\0");
  const [file] = TEMPLATES.flatMap((pattern) => files.filter((name) => pattern.test(name)));
  if (!file) return "";
  const { stdout } = await git.attempt(["cat-file", "blob", `${commit}:${file}`]);
  return startOf(stdout.text.replace(/^\uFEFF|\r/g, ""), MAX_SECTION_LENGTH);
}

const sectionsOf = ({ fields, report }: Plan, { mask }: CheckoutContext) => ({
  summary: fields.body && mask(fields.body),
  report: clip(mask(report), MAX_SECTION_LENGTH),
});

const firstBody = async (plan: Plan, context: CheckoutContext) =>
  newBody(await templateOf(plan, context), sectionsOf(plan, context));

export async function describePlan(plan: Plan, context: BuiltinContext): Promise<Shown> {
  const { github, pull, head, base, title, fields, stream, pushing } = plan;
  const taskPush = pushing && (await previewPush(pushing, context));
  const action = pull
    ? withFields(`Update ${github.repository}#${pull.number}, and keep what people wrote in it.`, {
        ...fields,
        body: undefined,
        ...sectionsOf(plan, context),
      })
    : withFields(
        `Open a pull request in ${github.repository}, from ${headIn(github, plan.from, head).head} into ${base}.`,
        {
          title,
          draft: fields.draft,
          body: await firstBody(plan, context),
        },
      );
  return {
    title: pull
      ? `Push ${head}, and update pull request #${pull.number}?`
      : `Open the pull request '${title}' in ${github.repository}?`,
    text: [stream?.description, taskPush?.text, action, ...plan.warnings].filter(Boolean).join("\n\n"),
    delivery: taskPush?.delivery,
  };
}

async function open(plan: Plan, context: CheckoutContext) {
  const { github, head, base, title, fields } = plan;
  const body = await firstBody(plan, context);
  return {
    pull: await createPull(github, { title, ...headIn(github, plan.from, head), base, draft: fields.draft, body }),
    kept: [],
  };
}

async function update(plan: Plan, number: number, earlier: string, context: CheckoutContext) {
  // Read the pull request again. The push and its hooks may have taken long enough for someone to edit it.
  const current = await getPull(plan.github, number);
  const sections = sectionsOf(plan, context);
  const template = await templateOf(plan, context);
  const { body, kept } =
    sections.summary && isUntouched(current.body ?? "", template)
      ? { body: newBody(template, sections), kept: [] }
      : revisedBody(current.body ?? "", sections, earlier);
  const changes = { ...plan.fields, body: body === current.body ? undefined : body };
  return { pull: await updatePull(plan.github, current, changes), kept };
}

/** Pushes the stream and the task as planned, opens or updates the pull request, and saves its text as an artifact. */
export async function propose(plan: Plan, context: BuiltinContext) {
  const { store, task } = context;
  const ended = await endAutoMerge(plan.github, plan.pull, plan.commit);
  if (plan.stream) {
    // A task's pull request pushes its stream too, which may have a pull request of its own.
    const ofStream = plan.pushing && (await pullFrom(context, plan.github, plan.stream.branch));
    ended.push(...(await endAutoMerge(plan.github, ofStream, plan.stream.commit)));
    await pushStream(context.taskServices, plan.stream);
  }
  if (plan.pushing)
    await pushTask(context.taskServices, plan.pushing.task, plan.commit, { mayLose: context.effect === "destructive" });
  const nameOf = (number: number) => `pull-request-${number}`;
  const versions = plan.pull ? await store.artifacts.list({ name: nameOf(plan.pull.number), limit: 100 }) : [];
  const texts = versions.map((each) =>
    store.artifacts.fileOf(each).then(
      (file) => readFile(file, "utf8"),
      () => "",
    ),
  );
  // The saved earlier descriptions show whether someone has deleted a section, which must then stay deleted.
  const earlier = (await Promise.all(texts)).join();
  const saving = plan.pull ? update(plan, plan.pull.number, earlier, context) : open(plan, context);
  const { pull, kept } = await saving.catch((error: unknown) => {
    throw error instanceof ToolError
      ? new ToolError(error.code, `${plan.head} was pushed, but ${error.message}`, error)
      : error;
  });
  const record = context.mask(
    `# ${pull.title}\n\n${pull.html_url}\n\n${plan.head} at ${plan.commit}, into ${pull.base.ref}\n\n${pull.body ?? ""}\n`,
  );
  const { id } = await store.artifacts.save({ name: nameOf(pull.number), kind: "saved", task }, Buffer.from(record));
  if (plan.pushing) await store.tasks.update(plan.pushing.task.id, { pullRequest: pull.number });
  const warnings = [
    ...plan.warnings,
    ...ended,
    ...kept.map((part) => `Someone has edited its ${part}, so that was left as it is.`),
  ];
  return {
    ...presentPull(pull),
    created: !plan.pull,
    commit: plan.commit,
    artifactId: id,
    ...(warnings.length > 0 && { warnings }),
  };
}
