import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import Provider from "oidc-provider";
import { expect, onTestFinished, test, vi } from "vitest";
import { BIN } from "../support/command.js";
import { connect } from "../support/mcp.js";
import { modernServer } from "../support/modern-server.mjs";
import { makeFolder } from "../support/repository.js";
import { withServers } from "../support/upstream.js";

async function onLoopback() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { server, origin: `http://127.0.0.1:${server.address().port}` };
}

/** A real authorization server that demands PKCE and rotates refresh tokens, and an MCP server that believes it. */
async function protectedServer() {
  vi.spyOn(console, "warn").mockImplementation(() => {});
  vi.spyOn(console, "info").mockImplementation(() => {});
  vi.stubEnv("XDG_STATE_HOME", makeFolder().root);
  const issuer = await onLoopback();
  const mcp = await onLoopback();
  const url = `${mcp.origin}/mcp`;
  const provider = new Provider(issuer.origin, {
    scopes: ["openid", "offline_access", "docs", "edit", "admin"],
    pkce: { required: () => true },
    rotateRefreshToken: true,
    features: {
      registration: { enabled: true },
      resourceIndicators: { getResourceServerInfo: () => ({ scope: "docs edit admin", audience: url }) },
    },
  });
  issuer.server.on("request", provider.callback());
  const grants = [];
  const refused = new Set();
  const seen = new Set();
  provider.on("grant.success", (context) => grants.push(context.oidc.params.grant_type));
  const handler = toNodeHandler(createMcpHandler(modernServer));
  mcp.server.on("request", async (request, response) => {
    if (request.url === "/about")
      return response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify({ resource: url, authorization_servers: [issuer.origin], scopes_supported: ["docs"] }));
    const token = request.headers.authorization?.slice("Bearer ".length) ?? "none";
    if (refused.has(token) || (await provider.AccessToken.find(token))?.aud !== url)
      return response.writeHead(401, { "www-authenticate": `Bearer resource_metadata="${mcp.origin}/about"` }).end();
    seen.add(token);
    // A call of echo needs the scope that its message names after "needs-".
    const [, scope] = /^needs-(\w+)/.exec(request.headers["mcp-param-message"] ?? "") ?? [];
    if (scope && !(await provider.AccessToken.find(token)).scopes.has(scope))
      return response
        .writeHead(403, { "www-authenticate": `Bearer error="insufficient_scope", scope="${scope}"` })
        .end();
    return handler(request, response);
  });
  const expire = () => {
    for (const token of seen) refused.add(token);
  };
  return { url, grants, seen, expire, stopIssuer: () => issuer.server.close().closeAllConnections() };
}

/** Goes through the authorization server's pages as a person would. */
async function browse(start, { agree }) {
  const cookies = new Map();
  for (let [url, body] = [start, undefined]; url; ) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const location = response.headers.get("location");
    const prompt = /name="prompt" value="(\w+)"/.exec(await response.text())?.[1];
    if (prompt)
      [url, body] = agree
        ? [url, new URLSearchParams({ prompt, login: "ada", password: "x" })]
        : [`${url}/abort`, undefined];
    else {
      url = location && new URL(location, url).href;
      body = undefined;
    }
  }
}

async function logIn(root, { agree = true } = {}) {
  const child = spawn(process.execPath, [BIN, "login", "docs", "--no-browser"], { cwd: root });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const closed = once(child, "close");
  await expect.poll(() => output).toMatch(/^http.*\n/m);
  const url = new URL(/^http.*/m.exec(output)[0]);
  expect((await fetch(`${url.searchParams.get("redirect_uri")}?code=forged&state=other`)).status).toBe(400);
  await browse(url.href, { agree });
  return {
    code: (await closed)[0],
    output,
    scopes: url.searchParams
      .get("scope")
      .split(" ")
      .filter((scope) => scope !== "offline_access"),
  };
}

test("toolcrib login does OAuth with PKCE, keeps the tokens for the user alone, and portals renew them once", async () => {
  const server = await protectedServer();
  const { root, ok, fails, cli, asks } = await withServers({ docs: { url: server.url } });
  expect((await fails("UNAVAILABLE", "docs.echo")).next).toContain("toolcrib login docs");
  expect(await logIn(root, { agree: false })).toMatchObject({ code: 1, output: expect.stringContaining("refused") });
  expect(await logIn(root)).toMatchObject({ code: 0, output: expect.stringContaining("Logged in") });
  const [token] = server.seen;
  expect((await ok("docs.echo", { message: token })).text).toMatch(/^\[masked/);

  const folder = join(process.env.XDG_STATE_HOME, "toolcrib/credentials");
  const file = join(folder, readdirSync(folder)[0]);
  expect([
    statSync(folder).mode & 0o777,
    statSync(file).mode & 0o777,
    readFileSync(file, "utf8").includes(token),
  ]).toEqual([0o700, 0o600, true]);
  await asks("shell.run", { command: `cat ${file}` });

  const others = [await connect(root), await connect(root)];
  await Promise.all(others.map(({ call }) => call("docs.echo", { message: "" })));
  server.expire();
  const replies = await Promise.all(
    others.flatMap(({ call }) => ["a", "b"].map((message) => call("docs.echo", { message }))),
  );
  expect([replies.map(({ data }) => data?.text), server.grants]).toEqual([
    ["a", "b", "a", "b"],
    ["authorization_code", "refresh_token"],
  ]);

  server.expire();
  server.stopIssuer();
  expect((await fails("UNAVAILABLE", "docs.echo", { message: "" })).message).toContain("could not be renewed");
  await cli("login", "docs", "--logout");
  expect(readdirSync(folder)).toEqual([]);
});

test.each([{}, { oauth: { scope: "docs" } }])(
  "with %j, a login after a missing scope asks for it and for the old ones",
  async (more) => {
    const server = await protectedServer();
    const { root, ok, fails, cli } = await withServers({ docs: { url: server.url, ...more } });
    expect((await logIn(root)).scopes).toEqual(["docs"]);
    for (const scopes of [
      ["docs", "edit"],
      ["docs", "edit", "admin"],
    ]) {
      expect(await fails("UNAVAILABLE", "docs.echo", { message: `needs-${scopes.at(-1)}` })).toMatchObject({
        message: expect.stringContaining(`the scope "${scopes.at(-1)}"`),
        next: expect.stringContaining("toolcrib login docs"),
      });
      await ok("docs.echo", { message: "needs-docs" });
      expect(await logIn(root)).toMatchObject({ code: 0, scopes });
      for (const scope of scopes) await ok("docs.echo", { message: `needs-${scope}` });
    }
    await cli("login", "docs", "--logout");
    expect((await logIn(root)).scopes).toEqual(["docs"]);
  },
);
