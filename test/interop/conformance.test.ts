import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer, request } from "node:http";
import { beforeAll, describe, expect, test } from "vitest";
import { run } from "../support/command.js";
import { bearer, createToken, serveHttp } from "../support/http.js";
import { installed } from "../support/interop.js";
import { makeFolder, makeRepository } from "../support/repository.js";

const suite = installed("node_modules/.bin/conformance", "the MCP conformance suite");
const node24 = suite && installed("node24/node_modules/node/bin/node", "the MCP conformance suite");

const APPLICABLE = [
  "server-initialize",
  "server-session-lifecycle",
  "ping",
  "tools-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
  "http-header-validation",
];

/** Scenarios that apply but for some checks: how many pass, and how the suite words the failure of the rest. */
const PARTLY_APPLICABLE = [
  ["server-stateless", 24, /^Not testable: server does not list the diagnostic tool/],
  ["caching", 4, /^(prompts|resources)\/.* Method not found/],
];

const NOT_APPLICABLE = {
  "calls a fixture tool by name, and a portal has only its two":
    /^(tools-call-|elicitation-|input-required-result-|json-schema-|http-custom-header-)/,
  "needs a capability that the portal does not declare": /^(logging-|completion-|resources-|prompts-|sep-2164-)/,
  "is for an extension": /^(tasks-|sep-2640-)/,
  "is for resuming a stream, which is optional; requestId and call.wait recover a result": /^server-sse-polling$/,
};

/** The suite sends no token. This adds one, and leaves all else as it is, Host and Origin too. */
async function addingToken(url, token) {
  const proxy = createServer((incoming, outgoing) => {
    const onward = request(url + incoming.url, {
      method: incoming.method,
      headers: { ...incoming.headers, ...bearer(token) },
    });
    onward.on("error", () => outgoing.destroy());
    onward.on("response", (reply) => {
      outgoing.writeHead(reply.statusCode, reply.headers).flushHeaders();
      reply.pipe(outgoing);
    });
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy;
}

describe.skipIf(!node24)("the MCP conformance suite", () => {
  const checks = new Map();
  const withStatus = (scenario, ...statuses) => checks.get(scenario).filter(({ status }) => statuses.includes(status));

  beforeAll(async () => {
    const { root } = makeRepository();
    const results = makeFolder();
    const token = await createToken(root, "conformance");
    const server = await serveHttp(root);
    const proxy = await addingToken(server.url, token);
    const url = `http://127.0.0.1:${proxy.address().port}/mcp`;
    await run(node24, [suite, "server", "--url", url, "--suite", "all", "--output-dir", results.root], { cwd: root });
    proxy.close();
    await server.stop();
    for (const folder of readdirSync(results.root))
      checks.set(/^server-(.*)-\d{4}-\d\d-\d\dT/.exec(folder)[1], JSON.parse(results.read(`${folder}/checks.json`)));
  });

  test.each(APPLICABLE)("%s passes", (scenario) => {
    expect(withStatus(scenario, "FAILURE", "WARNING")).toEqual([]);
    expect(withStatus(scenario, "SUCCESS")).not.toEqual([]);
  });

  test.each(PARTLY_APPLICABLE)("%s passes the %i checks that apply", (scenario, count, excused) => {
    expect(
      withStatus(scenario, "FAILURE", "WARNING").filter(({ errorMessage }) => !excused.test(errorMessage)),
    ).toEqual([]);
    expect(withStatus(scenario, "SUCCESS")).toHaveLength(count);
  });

  test("every other scenario has a reason not to apply", () => {
    const unexcused = [...checks.keys()].filter(
      (name) => !Object.values(NOT_APPLICABLE).some((names) => names.test(name)),
    );
    expect(unexcused.sort()).toEqual([...APPLICABLE, ...PARTLY_APPLICABLE.map(([name]) => name)].sort());
  });
});
