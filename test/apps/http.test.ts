import { randomUUID } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Validator } from "@cfworker/json-schema";
import { DatabaseSync } from "@photostructure/sqlite";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../dist/library/index.js";
import { isRunning, toolcrib } from "../support/command.js";
import { rule } from "../support/guarded.js";
import {
  bearer,
  createToken,
  initialize,
  listening,
  MCP_HEADERS,
  mcpOver,
  post,
  serveHttp,
  statusOf,
} from "../support/http.js";
import { makeFolder, makeRepository } from "../support/repository.js";

const ERAS = ["2026-07-28", "2025-11-25"];
const TRUSTED = { TOOLCRIB_TRUST: "1" };
const READ = { tool: "fs.read", input: { path: "a.txt" } };
const PUBLIC = "https://portal.example.com";

const repository = makeRepository({ "a.txt": "one\u2028two\n", "ai-workspace.toml": rule("ask", "touch") });
const [server, agent, approver] = await Promise.all([
  serveHttp(repository.root, TRUSTED, ["0", "--url", PUBLIC]),
  createToken(repository.root, "bot"),
  createToken(repository.root, "ana", { approver: true }),
]);
const { url } = server;
const document = await (await fetch(`${url}/openapi.json`, { headers: bearer(agent) })).json();
afterAll(() => server.stop());

/** The reply's body, once it has met what the OpenAPI document says for its route and status. */
async function documented(response, method = "post") {
  const { content } = document.paths[new URL(response.url).pathname][method].responses[response.status];
  const body = await response.json();
  const schema = structuredClone({ ...content["application/json"].schema, components: document.components });
  expect(new Validator(schema, "2020-12").validate(body).errors).toEqual([]);
  return body;
}

const send = (request, token = agent, init = {}) => post(`${url}/v1/call`, token, request, init);
const call = async (tool, input = undefined, init = {}) => documented(await send({ tool, input }, agent, init));
const needsApproval = () => ["shell.run", { command: `touch ${randomUUID()}` }];

/** A command that runs until `release`, and whose process can be watched. */
function held(folder = repository) {
  const name = randomUUID();
  const input = { command: `echo $$ > ${name}.pid; until [ -e ${name} ]; do sleep 0.05; done; echo released` };
  const pid = () => folder.exists(`${name}.pid`) && folder.read(`${name}.pid`);
  return {
    request: { tool: "shell.run", input },
    started: () => expect.poll(pid).toBeTruthy(),
    ended: () => expect.poll(() => isRunning(pid())).toBe(false),
    release: () => folder.write(name, ""),
  };
}

