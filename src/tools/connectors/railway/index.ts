import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { ToolError } from "../../../base/errors.js";
import { defineTool } from "../../define.js";
import { withFields } from "../../preview-text.js";
import { optionalText } from "../http/fields.js";
import { graphql } from "../http/http.js";
import { fromCursor, listed, pagingInput } from "../http/paging.js";
import { railwayConnector } from "./connector.js";
import { DEPLOYMENT, deploymentShape, deploymentsIn, findDeployment, previousDeployment } from "./deployments.js";
import { projectsOf } from "./projects.js";

const locationInput = {
  project: z.string().optional().describe("Not needed where the token reaches only one."),
  service: z.string().optional(),
  environment: z.string().optional(),
};
const deploymentInput = {
  deployment: z.string().optional().describe("By default, the service's latest, in production."),
  ...locationInput,
};

const projects = defineTool({
  name: "railway.projects",
  description: "List the projects on Railway, with their services and environments.",
  effect: "read",
  input: z.strictObject(pagingInput),
  example: {},
  async run({ limit, cursor }, context) {
    const all = await projectsOf(railwayConnector.connect(context));
    const left = fromCursor(all, cursor, ({ id }) => id);
    const names = (items: { name: string }[]) => items.map(({ name }) => name);
    const items = left.slice(0, limit).map(({ services, environments, ...rest }) => ({
      ...rest,
      services: names(services),
      environments: names(environments),
    }));
    return listed("projects", { items, nextCursor: left[limit]?.id });
  },
});

const deployments = defineTool({
  name: "railway.deployments",
  description: "List deployments on Railway, newest first, with their outcome and commit.",
  effect: "read",
  input: z.strictObject({ ...locationInput, ...pagingInput }),
  example: { service: "api" },
  keywords: "deployed live",
  run: async (input, context) =>
    listed("deployments", await deploymentsIn(railwayConnector.connect(context), input, input)),
});

const line = z.object({
  timestamp: z.string(),
  severity: optionalText,
  message: z.string(),
  attributes: z.array(z.object({ key: z.string(), value: z.string() })),
});

/** Formats a log line. The attributes are included, because a structured log keeps its details there. */
function textOf({ timestamp, severity, message, attributes }: z.output<typeof line>): string {
  const details = attributes.flatMap(({ key, value }) => (key === "level" ? [] : `${key}=${value}`));
  return stripVTControlCharacters(
    [timestamp.replace(/\.\d+/, ""), severity, message.trimEnd(), ...details].filter(Boolean).join(" "),
  );
}

const logs = defineTool({
  name: "railway.logs",
  description: "Read the end of a Railway deployment's build or deploy log.",
  effect: "read",
  input: z.strictObject({
    kind: z.enum(["deploy", "build"]).default("deploy"),
    filter: z.string().max(1000).optional().describe("In Railway's syntax, such as @level:error or plain words."),
    tail: z.int().min(1).max(5000).default(100).describe("How many lines."),
    ...deploymentInput,
  }),
  example: { service: "api", filter: "@level:error", tail: 50 },
  async run({ kind, filter, tail, ...input }, context) {
    const railway = railwayConnector.connect(context);
    const { id, service, environment, status } = await findDeployment(railway, input);
    const field = kind === "build" ? "buildLogs" : "deploymentLogs";
    const query = `query($id: String!, $filter: String, $limit: Int) { lines: ${field}(deploymentId: $id, filter: $filter, limit: $limit) { timestamp severity message attributes { key value } } }`;
    const lines = (await graphql(railway, query, { id, filter, limit: tail }, "lines", z.array(line))).slice(-tail);
    return { deployment: id, service, environment, status, lines: lines.length, text: lines.map(textOf).join("\n") };
  },
});

const redeploy = defineTool({
  name: "railway.redeploy",
  description: "Deploy a Railway deployment again.",
  effect: "destructive",
  input: z.strictObject(deploymentInput),
  example: { service: "api", environment: "staging" },
  keywords: "restart",
  async plan(input, context) {
    const railway = railwayConnector.connect(context);
    const { canRedeploy, id, service, environment, commit, createdAt } = await findDeployment(railway, input);
    if (canRedeploy) return { id, service, environment, commit, createdAt };
    throw new ToolError("CONFLICT", `Railway cannot redeploy ${id}.`, {
      next: "Pick one with canRedeploy from railway.deployments.",
    });
  },
  preview: (deployment) => withFields("Deploy this again on Railway.", deployment),
  async run({ id }, context) {
    const mutation = `mutation($id: String!) { made: deploymentRedeploy(id: $id) { ${DEPLOYMENT} } }`;
    return graphql(railwayConnector.connect(context), mutation, { id }, "made", deploymentShape);
  },
});

const rollback = defineTool({
  name: "railway.rollback",
  description: "Roll back a Railway service to an earlier deployment, with its image and variables.",
  effect: "destructive",
  input: z.strictObject({
    deployment: z
      .string()
      .optional()
      .describe("The one to go back to. By default, the one before the live one, in production."),
    ...locationInput,
  }),
  example: { service: "api" },
  keywords: "revert previous release",
  async plan(input, context) {
    const railway = railwayConnector.connect(context);
    const { canRollback, id, service, environment, commit, createdAt, replaces } = input.deployment
      ? { ...(await findDeployment(railway, input)), replaces: undefined }
      : await previousDeployment(railway, input);
    if (canRollback)
      return {
        id,
        service,
        environment,
        commit,
        createdAt,
        replaces: replaces && `${replaces.id} ${replaces.commit ?? ""}`.trim(),
      };
    throw new ToolError("CONFLICT", `Railway cannot roll back to ${id}.`, {
      next: "Pick one with canRollback from railway.deployments, or build this one again with railway.redeploy.",
    });
  },
  preview: (deployment) =>
    withFields("Roll back to this on Railway. Its image and its variables are restored.", deployment),
  async run({ id, service, environment, commit }, context) {
    const mutation = "mutation($id: String!) { started: deploymentRollback(id: $id) }";
    const next = "railway.deployments shows what is live.";
    if (await graphql(railwayConnector.connect(context), mutation, { id }, "started", z.boolean()))
      return { rollingBackTo: id, service, environment, commit, next };
    throw new ToolError("UPSTREAM_ERROR", `Railway did not roll back to ${id}.`, { next });
  },
});

export default [projects, deployments, logs, redeploy, rollback];
