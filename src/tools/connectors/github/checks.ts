import * as z from "zod";
import { messageOf } from "../../../base/errors.js";
import { defineTool } from "../../define.js";
import type { CheckoutContext } from "../../tool-context.js";
import { checksOf, jobLog } from "./client/checks.js";
import { failingPart, linesOf } from "./client/job-log.js";
import { getPull } from "./client/pulls.js";
import { githubOf, pullInput, repoInput, targetOf } from "./target.js";

const MAX_LOGS = 2;

const input = z.strictObject({
  ...pullInput,
  ref: z.string().min(1).max(300).optional().describe("A branch or commit, in place of a pull request."),
});

async function commitOf({ ref, ...wanted }: z.output<typeof input>, context: CheckoutContext) {
  if (ref) return { github: await githubOf(context, wanted.repo), commit: ref };
  const { github, number } = await targetOf(wanted, context);
  return { github, commit: (await getPull(github, number)).head.sha };
}

export const checks = defineTool({
  name: "github.pr.checks",
  description: "Show the CI checks of a pull request or a ref on GitHub, with the failing part of the logs.",
  effect: "read",
  input,
  example: { number: 12 },
  notes: `It reads the logs of the first ${MAX_LOGS} failed jobs; job.log reads any other. The state is "incomplete" if nothing has failed but the token cannot read every check.`,
  keywords: "actions workflow red green",
  async run(wanted, context) {
    const { github, commit } = await commitOf(wanted, context);
    const { state, checks: all, warnings } = await checksOf(github, commit);
    const failed = all.flatMap(({ state: own, name, job }) => (own === "failed" && job ? { name, job } : []));
    const logs = failed.slice(0, MAX_LOGS).map(async ({ name, job }) => {
      const part = await jobLog(github, job).then(
        (log) => failingPart(context.mask(log)),
        (error) => `No log: ${messageOf(error)}`,
      );
      return `## ${name}\n${part}`;
    });
    return {
      commit,
      state,
      ...(warnings.length > 0 && { warnings }),
      checks: all.map((check) => (check.state === "failed" ? check : { name: check.name, state: check.state })),
      text: (await Promise.all(logs)).join("\n\n"),
    };
  },
});

export const log = defineTool({
  name: "github.job.log",
  description: "Show the failing part of a GitHub Actions job's log, and keep all of it as an artifact.",
  effect: "read",
  input: z.strictObject({ job: z.int().min(1).describe("From pr.checks."), ...repoInput }),
  example: { job: 4021 },
  async run({ job, repo }, context) {
    const text = context.mask(await jobLog(await githubOf(context, repo), job));
    const whole = Buffer.from(linesOf(text).join("\n"));
    const { id } = await context.store.artifacts.save(
      { name: `job ${job}`, kind: "output", task: context.task },
      whole,
    );
    return { artifactId: id, text: failingPart(text) };
  },
});