describe("the door", () => {
  test.each(["/mcp", "/v1/steering", "/v1/call", "/openapi.json", "/console/events", "/other"])(
    "%s needs a token, in the Authorization header",
    async (path) => {
      const wrong = [{}, bearer("short"), bearer(`tcrib_${"0".repeat(64)}`), { cookie: `token=${approver}` }];
      for (const headers of wrong) expect(await statusOf(`${url}${path}?token=${approver}`, headers)).toBe(401);
    },
  );

  test("a foreign Host or Origin is refused, whatever the token", async () => {
    const status = (headers) => statusOf(`${url}/v1/identity`, { ...bearer(approver), ...headers });
    for (const host of ["evil.example", "localhost.evil.example", "evil.example@localhost"])
      expect(await status({ host })).toBeOneOf([400, 403]);
    for (const origin of ["https://evil.example", "http://127.0.0.1:1", "null"])
      expect(await status({ origin })).toBe(403);
    for (const own of [
      { origin: url },
      { host: "localhost:1" },
      { host: "[::1]:1" },
      { host: "portal.example.com", origin: PUBLIC },
    ])
      expect(await status(own)).toBe(200);
    expect(await statusOf(`${url}/`, { host: "evil.example" })).toBe(403);
    expect(await statusOf(`${url}/view/a`, { origin: "null" })).not.toBe(403);
  });

  test("the console's routes are for approvers", async () => {
    expect(await statusOf(`${url}/console/nothing`, bearer(agent))).toBe(403);
    expect(await statusOf(`${url}/console/nothing`, bearer(approver))).toBe(404);
  });

  test("a body over the limit is refused, with a length or without", async () => {
    const body = JSON.stringify({ tool: "fs.write", input: { path: "big", content: "x".repeat(9 << 20) } });
    const chunked = { body: new Blob([body]).stream(), duplex: "half" };
    for (const response of [await send(body), await send("", agent, chunked)])
      expect([response.status, (await documented(response)).error.code]).toEqual([413, "TOO_LARGE"]);
    expect((await post(`${url}/mcp`, agent, body, { headers: MCP_HEADERS })).status).toBe(413);
  });

  test("while the store is down, a known token reads on, and an unknown one is told to retry", async () => {
    const database = new DatabaseSync(repository.path(".git/toolcrib/store.db"), { timeout: 5000 });
    database.exec("ALTER TABLE tokens RENAME TO away");
    try {
      expect((await call(READ.tool, READ.input)).status).toBe("ok");
      const unknown = await send(READ, `tcrib_${"0".repeat(64)}`);
      expect([unknown.status, unknown.headers.get("retry-after")]).toEqual([503, "1"]);
      expect(await documented(await fetch(`${url}/health`), "get")).toEqual({
        status: "degraded",
        store: "unreachable",
      });
    } finally {
      database.exec("ALTER TABLE away RENAME TO tokens");
      database.close();
    }
    expect(await documented(await fetch(`${url}/health`), "get")).toEqual({ status: "ok", store: "reachable" });
  });
});

describe("tokens", () => {
  test("a token is in no listing, result or file of the store", async () => {
    const { tokens } = JSON.parse((await toolcrib(repository.root, ["token", "list", "--json"])).stdout);
    expect(tokens).toContainEqual({ name: "ana", role: "approver", createdAt: expect.any(String) });
    const { data, traceId } = await call("shell.run", { command: `echo ${agent}` });
    expect(data.text).toContain("[masked");
    expect(JSON.stringify((await call("trace.get", { id: traceId })).data)).toContain('"caller":"http:bot"');
    for (const file of readdirSync(repository.path(".git/toolcrib")).filter((name) => name.startsWith("store.")))
      expect(repository.bytes(`.git/toolcrib/${file}`).includes(agent)).toBe(false);
  });

  test("revoking one ends its calls, streams and sessions", async () => {
    const token = await createToken(repository.root, "leaver");
    const command = held();
    const { headers } = await initialize(url, token);
    const stream = await fetch(`${url}/mcp`, { headers: { ...headers, ...bearer(token) } });
    const reply = send(command.request, token);
    await command.started();
    await toolcrib(repository.root, ["token", "revoke", "leaver"]);
    expect([stream.status, await stream.text()]).toEqual([200, ""]);
    expect((await documented(await reply)).error.code).toBe("CANCELLED");
    expect((await documented(await send(READ, token))).error.message).toContain("revoked");
  });

  test("an agent's commands can neither make a token nor open the console", async () => {
    const commands = [
      "token create x --approver",
      "token register x --redirect https://a.example/",
      "token unregister x",
      "-C . token revoke ana",
      "console",
    ];
    for (const command of commands)
      expect((await call("shell.run", { command: `toolcrib ${command}` })).error.code).toBe("DENIED");
    const run = (command) => toolcrib(repository.root, command.split(" "), { env: { TOOLCRIB_CHILD: "1" } });
    for (const { stderr } of await Promise.all(commands.map(run))) expect(stderr).toContain("Only a person");
  });
});

