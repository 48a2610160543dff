import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { readBuiltinManifest } from "../../src/catalog/catalog.js";
import { EFFECTS } from "../../src/policy/effects.js";
import { openPortal } from "../../src/portal/portal.js";
import { guarded, rule } from "../support/guarded.js";
import { withTasks } from "../support/tasks.js";

const { tools } = readBuiltinManifest();
const everyEffect = (decision) => `[policy]\n${EFFECTS.map((effect) => `${effect} = "${decision}"`).join("\n")}\n`;

/** Gives every connector a token, and a service of the test's own that finds nothing. */
async function connectorSettings(requests) {
  const server = createServer(({ url }, response) => requests.push(url) && response.writeHead(404).end("{}"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  for (const name of ["GH_TOKEN", "LINEAR_API_KEY", "SENTRY_AUTH_TOKEN"]) vi.stubEnv(name, "the-tests-own-token");
  const url = `"http://127.0.0.1:${server.address().port}"`;
  return `[github]\napi_url = ${url}\nrepository = "a/b"\n[linear]\napi_url = ${url}\n[sentry]\nurl = ${url}\n`;
}

const FILES = {
  "src/config.ts": "retries: 3\n",
  "src/index.ts": "",
  "src/old.ts": "",
  "src/unused.ts": "",
  "docs/login.md": "# Login\n",
  "coverage/summary.txt": "",
  "package.json": '{"scripts": {"dev": "true"}}',
};

/** What a call's envelope shows of policy's answer. Undefined if the tool's own preview failed after that. */
function answerIn({ status, data, error }) {
  if (status === "approval_required") return { decision: "ask", effect: data.effect };
  if (status === "ok") return { decision: data.decision, effect: data.effect };
  return /^(Policy denies|In this repository every|Only reads work)/.test(error.message)
    ? { decision: "deny" }
    : undefined;
}

test.each([
  ["the defaults", "", ["allow", "ask"]],
  ["tasks that are required", "[tasks]\nrequired = true\n", ["allow", "ask", "deny"]],
  ["a question about everything", everyEffect("ask"), ["ask"]],
  ["everything denied", everyEffect("deny"), ["deny"]],
  ["broken settings", "[policy]\nwirte = 1\n", ["allow", "deny"]],
])("with %s, policy explain and the call agree on every built-in tool's example", async (_name, settings, expected) => {
  const { root, start, write } = await withTasks("", FILES);
  const { taskSession: task } = await start("Compare");
  const requests = [];
  write("ai-workspace.toml", settings + (await connectorSettings(requests)));
  const portal = openPortal(root);
  onTestFinished(() => portal.close());
  const compared = [];
  for (const taskSession of ["none", task]) {
    for (const { name: tool, example: input } of tools) {
      const explained = await portal.explain({ tool, input, taskSession }).catch((error) => ({ error }));
      // What is allowed would really run, so that is only previewed.
      const dryRun = explained.decision === "allow";
      const envelope = await portal.call({ tool, input, taskSession, dryRun }, { caller: "test" });
      const answer = answerIn(envelope);
      if (explained.unavailable) expect(envelope.error.message, tool).toContain(explained.unavailable);
      else if (explained.error) expect(envelope.error?.message, tool).toBe(explained.error.message);
      else if (answer) {
        expect(explained, tool).toMatchObject(answer);
        compared.push(answer.decision);
      } else expect(explained.decision, tool).not.toBe("deny");
    }
  }
  expect([...new Set(compared)].sort()).toEqual(expected);
  // No tool may contact its service for a call that policy denies.
  if (expected.join() === "deny") expect(requests).toEqual([]);
  expect(compared.length).toBeGreaterThan(tools.length);
});

test("an operation of github is explained as its own tool, and a rule for github covers it", async () => {
  const { cli, write } = await guarded();
  const explain = async (...args) => JSON.parse((await cli("policy", "explain", ...args, "--json")).stdout);
  expect(await explain("github", '{"operation":"pr.list"}')).toMatchObject({
    tool: "github.pr.list",
    decision: "allow",
    unavailable: expect.stringContaining("no token"),
  });
  write("ai-workspace.toml", rule("deny", undefined, "github"));
  expect(await explain("github.pr.create")).toMatchObject({ decision: "deny", effect: "publish" });
});

test("where every change needs a task, a change outside one is explained as denied", async () => {
  const { cli } = await guarded("[tasks]\nrequired = true\n");
  for (const input of [['{"path":"a","content":""}'], []])
    expect((await cli("policy", "explain", "fs.write", ...input)).stdout).toMatch(
      /^deny: .*every change needs a task/s,
    );
  expect((await cli("policy", "explain", "task.start")).stdout).toMatch(/^allow: /);
});
