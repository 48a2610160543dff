import { expect, onTestFinished, test } from "vitest";
import { openapi, recordingServer } from "../support/api.js";
import { run, toolcrib } from "../support/command.js";
import { companyNetwork } from "../support/company-network.js";
import { createToken, serveHttp } from "../support/http.js";
import { makeRepository } from "../support/repository.js";
import { CONFIG, configWith, unrulyOver } from "../support/upstream.js";

const TRUSTED = { TOOLCRIB_TRUST: "1" };
const SENTRY = '[sentry]\nurl = "https://service.invalid"\norganization = "shop"\n';
const SENTRY_TOKEN = { SENTRY_AUTH_TOKEN: "a-token-for-sentry" };
const call = async (root, env, tool, input = {}) =>
  JSON.parse(
    (await toolcrib(root, ["call", tool, JSON.stringify(input), "--json"], { env: { ...TRUSTED, ...env } })).stdout,
  );

test("a connector goes through the proxy, and says so if the proxy or a certificate stops it", async () => {
  const service = await recordingServer(() => ({ body: [] }));
  const { seen, certificate, proxy, direct } = await companyNetwork(service.url);
  const search = (url, env) => {
    const { root } = makeRepository({ "ai-workspace.toml": `[sentry]\nurl = "${url}"\norganization = "shop"\n` });
    return call(root, { ...SENTRY_TOKEN, ...env }, "sentry.search");
  };
  await search("https://service.invalid", { ...proxy, ...certificate });
  await search("http://service.invalid", proxy);
  expect(new Set(seen.map((line) => line.replace(/(invalid\/).*/, "$1")))).toEqual(
    new Set(["CONNECT service.invalid:443", "GET http://service.invalid/"]),
  );
  expect(service.requests.length).toBeGreaterThanOrEqual(2);
  expect(service.requests[0].headers).not.toHaveProperty("proxy-authorization");

  service.requests.length = 0;
  const untrusted = {
    message: expect.stringMatching(/certificate .* not trusted .* nothing was sent/),
    next: expect.stringContaining("NODE_EXTRA_CA_CERTS"),
  };
  expect((await search("https://service.invalid", proxy)).error).toMatchObject(untrusted);
  expect((await search(direct, {})).error).toMatchObject(untrusted);
  expect((await search("https://other.invalid", { ...proxy, ...certificate })).error.message).toMatch(
    /not valid .*other.invalid/,
  );
  const refused = await search("https://service.invalid", { HTTPS_PROXY: proxy.HTTPS_PROXY.replace("word", "wrong") });
  expect(refused.error.message).toMatch(
    /The proxy 127.0.0.1:\d+ answered 407 for service.invalid, so nothing was sent/,
  );
  expect(JSON.stringify(refused)).not.toContain("wrong");
  expect(service.requests).toEqual([]);
});

test("an API's document and its changes go through the proxy, and a change that a certificate stops is known not to have run", async () => {
  const service = await recordingServer(() => ({ body: openapi({ "/a": { post: { operationId: "a" } } }) }));
  const { certificate, proxy } = await companyNetwork(service.url);
  const sources = [{ kind: "builtin" }, { kind: "openapi", name: "shop", spec: "https://service.invalid/api.json" }];
  const { root } = makeRepository({
    [CONFIG]: JSON.stringify({ sources }),
    "ai-workspace.toml": '[policy]\npublish = "allow"\n',
  });
  expect((await toolcrib(root, ["manifest"], { env: { ...TRUSTED, ...proxy, ...certificate } })).code).toBe(0);
  expect(JSON.stringify((await call(root, proxy, "shop.a")).error)).toMatch(/^(?!.*unknown).*nothing was sent/);
  expect((await call(root, { ...proxy, ...certificate }, "shop.a")).status).toBe("ok");
  expect(service.requests.map(({ method }) => method)).toEqual(["GET", "POST"]);
});