describe("the API", () => {
  test("every kind of reply is as the OpenAPI document says", async () => {
    expect((await call(READ.tool, READ.input)).data.text).toContain("one");
    expect((await call("fs.read", { path: "none" })).error.code).toBe("NOT_FOUND");
    expect((await call("shell.run", { command: "seq 20000" })).truncated.artifactId).toBeTruthy();
    expect((await call(...needsApproval())).status).toBe("approval_required");
    expect((await documented(await send("[]"))).error.code).toBe("VALIDATION_ERROR");
    expect((await documented(await send("{"))).error.message).toBe("The body is not JSON.");
    expect((await call("task.list", {}, { headers: { "toolcrib-session": "a b" } })).error.code).toBe(
      "VALIDATION_ERROR",
    );
    const steering = await fetch(`${url}/v1/steering?taskSession=tsk_0`, { headers: bearer(agent) });
    expect((await documented(steering, "get")).error.code).toBe("TASK_SESSION_NOT_FOUND");
  });

  test("connect steers, reads and fails as a workspace does", async () => {
    const workspace = await connect(`${url}/`, { token: agent });
    expect(await workspace.getSteering({ taskSession: "none" })).toContain("fs.read {");
    await expect(workspace.getSteering({ taskSession: "tsk_0" })).rejects.toMatchObject({
      code: "TASK_SESSION_NOT_FOUND",
    });
    expect((await workspace.call(READ)).data).toEqual((await call(READ.tool, READ.input)).data);
    const tooLarge = await workspace.call({ tool: "fs.write", input: { path: "big", content: "x".repeat(9 << 20) } });
    expect(tooLarge.error.code).toBe("TOO_LARGE");
    await workspace.close();
    await expect(workspace.call(READ)).rejects.toThrow("closed");
    await expect(connect(url, { token: "wrong" })).rejects.toMatchObject({ code: "DENIED" });
  });

  test("connect reports progress, and its signal stops the command on the server", async () => {
    const workspace = await connect(url, { token: agent });
    const command = held();
    const cancel = new AbortController();
    const onProgress = () => void command.started().then(() => cancel.abort());
    expect((await workspace.call(command.request, { signal: cancel.signal, onProgress })).error.code).toBe("CANCELLED");
    await command.ended();
  });

  test("one caller's task binds no other caller of the same token", async () => {
    const library = async () => {
      const workspace = await connect(url, { token: agent });
      return { call: (tool, input) => workspace.call({ tool, input }) };
    };
    const named = () => mcpOver(url, agent, ERAS[0], { headers: { "Toolcrib-Session": randomUUID() } });
    for (const open of [library, named, () => mcpOver(url, agent, ERAS[1])]) {
      const one = await open();
      const other = await open();
      await one.call("task.start", { title: randomUUID() });
      const write = ["fs.write", { path: "b.txt", content: randomUUID() }];
      expect((await one.call(...write)).error.code).toBe("TASK_SESSION_REQUIRED");
      expect([(await other.call(...write)).status, (await call(...write)).status]).toEqual(["ok", "ok"]);
    }
  });
});

describe.each(ERAS)("MCP %s", (protocol) => {
  async function approving(token) {
    const { client, call } = await mcpOver(url, token, protocol, { capabilities: { elicitation: {} } });
    const prompts = [];
    client.setRequestHandler(
      "elicitation/create",
      ({ params }) => prompts.push(params) && { action: "accept", content: { decision: "once" } },
    );
    return [(await call(...needsApproval())).status, prompts.length];
  }

  test("offers the two tools, and traces the token before the client's name", async () => {
    const { client, call } = await mcpOver(url, agent, protocol);
    expect(client.getNegotiatedProtocolVersion()).toBe(protocol);
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["get_steering", "call"]);
    const { traceId } = await call(READ.tool, READ.input);
    expect(JSON.stringify((await call("trace.get", { id: traceId })).data)).toContain("http:bot mcp:test-client");
  });

  test("only an approver's client is asked to approve", async () => {
    expect(await approving(agent)).toEqual(["approval_required", 0]);
    expect(await approving(approver)).toEqual(["ok", 1]);
  });

  test("a cancelled call stops its command", async () => {
    const { call } = await mcpOver(url, agent, protocol);
    const command = held();
    const cancel = new AbortController();
    call("shell.run", command.request.input, { signal: cancel.signal }).catch(() => {});
    await command.started();
    cancel.abort();
    await command.ended();
  });
});

