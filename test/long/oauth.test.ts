import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { bearer, createToken, initialize, post } from "../support/http.js";
import { CALLBACK, oauthServer } from "../support/oauth.js";
import { describeOnEachStore, describeOnPostgres, useDatabase, useRelay } from "../support/postgres.js";

const PUBLIC = ["--url", "https://portal.example.com"];
const INVALID_GRANT = { status: 400, error: "invalid_grant" };

async function getWith(url, headers) {
  const [response] = await once(httpRequest(url, { headers }).end(), "response");
  return { ...(await json(response)), status: response.statusCode };
}

describe("discovery", () => {
  test("a 401 leads to the metadata, under each spelling of loopback", async () => {
    const { url } = await oauthServer();
    const metadataUrl = `${url}/.well-known/oauth-protected-resource/mcp`;
    const challenge = `Bearer realm="toolcrib", resource_metadata="${metadataUrl}", scope="agent"`;
    expect((await fetch(`${url}/mcp`)).headers.get("www-authenticate")).toBe(challenge);
    const refused = await post(`${url}/mcp`, "wrong", {});
    expect(refused.headers.get("www-authenticate")).toBe(`${challenge}, error="invalid_token"`);
    expect(await getWith(metadataUrl, {})).toMatchObject({ resource: `${url}/mcp`, authorization_servers: [url] });
    const host = `localhost:${new URL(url).port}`;
    expect((await getWith(metadataUrl, { host })).resource).toBe(`http://${host}/mcp`);
    expect(await getWith(metadataUrl, { host: "localhost:1" })).toMatchObject({
      status: 404,
      error_description: expect.stringContaining("--url"),
    });
    expect((await fetch(`${url}/.well-known/openid-configuration`)).status).toBe(404);
  });

  test("the public address comes from --url and from no header, and must be https", async () => {
    const { url, serve } = await oauthServer(PUBLIC);
    const path = "/.well-known/oauth-authorization-server";
    const forged = {
      host: "portal.example.com:1",
      "x-forwarded-host": "other.example",
      forwarded: "host=other.example",
    };
    expect(await getWith(url + path, forged)).toMatchObject({
      issuer: PUBLIC[1],
      token_endpoint: `${PUBLIC[1]}/oauth/token`,
      code_challenge_methods_supported: ["S256"],
    });
    expect((await getWith(url + path, { host: "other.example" })).status).toBe(403);
    const plain = await serve(["--url", "http://portal.example.com"]);
    expect([(await fetch(plain.url + path)).status, (await plain.register()).status]).toEqual([404, 404]);
  });

  test("other origins reach the metadata, registration and token endpoints, and nothing else", async () => {
    const { url, approver, register, request } = await oauthServer();
    const headers = { origin: "https://other.example" };
    for (const path of ["/.well-known/oauth-authorization-server", "/oauth/register", "/oauth/token"])
      for (const method of ["OPTIONS", path.startsWith("/oauth") ? "POST" : "GET"]) {
        const response = await fetch(url + path, { method, headers });
        expect(response.headers.get("access-control-allow-origin"), `${method} ${path}`).toBe("*");
      }
    for (const path of ["/v1/call", "/mcp"])
      expect((await post(url + path, approver, {}, { headers })).status).toBe(403);
    expect((await request((await register()).client_id).answer(true, approver, { headers })).status).toBe(403);
  });
});

