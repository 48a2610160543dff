import * as z from "zod";
import { clip } from "../../../../base/text.js";
import { optionalText } from "../../http/fields.js";
import { allPages } from "../../http/paging.js";
import { path } from "../../http/transfer.js";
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
};

const run = z
  .object({
    id: z.number(),
    name: z.string(),
    conclusion: optionalText,
    html_url: optionalText,
    app: z.object({ slug: optionalText }).nullish(),
    output: z.object({ title: optionalText, summary: optionalText }).nullish(),
  })
  .transform(
    ({ id, name, conclusion = "pending", html_url, app, output }): Check => ({
      name,
      state: STATES[conclusion] ?? "failed",
      summary: clip([conclusion, output?.title, output?.summary].filter(Boolean).join(": "), 400),
      url: html_url,
      job: app?.slug === "github-actions" ? id : undefined,
    }),
  );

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

const runList = z.object({ check_runs: z.array(run) }).transform(({ check_runs }) => check_runs);
const statusList = z.object({ statuses: z.array(status) }).transform(({ statuses }) => statuses);

/**
 * Lists a commit's check runs and commit statuses, failures first. GitHub's combined state is not used, because it is
 * `pending` for a commit that has no status at all.
 */
export async function checksOf(github: GitHub, commit: string) {
  const all = (kind: string, shape: z.ZodType<Check[]>) =>
    allPages((cursor) => github.page({ path: path`/commits/${commit}/${kind}` }, { limit: 100, cursor }, shape));
  const pages = await Promise.all([all("check-runs", runList), all("status", statusList)]);
  const checks = pages.flatMap(({ items }) => items).sort((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state));
  return { state: checks[0]?.state ?? "none", checks };
}

export const jobLog = (github: GitHub, job: number): Promise<string> =>
  github.text({ path: path`/actions/jobs/${job}/logs`, keepTail: true });