test("an agent cannot send the answer to a prompt that an approver was shown", async () => {
  const [tool, input] = needsApproval();
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": ERAS[0],
    "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
  };
  const headers = { ...MCP_HEADERS, "mcp-protocol-version": ERAS[0], "mcp-method": "tools/call", "mcp-name": "call" };
  async function ask(token, more) {
    const params = { name: "call", arguments: { tool, input }, _meta, ...more };
    const response = await post(
      `${url}/mcp`,
      token,
      { jsonrpc: "2.0", id: 1, method: "tools/call", params },
      { headers },
    );
    return (await response.json()).result;
  }
  const { requestState } = await ask(approver, {});
  const answer = { requestState, inputResponses: { approval: { action: "accept", content: { decision: "once" } } } };
  expect((await ask(agent, answer)).content[0].text).toContain('"status":"approval_required"');
  expect((await ask(approver, answer)).content[0].text).toContain('"status":"ok"');
});

test("an MCP session belongs to the token that opened it", async () => {
  const { headers } = await initialize(url, approver);
  const ping = async (token) =>
    (await post(`${url}/mcp`, token, { jsonrpc: "2.0", id: 2, method: "ping" }, { headers })).status;
  expect([await ping(agent), await ping(approver)]).toEqual([404, 200]);
});

test("a signal lets calls finish, a second cancels the rest, and all are traced", async () => {
  const own = await serveHttp(repository.root, TRUSTED);
  onTestFinished(own.kill);
  const workspace = await connect(own.url, { token: agent });
  const session = await mcpOver(own.url, agent, ERAS[1]);
  const quick = held();
  const slow = held();
  const replies = [workspace.call(quick.request), session.call("shell.run", slow.request.input)];
  await Promise.all([quick.started(), slow.started()]);
  own.child.kill("SIGTERM");
  await expect.poll(async () => (await workspace.call(READ)).error?.code).toBe("UNAVAILABLE");
  quick.release();
  expect((await replies[0]).data.text).toContain("released");
  own.child.kill("SIGINT");
  expect([(await replies[1]).error.code, await own.exited]).toEqual(["CANCELLED", 0]);
  for (const { traceId } of await Promise.all(replies))
    expect((await call("trace.get", { id: traceId })).status).toBe("ok");
});

test("toolcrib console serves only the console, for a key that no command line shows", async () => {
  const browser = makeFolder();
  browser.write("open", `#!/bin/sh\necho "$1" > ${browser.path("opened")}\n`, 0o755);
  const own = await listening(repository.root, ["console", "--port", "0"], { BROWSER: browser.path("open") });
  onTestFinished(own.kill);
  const key = own.link.hash.replace("#key=", "");
  for (const path of ["/mcp", "/v1/steering", "/console/nothing"])
    expect(await statusOf(own.url + path, bearer(key))).toBe(404);
  expect(await statusOf(`${own.url}/console/nothing`, bearer(approver))).toBe(401);
  expect(await statusOf(`${url}/console/nothing`, bearer(key))).toBe(401);

  await expect.poll(() => browser.exists("opened") && browser.read("opened")).toMatch(/^file:.*html\n/);
  const file = fileURLToPath(browser.read("opened").trim());
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect([await own.stop(), statSync(file, { throwIfNoEntry: false })]).toEqual([0, undefined]);
});

test("input that is nested very deeply is refused on each route, and the server lives on", async () => {
  const deep = `{"tool":"fs.read","input":{"path":${"[".repeat(50_000)}${"]".repeat(50_000)}}}`;
  expect(await (await post(`${url}/v1/call`, agent, deep)).text()).toContain("nested too deeply");
  const { headers } = await initialize(url, agent);
  const message = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"call","arguments":${deep}}}`;
  expect(await (await post(`${url}/mcp`, agent, message, { headers })).text()).toContain("nested too deeply");
  expect(await (await post(`${url}/v1/call`, agent, READ)).json()).toMatchObject({ status: "ok" });
});