describe("authorization requests", () => {
  test("a bad request is refused at the start and again at consent, and is never sent to a stranger", async () => {
    const { register, request, tokens } = await oauthServer();
    const { client_id } = await register();
    for (const [changes, words] of [
      [{ redirect_uri: "https://other.example/callback" }, "redirect_uri"],
      [{ redirect_uri: `${CALLBACK}/more` }, "redirect_uri"],
      [{ redirect_uri: undefined }, "redirect_uri"],
      [{ client_id: "unknown" }, "not registered"],
      [{ resource: "https://other.example/mcp" }, "only for the resource"],
      [{ code_challenge: undefined }, "PKCE"],
      [{ code_challenge_method: "plain" }, "PKCE"],
      [{ code_challenge_method: undefined }, "PKCE"],
      [{ response_type: "token" }, "response_type"],
    ]) {
      const { start, answer } = request(client_id, changes);
      for (const response of [await start(), await answer(true), await answer(false)])
        expect([response.status, await response.text()]).toEqual([400, expect.stringContaining(words)]);
    }
    expect(await tokens()).toHaveLength(1);
  });

  test("a program on loopback may change its port, and is told what is wrong with its request", async () => {
    const { url, register, request } = await oauthServer();
    const { client_id } = await register({ redirect_uris: ["http://localhost/back?own=1"] });
    const changes = { redirect_uri: "http://localhost:4321/back?own=1", resource: "https://other.example" };
    const location = new URL((await request(client_id, changes).start()).headers.get("location"));
    expect(location.port).toBe("4321");
    const fields = Object.fromEntries(location.searchParams);
    expect(fields).toMatchObject({ own: "1", error: "invalid_target", state: "a b&c", iss: url });
  });

  test("only an approver consents, and the token that results is an agent's, whatever was asked for", async () => {
    const { url, repository, register, request, token, identity } = await oauthServer();
    const asked = request((await register()).client_id, { scope: "approver" });
    const { access_token, scope } = await token(await asked.allow());
    expect([scope, (await identity(access_token)).role]).toEqual(["agent", "agent"]);
    const agent = await createToken(repository.root, "ci");
    const statuses = [access_token, agent, "none"].map(async (who) => (await asked.answer(true, who)).status);
    expect(await Promise.all(statuses)).toEqual([403, 403, 401]);
    expect((await post(`${url}/console/approvals/any`, access_token, {})).status).toBe(403);
  });
});

