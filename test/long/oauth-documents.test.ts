import { createServer as createProxy } from "node:http";
import { createServer } from "node:https";
import { connect as connectTo } from "node:net";
import { expect, test } from "vitest";
import { CALLBACK, makeCertificate, oauthServer, onLoopback } from "../support/oauth.js";

/** An https server of Client ID Metadata Documents. `pages` maps a path to changes of the document, or to a handler. */
async function documentServer(pages = {}) {
  const { tls, env } = makeCertificate();
  const seen = { connections: 0, paths: [] };
  const server = createServer(tls, (request, response) => {
    seen.paths.push(request.url);
    const page = pages[request.url];
    if (typeof page === "function") return page(response);
    const client_id = `https://${request.headers.host}${request.url}`;
    if (request.url === "/cached") response.setHeader("cache-control", "public, max-age=300");
    response.end(
      `\uFEFF${JSON.stringify({ client_id, client_name: "Documented", redirect_uris: [CALLBACK], ...page })}`,
    );
  }).on("connection", () => seen.connections++);
  const host = await onLoopback(server);
  return { host, env, seen, at: (path) => `https://${host}${path}` };
}

test("a document with a private address is not fetched by default, however the address is written", async () => {
  const { host, env, seen } = await documentServer();
  const { request } = await oauthServer([], env);
  const port = host.split(":")[1];
  for (const name of ["127.0.0.1", "localhost", "[::ffff:7f00:1]"])
    expect((await request(`https://${name}:${port}/client`).show()).error.message).toContain("is not public");
  for (const id of [
    `http://${host}/client`,
    `https://${host}/`,
    `https://${host}/a/../b`,
    `https://2130706433:${port}/a`,
  ])
    expect((await request(id).show()).error.message).toContain("not registered");
  expect(seen.connections).toBe(0);
});

test("a client connects by its document, which is fetched only for an approver, and cached as it allows", async () => {
  const { host, env, seen, at } = await documentServer({
    // The authentication methods and grant types that ChatGPT's and Claude's documents list.
    "/client": {
      token_endpoint_auth_method: "private_key_jwt",
      token_endpoint_auth_methods_supported: ["none", "private_key_jwt"],
      grant_types: ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:jwt-bearer"],
    },
  });
  const { request, connect, refresh } = await oauthServer(["--client-host", host], env);
  expect([(await request(at("/client")).start()).status, seen.paths]).toEqual([302, []]);
  expect(await request(at("/client")).show()).toMatchObject({
    name: "Documented",
    kind: "document",
    id: at("/client"),
  });
  expect((await refresh(await connect(at("/client")))).status).toBe(200);
  await request(at("/cached")).show();
  await connect(at("/cached"));
  expect(seen.paths).toEqual(["/client", "/client", "/cached"]);
  expect((await request(at("/client"), { redirect_uri: "https://other.example/" }).answer(true)).status).toBe(400);
});

test("a document that is wrong, moved, large, slow or badly certified is refused", async () => {
  const cases = {
    "/other-id": [{ client_id: "https://other.example/client" }, "client_id is not"],
    "/nameless": [{ client_name: " " }, "no client_name"],
    "/secret": [{ token_endpoint_auth_method: "client_secret_basic" }, "method none"],
    "/page": [(response) => response.end("<html>"), "not valid"],
    "/moved": [(response) => response.writeHead(302, { location: "/target" }).end(), "answered 302"],
    "/large": [(response) => response.write(" ".repeat(20_000)), "too large"],
    "/slow": [(response) => response.write("{"), "within 5 s"],
  };
  const pages = Object.fromEntries(Object.entries(cases).map(([path, [page]]) => [path, page]));
  const { host, env, seen, at } = await documentServer(pages);
  const untrusted = await documentServer();
  const { request } = await oauthServer(["--client-host", host, untrusted.host], env);
  for (const [path, [, words]] of Object.entries(cases))
    expect((await request(at(path)).show()).error.message).toContain(words);
  expect(seen.paths).not.toContain("/target");
  expect((await request(untrusted.at("/client")).show()).error.message).toMatch(/certificate/);
});

test("a document is fetched through HTTPS_PROXY", async () => {
  const { host, env } = await documentServer();
  const port = Number(host.split(":")[1]);
  const tunnels = [];
  const proxy = createProxy().on("connect", (request, near) => {
    tunnels.push(request.url);
    const far = connectTo(port, "127.0.0.1", () => near.write("HTTP/1.1 200 OK\r\n\r\n"));
    for (const socket of [near, far]) socket.on("error", () => {});
    near.pipe(far).pipe(near);
  });
  // Only 127.0.0.1 counts as local, and so bypasses a proxy. The test's proxy leads every tunnel to the documents.
  const proxied = `127.0.0.2:${port}`;
  const variables = { ...env, https_proxy: `http://${await onLoopback(proxy)}`, no_proxy: "", NO_PROXY: "" };
  const { request } = await oauthServer(["--client-host", proxied], variables);
  expect((await request(`https://${proxied}/client`).show()).name).toBe("Documented");
  expect(tunnels).toEqual([proxied]);
});
