import * as z from "zod";
import { ToolError } from "../../../../base/errors.js";
import { clip } from "../../../../base/text.js";
import { optionalText } from "../../http/fields.js";
import { allPages } from "../../http/paging.js";
import { path, type Request } from "../../http/transfer.js";
import type { GitHub } from "./client.js";

const ORDER = ["failed", "pending", "passed", "skipped"] as const;

export interface Check {
  name: string;
  state: (typeof ORDER)[number];
  summary?: string | undefined;
  url?: string | undefined;
  /** The job's id, if the check is a GitHub Actions job. Only those checks have a log. */
  job?: number | undefined;
}

const STATES: Record<string, Check["state"]> = {
  success: "passed",
  neutral: "passed",
  skipped: "skipped",
  pending: "pending",
  stale: "pending",
};

const run = z.object({
  id: z.number(),
  name: optionalText,
  conclusion: optionalText,
  html_url: optionalText,
  output: z.object({ title: optionalText, summary: optionalText }).nullish(),
});
const checkRun = run.extend({
  head_sha: z.string(),
  app: z.object({ slug: optionalText }).nullish(),
  check_suite: z.object({ id: z.number() }).nullish(),
});
const workflowRun = run.extend({ workflow_id: z.number(), event: z.string(), check_suite_id: z.number().optional() });

const ACTIONS = "github-actions";

function checkOf(
  { id, name = "", conclusion = "pending", html_url, output }: z.output<typeof run>,
  isJob: boolean,
): Check {
  return {
    name,
    state: STATES[conclusion] ?? "failed",
    summary: clip([conclusion, output?.title, output?.summary].filter(Boolean).join(": "), 400),
    url: html_url,
    job: isJob ? id : undefined,
  };
}

const status = z
  .object({ context: z.string(), state: z.string(), description: optionalText, target_url: optionalText })
  .transform(
    ({ context, state, description, target_url }): Check => ({
      name: context,
      state: STATES[state] ?? "failed",
      summary: description,
      url: target_url,
    }),
  );

/** Reads the list `key` from all pages of a route. Returns undefined if the token may not read it. */
async function readAll<Item>(github: GitHub, request: Request, key: string, item: z.ZodType<Item>) {
  const shape = z.object({ [key]: z.array(item) }).transform((reply) => reply[key] ?? []);
  try {
    return (await allPages((cursor) => github.page(request, { limit: 100, cursor }, shape))).items;
  } catch (error) {
    if (error instanceof ToolError && error.code === "DENIED") return undefined;
    throw error;
  }
}

const workflowRunsOf = (github: GitHub, commit: string) =>
  readAll(github, { path: "/actions/runs", query: { head_sha: commit } }, "workflow_runs", workflowRun);

/**
 * Drops the runs that a newer one has superseded: one with the same name, from the same workflow and event, or from the
 * same app. GitHub does that only within one check suite, and each run of a workflow has a suite of its own.
 */
async function withoutSuperseded(github: GitHub, runs: z.output<typeof checkRun>[]) {
  const repeated = runs.find((one) =>
    runs.some((other) => one.name === other.name && one.check_suite?.id !== other.check_suite?.id),
  );
  const workflows = repeated ? await workflowRunsOf(github, repeated.head_sha) : [];
  const keyOf = ({ name, app, check_suite: suite }: (typeof runs)[number]) => {
    if (app?.slug !== ACTIONS) return JSON.stringify([name, app?.slug]);
    const workflow = workflows?.find(({ check_suite_id }) => check_suite_id === suite?.id);
    // Two workflows may each have a job "test", so a job whose workflow is unknown supersedes nothing.
    return JSON.stringify([name, workflow ? [workflow.workflow_id, workflow.event] : suite?.id]);
  };
  const newest = new Map(runs.toSorted((a, b) => a.id - b.id).map((each) => [keyOf(each), each.check_suite?.id]));
  const current = runs.filter((each) => newest.get(keyOf(each)) === each.check_suite?.id);
  return {
    checks: current.map((each) => checkOf(each, each.app?.slug === ACTIONS)),
    warnings: workflows ? [] : ["The token may not read Actions, so runs that a newer one superseded are counted too."],
  };
}

/** Lists the jobs of each workflow's latest run, without the Checks API. Undefined if the token may not read them. */
async function actionsJobsOf(github: GitHub, ref: string): Promise<Check[] | undefined> {
  const commit = /^[\da-f]{40}$/.test(ref)
    ? ref
    : (await github.json({ path: path`/commits/${ref}` }, z.object({ sha: z.string() }))).sha;
  const runs = await workflowRunsOf(github, commit);
  if (!runs) return undefined;
  const latest = new Map(
    runs.toSorted((a, b) => a.id - b.id).map((each) => [`${each.workflow_id} ${each.event}`, each]),
  );
  const lists = [...latest.values()].map(async (workflow) => {
    const jobs = (await readAll(github, { path: path`/actions/runs/${workflow.id}/jobs` }, "jobs", run)) ?? [];
    // A run that waits for its turn, or whose file is invalid, has no jobs to speak for it.
    return jobs.length > 0 ? jobs.map((job) => checkOf(job, true)) : [checkOf(workflow, false)];
  });
  return (await Promise.all(lists)).flat();
}

/**
 * Lists a commit's check runs and commit statuses, failures first. GitHub's combined state is not used, because it is
 * `pending` for a commit that has no status at all. If some checks cannot be read, and the others neither failed nor are
 * pending, the state is "incomplete".
 */
export async function checksOf(github: GitHub, commit: string) {
  const [runs, statuses] = await Promise.all([
    readAll(github, { path: path`/commits/${commit}/check-runs` }, "check_runs", checkRun),
    readAll(github, { path: path`/commits/${commit}/status` }, "statuses", status),
  ]);
  const current = runs && (await withoutSuperseded(github, runs));
  const jobs = current?.checks ?? (await actionsJobsOf(github, commit));
  if (!jobs && !statuses)
    throw new ToolError("DENIED", "The token may read neither checks, Actions runs nor commit statuses.", {
      next: 'Ask the user to give it read access to "Actions" and "Commit statuses", or to run `gh auth login`.',
    });
  const missing = [
    !runs &&
      "Checks by apps other than Actions are missing: the token may not use the Checks API, as is usual for a fine-grained one.",
    !jobs && 'Actions runs are missing: the token needs read access to "Actions".',
    !statuses && 'Commit statuses are missing: the token needs read access to "Commit statuses".',
  ].filter((warning) => warning !== false);
  const checks = [...(jobs ?? []), ...(statuses ?? [])].sort((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state));
  const worst = checks[0]?.state ?? "none";
  const isCertain = missing.length === 0 || worst === "failed" || worst === "pending";
  return { state: isCertain ? worst : "incomplete", checks, warnings: [...missing, ...(current?.warnings ?? [])] };
}

export const jobLog = (github: GitHub, job: number): Promise<string> =>
  github.text({ path: path`/actions/jobs/${job}/logs`, keepTail: true });
