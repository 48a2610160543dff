import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { configWith, MANIFEST, openapi, recordingServer, withApi } from "../support/api.js";
import { guarded } from "../support/guarded.js";
import { makeFolder } from "../support/repository.js";
import { CONFIG } from "../support/upstream.js";

const post = (operationId, schema) => ({
  post: { operationId, requestBody: { content: { "application/json": { schema } } } },
});
const namesOf = (tools) => tools().map(({ name }) => name.replace(/^\w+\./, ""));

test("circular references, other files, missing and repeated ids and a broken operation cost no other tool", async () => {
  const yaml = `\uFEFF# A comment\r
openapi: 3.1.0\r
x-shared: &shared {summary: Shared}\r
paths:\r
  /a: {get: {<<: *shared, operationId: same}, put: {operationId: same}, post: {}}\r
  /b: {$ref: "parts/a path.yaml"}\r
  /c: {get: {operationId: broken, parameters: [{$ref: "#/nothing"}]}, put: {operationId: status}, post: 3}\r
  /d: {get: {operationId: loop, parameters: [{$ref: "#/x-loop"}]}}\r
x-loop: {$ref: "#/x-loop"}\r
`;
  const files = {
    "api/shop.yml": yaml,
    "api/parts/a path.yaml": JSON.stringify(post("tree", { $ref: "../../node.json#/Node" })),
    "node.json":
      '// A comment\n{"Node": {"type": "object", "properties": {"size": {"type": "integer"}, "child": {"$ref": "#/Node"}},}}',
  };
  const { tools, recorded, fails } = await withApi(
    { name: "git", spec: "api/shop.yml", url: "http://127.0.0.1:9" },
    { files },
  );
  expect(namesOf(tools)).toEqual(["post_a", "same", "same_put_a", "status_put_c", "tree"]);
  expect(tools()[1].description).toBe("Shared.");
  for (const fault of ["broken is left out", "POST /c is left out", "loop is left out"])
    expect(recorded.stderr).toContain(fault);
  await fails("VALIDATION_ERROR", "git.tree", { body: { size: "many", child: { child: {} } } });
});

test("a reference reaches no file outside the repository, no file of secrets and no other host", async () => {
  const leak = JSON.stringify({ description: "LEAKED" });
  const outside = makeFolder({ "a.json": leak });
  const other = await recordingServer(() => ({ body: leak }));
  const file = join(outside.root, "a.json");
  const documentWith = (...references) =>
    openapi(Object.fromEntries(references.map(($ref, at) => [`/${at}`, post(`op${at}`, { $ref })])));
  const own = await recordingServer(({ url }) => {
    if (url === "/away.json") return { status: 302, headers: { location: other.url } };
    return {
      body:
        url === "/near.json"
          ? { description: "Near" }
          : documentWith("near.json", "away.json", other.url, `file://${file}`),
    };
  });
  const local = documentWith(file, `file://${file}`, `../../../../../../../..${file}`, "link.json", ".env", other.url);
  const { root, cli, read } = await guarded("", {
    [CONFIG]: configWith({ spec: "api.json", url: own.url }, { name: "far", spec: `${own.url}/api.json` }),
    "api.json": JSON.stringify(local),
    ".env": leak,
  });
  symlinkSync(file, join(root, "link.json"));
  const { code, stdout, stderr } = await cli("manifest");
  expect([code, stdout]).toEqual([0, expect.stringMatching(/shop: 6 operations.*far: 4 operations/s)]);
  expect(stderr.match(/cannot be followed/g)).toHaveLength(9);
  expect(read(MANIFEST)).toContain('"Near"');
  expect(read(MANIFEST) + stderr).not.toContain("LEAKED");
  expect(other.requests).toEqual([]);
});

test("only toolcrib manifest fetches a document, it says what has changed, and a failure keeps the tools", async () => {
  let reply = { body: openapi({ "/a": { get: { operationId: "a" } } }, { servers: [{ url: "/v2" }] }) };
  const { url, requests } = await recordingServer((request) => (request.url === "/api.json" ? reply : {}));
  const { ok, fails, cli, workspace, tools, read, recorded } = await withApi({ spec: `${url}/api.json` });
  expect(recorded.stdout).toContain(`shop: 1 operation, at ${url}/v2\n`);
  expect(read(MANIFEST)).not.toContain(url);
  reply = { body: openapi({ "/moved": { get: { operationId: "a" } }, "/b": { get: { operationId: "b" } } }) };
  await workspace.getSteering();
  await ok("shop.a");
  await fails("UNKNOWN_TOOL", "shop.b");
  expect(requests.map((request) => request.url)).toEqual(["/api.json", "/v2/a"]);
  expect(await cli("manifest", "--check")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("added shop.b; changed shop.a"),
  });
  expect((await cli("manifest")).stdout).toContain("added shop.b; changed shop.a");
  await ok("shop.b");
  reply = { headers: { "content-type": "text/html" }, body: "<html>Sign in</html>" };
  expect(await cli("manifest")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/stay as recorded.*no Swagger 2.0 or OpenAPI 3/),
  });
  expect(namesOf(tools)).toEqual(["a", "b"]);
});