describeOnEachStore("codes and tokens", () => {
  test("a code works once, in time, for its own client, verifier, redirect and resource", async () => {
    const { register, request, token, identity, expire } = await oauthServer();
    const { client_id } = await register();
    const fresh = () => request(client_id).allow();
    for (const [changes, error] of [
      [{ code: `tcrib_${"0".repeat(64)}` }, "invalid_grant"],
      [{ code_verifier: "x".repeat(43) }, "invalid_grant"],
      [{ code_verifier: undefined }, "invalid_grant"],
      [{ redirect_uri: "https://other.example/callback" }, "invalid_grant"],
      [{ client_id: (await register()).client_id }, "invalid_grant"],
      [{ resource: "https://other.example/mcp" }, "invalid_target"],
      [{ grant_type: "client_credentials" }, "invalid_client"],
    ])
      expect((await token({ ...(await fresh()), ...changes })).error, JSON.stringify(changes)).toBe(error);

    const late = await fresh();
    await expire("code");
    expect(await token(late)).toMatchObject(INVALID_GRANT);

    const form = await fresh();
    expect((await identity(form.code)).status).toBe(401);
    const { access_token } = await token(form);
    expect((await identity(access_token)).status).toBe(200);
    expect(await token(form)).toMatchObject(INVALID_GRANT);
    expect((await identity(access_token)).status).toBe(401);
  });

  test("a refresh rotates the secrets and keeps the MCP session, and a replay ends the token", async () => {
    const { url, connect, refresh, identity, expire, register, tokens } = await oauthServer();
    const first = await connect();
    expect(first.expires_in).toBeCloseTo(3600, -2);
    const { headers } = await initialize(url, first.access_token);
    await expire("access");
    for (const secret of [first.access_token, first.refresh_token]) expect((await identity(secret)).status).toBe(401);
    expect(await refresh(first, { client_id: (await register()).client_id })).toMatchObject(INVALID_GRANT);

    const second = { ...first, ...(await refresh(first, { scope: "agent offline_access" })) };
    const ping = await post(`${url}/mcp`, second.access_token, { jsonrpc: "2.0", id: 2, method: "ping" }, { headers });
    expect([ping.status, second.refresh_token === first.refresh_token]).toEqual([200, false]);

    expect(await refresh(first)).toMatchObject(INVALID_GRANT);
    expect(await refresh(second)).toMatchObject(INVALID_GRANT);
    expect([(await identity(second.access_token)).status, (await tokens()).length]).toEqual([401, 1]);
  });

  test("a client that hangs up during a refresh can try again", async () => {
    const { url, connect, refresh, identity } = await oauthServer();
    const issued = await connect();
    const other = await connect();
    const { client_id, refresh_token } = issued;
    const headers = { "content-type": "application/x-www-form-urlencoded" };
    const lost = httpRequest(`${url}/oauth/token`, { method: "POST", headers }).on("error", () => {});
    await once(lost.end(`${new URLSearchParams({ grant_type: "refresh_token", client_id, refresh_token })}`), "finish");
    lost.destroy();
    // Another client's refresh starts later and waits as long, so the lost one is over when this one is answered.
    await refresh(other);
    expect((await identity((await refresh(issued)).access_token)).status).toBe(200);
  });

  test("token list shows it, and it ends by token revoke, by the client's revocation, or by disuse", async () => {
    const { url, connect, refresh, identity, cli, tokens, sql } = await oauthServer();
    const ends = [
      ({ name }) => cli("token", "revoke", name),
      (_listed, token) => fetch(`${url}/oauth/revoke`, { method: "POST", body: new URLSearchParams({ token }) }),
      () =>
        sql(`update "oauthSecrets" set "expiresAt" = 1`).then(() =>
          sql(`update tokens set "expiresAt" = 1 where role = 'agent'`),
        ),
    ];
    for (const end of ends) {
      const issued = await connect();
      const [, listed] = await tokens();
      expect(listed).toMatchObject({ role: "agent", oauth: { client: issued.client_id, approvedBy: "ana" } });
      expect(listed.name).toMatch(/^my-assistant-[0-9a-f]{6}$/);
      const { headers } = await initialize(url, issued.access_token);
      const stream = await fetch(`${url}/mcp`, { headers: { ...headers, ...bearer(issued.access_token) } });
      await end(listed, issued.refresh_token);
      expect([stream.status, (await identity(issued.access_token)).status]).toEqual([200, 401]);
      await stream.text();
      expect(await refresh(issued)).toMatchObject(INVALID_GRANT);
      expect(await tokens()).toHaveLength(1);
    }
  });

  test("servers with one address share every step, after a restart too, and another address shares none", async () => {
    const first = await oauthServer(PUBLIC);
    const client = await first.register({ token_endpoint_auth_method: "client_secret_post" });
    const { client_id, client_secret } = client;
    const form = { ...(await first.request(client_id).allow()), client_secret };
    await first.stop();
    const [second, third, other] = await Promise.all([first.serve(), first.serve(), first.serve([])]);
    expect(await other.token(form)).toMatchObject(INVALID_GRANT);
    const issued = { client_id, ...(await second.token(form)) };
    expect((await third.identity(issued.access_token)).status).toBe(200);
    expect((await other.identity(issued.access_token)).status).toBe(401);
    expect(await other.refresh(issued, { client_secret })).toMatchObject(INVALID_GRANT);

    const tables = ["tokens", "oauthClients", "oauthSecrets"].map((table) => first.sql(`select * from "${table}"`));
    const stored = JSON.stringify(await Promise.all(tables));
    expect(stored).toContain(client_id);
    for (const secret of [client_secret, form.code, issued.access_token, issued.refresh_token])
      expect(stored).not.toContain(secret.slice(-64));

    const raced = await Promise.all([second, third].map((server) => server.refresh(issued, { client_secret })));
    expect(raced.map(({ error }) => error)).toContain("invalid_grant");
  });

  test("registration cannot fill the store, or push out a client that was let in", async () => {
    const { register, connect, refresh, request, sql } = await oauthServer();
    const kept = await connect();
    const oldest = await register();
    for (let batch = 0; batch < 51; batch++) await Promise.all(Array.from({ length: 10 }, () => register()));
    const count = async () => (await sql(`select id from "oauthClients"`)).length;
    expect([await count(), (await request(oldest.client_id).start()).status]).toEqual([501, 400]);
    await sql(`update "oauthClients" set "expiresAt" = 1 where "expiresAt" is not null`);
    await register();
    expect([await count(), (await refresh(kept)).status]).toEqual([2, 200]);
  });
});