test.each(["http", "sse"])(
  "a remote MCP server over %s, and a login to it, go through the proxy",
  async (transport) => {
    const { entry } = await unrulyOver(transport);
    const { certificate, proxy } = await companyNetwork(entry.url);
    const { root } = makeRepository({
      [CONFIG]: configWith({ far: { url: "https://service.invalid/mcp", transport } }),
    });
    expect((await call(root, proxy, "far.echo", { message: "hi" })).error.next).toContain("NODE_EXTRA_CA_CERTS");
    const login = await toolcrib(root, ["login", "far", "--no-browser"], { env: { ...TRUSTED, ...proxy } });
    expect(login.stderr).toContain("NODE_EXTRA_CA_CERTS");
    expect(await call(root, { ...proxy, ...certificate }, "far.echo", { message: "hi" })).toMatchObject({
      status: "ok",
    });
  },
);

test("a server on stdio gets the variables for proxies and certificates", async () => {
  const { entry } = await unrulyOver("stdio");
  const { root } = makeRepository({ [CONFIG]: configWith({ near: entry }) });
  const env = { all_proxy: "http://127.0.0.1:9", REQUESTS_CA_BUNDLE: "/a/bundle.pem", UNRELATED: "1" };
  const { data } = await call(root, env, "near.where");
  expect(JSON.parse(data.text).env).toMatchObject({ all_proxy: env.all_proxy, REQUESTS_CA_BUNDLE: "/a/bundle.pem" });
  expect(data.text).not.toContain("UNRELATED");
});

test.each([{ scheme: "https" }, { login: "a-key-alone" }, { login: "me:100%sure" }])(
  "a proxy with %j works without a warning",
  async (options) => {
    const service = await recordingServer(() => ({ body: [] }));
    const { certificate, proxy } = await companyNetwork(service.url, options);
    const { root } = makeRepository({ "ai-workspace.toml": SENTRY });
    const env = { ...TRUSTED, ...SENTRY_TOKEN, ...proxy, ...certificate };
    expect(await toolcrib(root, ["call", "sentry.search"], { env })).toMatchObject({ code: 0, stderr: "" });
  },
);

test("a proxy that cannot be used is named, and its password is shown nowhere", async () => {
  const service = await recordingServer(() => ({ body: [] }));
  const { certificate, proxy } = await companyNetwork(service.url, { scheme: "https", login: "me:hunter2hunter2" });
  const { root } = makeRepository({ "ai-workspace.toml": `${SENTRY}[policy]\nexecute = "allow"\n` });
  for (const [HTTPS_PROXY, message] of [
    [proxy.HTTPS_PROXY.replace("https:", "http:"), /opened no working connection .* nothing was sent/],
    [proxy.HTTPS_PROXY.replace("@", "#@"), /HTTPS_PROXY is not the address .* nothing was sent/],
  ]) {
    const env = { ...TRUSTED, ...SENTRY_TOKEN, ...certificate, HTTPS_PROXY };
    const failed = await call(root, env, "sentry.search");
    expect(failed.error.message).toMatch(message);
    const echoed = await call(root, env, "shell.run", { command: "env | grep HTTPS_PROXY" });
    const traces = await toolcrib(root, ["traces", "--json"], { env });
    expect([echoed.data.text, traces.stdout]).toEqual([
      expect.stringContaining("me:"),
      expect.stringContaining("sentry"),
    ]);
    expect(JSON.stringify([failed, echoed, traces, await toolcrib(root, ["doctor"], { env })])).not.toContain(
      "hunter2",
    );
  }
  expect(service.requests).toEqual([]);
});

test("connect goes through the proxy", async () => {
  const { root } = makeRepository({ "a.txt": "far away" });
  const token = await createToken(root, "agent");
  const portal = await serveHttp(root);
  onTestFinished(portal.stop);
  const { certificate, proxy } = await companyNetwork(portal.url);
  const program = `import { connect } from "toolcrib";
    const workspace = await connect("https://service.invalid", { token: "${token}" });
    console.log(JSON.stringify(await workspace.call({ tool: "fs.read", input: { path: "a.txt" } })));
    await workspace.close();`;
  const connectWith = (env) => run(process.execPath, ["--input-type=module", "-e", program], { env });
  expect(await connectWith({ ...proxy, ...certificate })).toMatchObject({
    stdout: expect.stringContaining("far away"),
  });
  expect((await connectWith(proxy)).stderr).toContain("NODE_EXTRA_CA_CERTS");
});