test("a remote document cannot send the credentials, or any variable, to a host of its choice", async () => {
  vi.stubEnv("SHOP_TOKEN", "a-credential-of-the-shop");
  const other = await recordingServer();
  let document = openapi({ "/a": { get: { operationId: "a" } } }, { servers: [{ url: other.url }] });
  const own = await recordingServer(() => ({ body: document }));
  const { ok, fails, cli, recorded } = await withApi({
    spec: `${own.url}/api.json`,
    headers: { authorization: `\${SHOP_TOKEN}` },
  });
  expect(recorded.stderr).toMatch(/cannot be called yet.*"url"/);
  expect((await fails("UNAVAILABLE", "shop.a")).next).toContain('add "url"');
  document = openapi({ "/a": { get: { operationId: "a", servers: [{ url: `${other.url}/$SHOP_TOKEN` }] } } });
  await cli("manifest");
  await ok("shop.a");
  expect(other.requests.map(({ url, headers }) => [url, headers.authorization])).toEqual([
    ["/$SHOP_TOKEN/a", undefined],
  ]);
});

test("a password or token in a document's address is sent for it, and is neither recorded nor printed", async () => {
  vi.stubEnv("DOCS_TOKEN", "a-credential-of-the-docs");
  let status = 200;
  const { url, requests } = await recordingServer((request) => ({
    status,
    body: openapi({ "/a": { get: { summary: request.url } } }, { message: `Refused ${request.url}` }),
  }));
  const spec = `${url.replace("//", "//ana:pw@")}/api.json?key=\${DOCS_TOKEN}`;
  const { cli, read, recorded } = await withApi({ spec });
  expect(requests[0].headers.authorization).toBe(`Basic ${btoa("ana:pw")}`);
  status = 403;
  const { stderr } = await cli("manifest");
  expect(stderr).toContain("Refused /api.json?key=");
  expect(recorded.stdout + read(MANIFEST) + stderr).not.toMatch(/a-credential|ana:pw/);
});

test("the manifest is the same with and without the credentials", async () => {
  vi.stubEnv("SHOP_TOKEN", "a-credential-of-the-shop");
  const document = openapi({ "/a": { get: { summary: "Mirror https://ana:example-password@git.example/a" } } });
  const api = { spec: "api.json", url: "http://127.0.0.1:9", headers: { authorization: `\${SHOP_TOKEN}` } };
  const { cli } = await withApi(api, { files: { "api.json": JSON.stringify(document) } });
  vi.stubEnv("SHOP_TOKEN", "");
  expect(await cli("manifest", "--check")).toMatchObject({ code: 0 });
});

test("a person's own API is recorded outside the repository, and says what to run until then", async () => {
  const { url } = await recordingServer();
  const document = openapi({
    "/a": { get: { operationId: "issues/list" }, put: { operationId: "issues/edit" }, post: { operationId: "b" } },
  });
  const source = {
    Kind: "OpenAPI",
    Name: "shop",
    spec: "api.json",
    URL: url,
    include: ["Issues*", "typo"],
    exclude: "*edit",
  };
  const { ok, fails, cli, read } = await guarded("", {
    ".toolcrib/manifests/manifest.config.local.json": JSON.stringify({ sources: [source] }),
    "api.json": JSON.stringify(document),
  });
  expect((await fails("CONFIG_ERROR", "shop.issues/list")).message).toContain("Run toolcrib manifest");
  expect(await cli("manifest")).toMatchObject({
    stdout: expect.stringContaining("for you alone: added shop.issues/list\n"),
    stderr: expect.stringContaining('"typo" in include matches no operation'),
  });
  await ok("shop.issues/list");
  expect(read(MANIFEST)).not.toContain("shop.");
});

test("an untrusted repository's document is not fetched, and a faulty entry names its fault", async () => {
  const { url, requests } = await recordingServer();
  const { cli, write } = await guarded("", { [CONFIG]: configWith({ spec: url }) }, { trusted: false });
  expect(await cli("manifest")).toMatchObject({ code: 1, stderr: expect.stringContaining("toolcrib trust") });
  expect(requests).toEqual([]);
  write(CONFIG, configWith({ spek: url }, { name: "b" }, { name: "c", spec: url, effects: { a: "raed" } }));
  expect((await cli("manifest")).stderr).toMatch(
    /"spek" is not a known key.*"spec".*b has no spec.*"raed" is not an effect/s,
  );
});
