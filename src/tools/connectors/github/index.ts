import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import { didYouMean, normalizeName } from "../../../base/nearest.js";
import { clip } from "../../../base/text.js";
import { signatureOf } from "../../../catalog/schema/signature.js";
import { defineTool } from "../../define.js";
import { inputSchemaOf } from "../../to-entry.js";
import api from "./api.js";
import { checks, log } from "./checks.js";
import { commentOnIssue, createIssue, listIssues, viewIssue } from "./issues.js";
import merge from "./merge.js";
import { commentOnPull, createPullTool, updatePullTool } from "./pull-changes.js";
import { diffPull, listPulls, pullFiles, viewPull } from "./pull-reads.js";
import { compare, viewRepository } from "./repository.js";
import { listReviews, reply, resolve, submit } from "./reviews.js";

const OPERATIONS = [
  viewRepository,
  compare,
  listPulls,
  viewPull,
  diffPull,
  pullFiles,
  createPullTool,
  updatePullTool,
  commentOnPull,
  merge,
  listReviews,
  reply,
  resolve,
  submit,
  checks,
  log,
  listIssues,
  viewIssue,
  createIssue,
  commentOnIssue,
  api,
];

const names = OPERATIONS.map(({ name }) => name.slice("github.".length));

/**
 * Forwards `github {operation}` to the operation's own tool, whose schema, effect and rules then apply. Only an unknown
 * operation reaches `run`.
 */
const github = defineTool({
  name: "github",
  description:
    "GitHub: pr.view, pr.checks, pr.reviews, pr.merge, issue.view and more, with its fields beside operation. tools.describe lists all.",
  effect: "read",
  input: z.strictObject({ operation: z.string() }),
  example: { operation: "pr.list" },
  get notes() {
    const lines = OPERATIONS.map(
      ({ input, effect }, at) =>
        `${signatureOf({ name: names[at] ?? "", inputSchema: inputSchemaOf(input) })} (${effect})`,
    );
    return `Each operation is also a tool, github.OPERATION, with its own effect.\n${lines.join("\n")}`;
  },
  forward({ operation, ...input }) {
    if (typeof operation !== "string") return undefined;
    const known = names.find((name) => normalizeName(name) === normalizeName(operation.replace(/^github\./, "")));
    return known ? { tool: `github.${known}`, input } : { tool: "github", input: { operation } };
  },
  run({ operation }): never {
    const message = `There is no operation "${clip(operation, 100)}".${didYouMean(operation, names)}`;
    throw new ToolError("VALIDATION_ERROR", message, { next: `Use one of: ${names.join(", ")}.` });
  },
});

export default [github, ...OPERATIONS];
