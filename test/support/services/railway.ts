import { vi } from "vitest";
import { publishedSchema } from "./schemas.js";
import { connection, Refusal, standIn } from "./stand-in.js";

const TOKEN = "a-token-for-railway";
const named = (...names) => names.map((name) => ({ id: `id-${name}`, name }));

/** Starts a fake Railway. `variable` is the token's variable: RAILWAY_TOKEN means a project token. */
export async function railwayStandIn(variable = "RAILWAY_API_TOKEN") {
  const services = named("api", "worker");
  const environments = named("staging", "production");
  const projects = named("shop", "blog").map((each) => ({
    ...each,
    services: connection(services),
    environments: connection(environments),
  }));
  const deployment = (id, status, environment) => ({
    id,
    status,
    environment,
    service: services[0],
    createdAt: "2026-01-05T10:00:00.000Z",
    canRedeploy: status !== "SKIPPED",
    canRollback: status === "REMOVED",
    meta: { commitHash: "abcdef123456", commitMessage: "Add tax\n\nMore" },
  });
  const deployments = [
    deployment("d3", "SUCCESS", environments[0]),
    deployment("d2", "SKIPPED", environments[1]),
    deployment("d1", "CRASHED", environments[1]),
    deployment("broken", "FAILED", environments[1]),
    deployment("d0", "REMOVED", environments[1]),
  ];
  function find({ id }) {
    const found = deployments.find((each) => each.id === id);
    if (!found) throw new Refusal("Deployment not found");
    return found;
  }
  const logs =
    (...messages) =>
    ({ filter = "", limit }) =>
      messages
        .filter((message) => message.includes(filter))
        .slice(-limit)
        .map((message) => ({
          message,
          severity: "info",
          timestamp: "2026-01-05T10:00:00.123Z",
          attributes: [
            { key: "level", value: '"info"' },
            { key: "port", value: "80" },
          ],
        }));
  const graph = {
    apiToken: { workspaces: named("team") },
    projectToken: { project: projects[0], environment: environments[0] },
    projects: ({ after }) => connection(projects)({ first: 1, after }),
    deployment: find,
    deployments: ({ input, ...paging }) =>
      connection(
        deployments.filter(
          ({ service, environment }) =>
            [undefined, service.id].includes(input.serviceId) &&
            [undefined, environment.id].includes(input.environmentId),
        ),
      )(paging),
    buildLogs: logs("npm ci"),
    deploymentLogs: logs("listening", "\u001b[31merror one\u001b[0m", `error with ${TOKEN}`),
    deploymentRollback: (args) => deployments.unshift({ ...find(args), id: `back-${args.id}`, status: "SUCCESS" }) > 0,
    deploymentRedeploy: (args) =>
      deployments[deployments.unshift({ ...find(args), id: `again-${args.id}`, status: "QUEUED" }) && 0],
  };
  const isAuthorized = (headers) =>
    variable === "RAILWAY_TOKEN"
      ? headers["project-access-token"] === TOKEN
      : headers.authorization === `Bearer ${TOKEN}`;
  const server = await standIn({ graph, schema: publishedSchema("railway.introspection.json"), isAuthorized });
  vi.stubEnv(variable, TOKEN);
  return { ...server, deployments, settings: `[railway]\napi_url = "${server.url}/graphql/v2"\n` };
}
