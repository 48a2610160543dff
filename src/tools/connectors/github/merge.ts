import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import { isAncestor } from "../../../base/git/branches.js";
import { resolveCommit } from "../../../base/git/git.js";
import { plural } from "../../../base/text.js";
import { defineTool } from "../../define.js";
import type { CheckoutContext } from "../../tool-context.js";
import { path } from "../http/transfer.js";
import { getPull } from "./client/pulls.js";
import { mergeStatusOf } from "./client/threads.js";
import { readRepository } from "./repository.js";
import { pullInput, targetOf } from "./target.js";

const input = z.strictObject({
  ...pullInput,
  method: z
    .enum(["squash", "merge", "rebase"])
    .optional()
    .describe("By default, the first of these that the repository allows."),
  headCommit: z
    .string()
    .regex(/^[\da-f]{7,64}$/)
    .optional()
    .describe("Refuse if its head is any other commit."),
});

async function planMerge(wanted: z.output<typeof input>, context: CheckoutContext) {
  const { github, number } = await targetOf(wanted, context);
  const pull = await getPull(github, number);
  if (pull.state !== "open" || pull.draft)
    throw new ToolError("CONFLICT", `#${number} is ${pull.state === "open" ? "a draft" : pull.state}.`, {
      next:
        pull.state === "merged"
          ? "If it is a task's, task.finish that."
          : "Change that with pr.update, if the user wants it merged.",
    });
  if (!pull.head.sha.startsWith(wanted.headCommit ?? ""))
    throw new ToolError("CONFLICT", `The head of #${number} is now ${pull.head.sha}.`, {
      next: "Look at what was added, with pr.diff.",
    });
  const method = wanted.method ?? (await readRepository(github)).mergeMethods[0] ?? "merge";
  const local = await resolveCommit(context.git, `refs/heads/${pull.head.ref}`).catch(() => undefined);
  const isAhead = local && local !== pull.head.sha && (await isAncestor(context.git, pull.head.sha, local));
  const warning = `The local ${pull.head.ref} has newer commits, which are not pushed and not part of this.`;
  return { github, pull, method, warnings: isAhead ? [warning] : [] };
}

export default defineTool({
  name: "github.pr.merge",
  description: "Merge a pull request on GitHub, at the head commit that the user approves.",
  effect: "destructive",
  input,
  example: { number: 12, method: "squash" },
  notes: "If the head moves after the approval, it asks again. It deletes no branch.",
  plan: planMerge,
  async preview({ github, pull, method, warnings }) {
    const mergeStatus = await mergeStatusOf(github, pull.number).catch(() => undefined);
    return [
      `Merge ${github.repository}#${pull.number} into ${pull.base.ref}, by ${method}, at ${pull.head.sha}:`,
      `${pull.title}\n${pull.html_url}`,
      `${plural(pull.changed_files ?? 0, "file")}, +${pull.additions} -${pull.deletions}`,
      mergeStatus
        ? `Checks: ${mergeStatus.checks}. Unresolved threads: ${mergeStatus.unresolvedThreads}.`
        : "Its checks could not be read.",
      ...warnings,
    ].join("\n");
  },
  async run({ github, pull, method, warnings }) {
    const body = { sha: pull.head.sha, merge_method: method };
    const request = { method: "PUT", path: path`/pulls/${pull.number}/merge`, body };
    const { sha } = await github.json(request, z.object({ sha: z.string() }));
    return {
      number: pull.number,
      merged: true,
      into: pull.base.ref,
      method,
      commit: sha,
      headCommit: pull.head.sha,
      ...(warnings.length > 0 && { warnings }),
    };
  },
});
