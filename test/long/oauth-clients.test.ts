import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { executablePath, launchChromium } from "../support/chromium.js";
import { BIN, toolcrib } from "../support/command.js";
import { createToken } from "../support/http.js";
import { envelopeOf, PROTOCOLS } from "../support/mcp.js";
import { makeCertificate, oauthServer, onLoopback } from "../support/oauth.js";
import { makeFolder } from "../support/repository.js";
import { withServers } from "../support/upstream.js";

const NAME = '<img src=x onerror="alert(1)"> Helper';

/** The official SDK's client, with its OAuth state in memory and a callback page of its own. */
async function sdkClient(url, protocol, clientMetadataUrl = undefined) {
  const redirectUrl = `http://${await onLoopback(createServer((_request, response) => response.end("Back")))}/callback`;
  const saved = {};
  const remembers = (name) => ({
    [name]: () => saved[name],
    [`save${name[0].toUpperCase()}${name.slice(1)}`]: (value) => {
      saved[name] = value;
    },
  });
  const authProvider = {
    redirectUrl,
    clientMetadataUrl,
    clientMetadata: { client_name: NAME, redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    state: () => "a+b c",
    redirectToAuthorization: (link) => {
      saved.link = link.href;
    },
    invalidateCredentials: () => {
      saved.tokens = undefined;
    },
    ...Object.assign({}, ...["clientInformation", "tokens", "codeVerifier", "discoveryState"].map(remembers)),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL("/mcp", url), { authProvider });
  async function connect() {
    const client = new Client({ name: "sdk", version: "1" }, PROTOCOLS[protocol]);
    await client.connect(transport());
    onTestFinished(() => client.close());
    const read = { name: "call", arguments: { tool: "fs.read", input: { path: "README.md" } } };
    return async () => envelopeOf(await client.callTool(read));
  }
  await expect(connect()).rejects.toThrow(UnauthorizedError);
  return { saved, redirectUrl, connect, finish: (back) => transport().finishAuth(back.searchParams) };
}

describe.skipIf(!executablePath)("OAuth clients, with an approver in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  async function signIn(page, token) {
    await page.getByLabel("Paste an approver's token").fill(token);
    await page.getByRole("button", { name: "Sign in" }).click();
  }
  async function open(link, token) {
    const page = await browser.newPage({ ignoreHTTPSErrors: true });
    onTestFinished(() => page.close());
    await page.goto(link);
    if (token) await signIn(page, token);
    return page;
  }
  async function press(page, name) {
    await page.getByRole("button", { name }).click();
    await page.waitForURL(/\/callback\?/);
    return new URL(page.url());
  }

  test.each(Object.keys(PROTOCOLS))(
    "the SDK (%s) connects, refreshes, and is cut off by a revocation",
    async (protocol) => {
      const { url, approver, repository, tokens, expire, cli } = await oauthServer();
      const { saved, redirectUrl, connect, finish } = await sdkClient(url, protocol);
      const page = await open(saved.link, await createToken(repository.root, "ci"));
      await page.getByText("this is an agent's").waitFor();
      await signIn(page, approver);
      await page.getByText(redirectUrl).waitFor();
      expect(await page.getByRole("heading").textContent()).toContain(NAME);
      expect(await page.locator("h1 img").count()).toBe(0);
      expect(await page.locator(".notice").textContent()).toContain("on your own computer");
      const back = await press(page, "Allow");
      expect([back.searchParams.get("state"), back.searchParams.get("iss")]).toEqual(["a+b c", url]);
      await finish(back);

      const read = await connect();
      expect((await read()).status).toBe("ok");
      const { name } = (await tokens()).find(({ oauth }) => oauth);
      await expect
        .poll(async () => (await cli("call", "trace.list", '{"tool": "fs.read"}')).stdout)
        .toContain(`http:${name} mcp:sdk`);

      // Each of the parallel calls gets a 401, and sends the same refresh token.
      const before = saved.tokens.refresh_token;
      await expire("access");
      const results = await Promise.all([read(), read(), read()]);
      expect(results.map(({ status }) => status)).toEqual(["ok", "ok", "ok"]);
      expect(saved.tokens.refresh_token).not.toBe(before);

      await cli("token", "revoke", name);
      await expect(read()).rejects.toThrow(UnauthorizedError);
    },
  );

  test("the SDK connects by a metadata document", async () => {
    const { tls, env } = makeCertificate();
    const document = { client_name: "Documented", redirect_uris: ["http://127.0.0.1/callback"] };
    const host = await onLoopback(createTlsServer(tls, (_request, response) => response.end(JSON.stringify(document))));
    document.client_id = `https://${host}/client.json`;
    const { url, approver, tokens } = await oauthServer(["--client-host", host], env);
    const { saved, connect, finish } = await sdkClient(url, Object.keys(PROTOCOLS)[0], document.client_id);
    const page = await open(saved.link, approver);
    await page.getByText(`The document at ${document.client_id}`).waitFor();
    await finish(await press(page, "Allow"));
    expect((await (await connect())()).status).toBe("ok");
    expect((await tokens())[1].oauth.client).toBe(document.client_id);
  });

  test("a denial goes back to the client, a foreign redirect goes nowhere, and the page cannot be framed", async () => {
    const { url, approver, tokens } = await oauthServer();
    const { saved, redirectUrl } = await sdkClient(url, Object.keys(PROTOCOLS)[0]);
    const page = await open(saved.link, approver);
    const denied = Object.fromEntries((await press(page, "Deny")).searchParams);
    expect(denied).toEqual({ error: "access_denied", error_description: expect.any(String), state: "a+b c", iss: url });
    expect(await tokens()).toHaveLength(1);

    const blocked = page.waitForEvent("console", (message) => message.text().includes("frame-ancestors"));
    await page.evaluate(
      (src) => document.body.append(Object.assign(document.createElement("iframe"), { src })),
      saved.link,
    );
    await blocked;

    const foreign = new URL(saved.link);
    foreign.searchParams.set("redirect_uri", `${redirectUrl}/other`);
    expect((await page.goto(foreign.href)).status()).toBe(400);
    await page.goto(`${url}/#/connect${foreign.search}`);
    expect(await page.getByRole("alert").textContent()).toContain("redirect_uri");
    expect(await page.getByRole("button").count()).toBe(0);
  });

  test("toolcrib login connects one portal to another, through a TLS proxy", async () => {
    const { tls, env } = makeCertificate();
    let target = "";
    const proxy = createTlsServer(tls, (request, response) => {
      const { method, headers } = request;
      const inner = forward(target + request.url, { method, headers: { ...headers, host: new URL(target).host } });
      inner.on("response", (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
      request.pipe(inner.on("error", () => response.destroy()));
    });
    const origin = `https://${await onLoopback(proxy)}`;
    const { url, approver } = await oauthServer(["--url", origin]);
    target = url;

    vi.stubEnv("XDG_STATE_HOME", makeFolder().root);
    const { root } = await withServers({ team: { url: `${origin}/mcp` } });
    const options = { cwd: root, env: { ...process.env, ...env } };
    const child = spawn(process.execPath, [BIN, "login", "team", "--no-browser"], options);
    onTestFinished(() => void child.kill());
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
    const closed = once(child, "close");
    await expect.poll(() => output).toMatch(/^https.*\n/m);
    await press(await open(/^https.*/m.exec(output)[0], approver), "Allow");
    expect([(await closed)[0], output]).toEqual([0, expect.stringContaining("Logged in")]);
    const input = JSON.stringify({ tool: "fs.read", input: { path: "README.md" } });
    expect((await toolcrib(root, ["call", "team.call", input], { env })).stdout).toContain("Hello");
  });
});