describe("registration", () => {
  test("bad metadata is refused, and addresses that cannot be used are left out", async () => {
    const { register } = await oauthServer();
    for (const [metadata, status, error] of [
      [{ redirect_uris: ["javascript:alert(1)"] }, 400, "invalid_redirect_uri"],
      [{ redirect_uris: ["http://other.example/"] }, 400, "invalid_redirect_uri"],
      [{ redirect_uris: CALLBACK }, 400, "invalid_client_metadata"],
      [{ token_endpoint_auth_method: "private_key_jwt" }, 400, "invalid_client_metadata"],
      [{ client_name: "x".repeat(20_000) }, 413, "invalid_request"],
    ])
      expect(await register(metadata)).toMatchObject({ status, error });
    expect((await register({ redirect_uris: ["app://back", CALLBACK] })).redirect_uris).toEqual([CALLBACK]);
  });

  test("a client that a person registers needs its secret, and its tokens end with it", async () => {
    const { cli, request, token, refresh, identity, connect } = await oauthServer();
    const add = (id, ...more) => cli("token", "register", id, "--redirect", CALLBACK, ...more);
    const [, secret] = /Client secret: (\S+)/.exec((await add("claude")).stdout);
    expect((await add("claude")).stderr).toContain("already");
    expect((await add("other", "http://other.example/")).stderr).toContain("must be https");
    expect((await cli("token", "list")).stdout).toContain(`Registered client claude: ${CALLBACK}`);

    const form = await request("claude").allow();
    const invalidClient = { status: 401, error: "invalid_client" };
    for (const client_secret of [undefined, "wrong"])
      expect(await token({ ...form, client_secret })).toMatchObject(invalidClient);
    const issued = await token(form, { authorization: `Basic ${btoa(`claude:${secret}`)}` });
    expect(await refresh({ ...issued, client_id: "claude" })).toMatchObject(invalidClient);
    expect((await identity(issued.access_token)).status).toBe(200);
    await cli("token", "unregister", "claude");
    expect((await identity(issued.access_token)).status).toBe(401);

    expect((await add("app", "--public")).stdout).toBe("Client id: app\n");
    expect((await connect("app")).status).toBe(200);
  });
});

describeOnPostgres("OAuth and a shared store", () => {
  test("store copy brings clients and their tokens, and brings back none that was ended", async () => {
    const local = await oauthServer(PUBLIC);
    await local.cli("token", "register", "app", "--public", "--redirect", CALLBACK);
    const issued = await local.connect("app");
    await useDatabase();
    await local.cli("store", "copy");
    const shared = await local.serve();
    expect([(await shared.identity(issued.access_token)).status, (await shared.refresh(issued)).status]).toEqual([
      200, 200,
    ]);
    await local.cli("token", "unregister", "app");
    expect((await local.cli("store", "copy")).code).toBe(0);
    expect((await shared.identity(issued.access_token)).status).toBe(401);
    expect((await shared.request("app").start()).status).toBe(400);
  });

  test("while the database is down, a known access token works, and a refresh waits without being lost", async () => {
    const relay = await useRelay(await useDatabase());
    const { connect, identity, refresh } = await oauthServer();
    const issued = await connect();
    await identity(issued.access_token);
    relay.cut();
    expect((await identity(issued.access_token)).status).toBe(200);
    expect(await refresh(issued)).toMatchObject({ status: 503, error: "temporarily_unavailable" });
    await relay.mend();
    await expect.poll(async () => (await refresh(issued)).status).toBe(200);
  });
});
