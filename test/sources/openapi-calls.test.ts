import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { locateRepository } from "../../src/base/git/repository.js";
import { setTrust } from "../../src/policy/trust.js";
import { bodyOf } from "../../src/sources/openapi/reply.js";
import { MANIFEST, openapi, recordingServer, withApi } from "../support/api.js";

const TOKEN = "a-credential-of-the-shop";
const UNASKED = '[policy]\npublish = "allow"\ndestructive = "allow"\n';
const text = { type: "string" };
const file = { type: "string", format: "binary" };
const id = { name: "id", in: "path", required: true, schema: text };
const body = (mediaType, schema, more = {}) => ({ requestBody: { content: { [mediaType]: { schema, ...more } } } });

const SHOP = openapi({
  "/items": {
    get: {
      operationId: "list",
      parameters: [
        { name: "page", in: "query", schema: { type: "integer" } },
        { name: "tag", in: "query", schema: { type: "array", items: text } },
        { name: "X-Trace", in: "header", schema: text },
        { name: "X-Key", in: "header", required: true, schema: text },
        { name: "theme", in: "cookie", schema: text },
      ],
    },
    post: {
      operationId: "create",
      summary: "Create an item",
      ...body("application/json", { type: "object", properties: { title: text }, required: ["title"] }),
    },
  },
  "/items/{id}": {
    parameters: [id],
    get: { operationId: "get" },
    head: { operationId: "has" },
    delete: { operationId: "remove" },
  },
  "/search": { post: { operationId: "search" } },
  "/form": {
    post: {
      operationId: "form",
      ...body("application/x-www-form-urlencoded", {}, { encoding: { meta: { style: "deepObject" } } }),
    },
  },
  "/upload": {
    post: {
      operationId: "upload",
      ...body("multipart/form-data", {
        properties: { note: text, file, more: { anyOf: [{ type: "array", items: file }, { type: "null" }] } },
      }),
    },
    put: { operationId: "put", ...body("application/octet-stream") },
  },
});

async function shop(answer, settings = UNASKED, api = {}) {
  vi.stubEnv("SHOP_PASS", TOKEN);
  const server = await recordingServer(answer);
  const source = { spec: "api.json", url: `${server.url}/v1`, headers: { "x-key": `\${SHOP_PASS}` }, ...api };
  return { ...(await withApi(source, { files: { "api.json": JSON.stringify(SHOP) }, settings })), ...server };
}

test("parameters arrive in their places, and a value changes no route and adds no header", async () => {
  const { ok, fails, requests } = await shop();
  await ok("shop.list", { page: "2", tag: ["a&b=c", "é"], "X-Trace": "t", theme: "a; b=c" });
  await ok("shop.get", { id: "a/b?c#d%2e" });
  expect(requests.map(({ url }) => url)).toEqual([
    "/v1/items?page=2&tag=a%26b%3Dc&tag=%C3%A9",
    "/v1/items/a%2Fb%3Fc%23d%252e",
  ]);
  expect(requests[0].headers).toMatchObject({ "x-trace": "t", "x-key": TOKEN, cookie: "theme=a%3B%20b%3Dc" });
  for (const value of ["../admin", "..", ".", "", "a/../b", "..\\a"])
    await fails("VALIDATION_ERROR", "shop.remove", { id: value });
  await fails("VALIDATION_ERROR", "shop.list", { "X-Trace": "a\r\nX-Admin: 1" });
  await fails("VALIDATION_ERROR", "shop.list", { "X-Key": "another" });
  expect((await fails("VALIDATION_ERROR", "shop.create", { body: {} })).message).toBe("body.title is required.");
  expect(requests).toHaveLength(2);
});

test("forms, multipart forms and raw bodies are encoded as the document says", async () => {
  const { ok, requests, root } = await shop();
  const bytes = Buffer.from([0, 255, 13, 10]);
  writeFileSync(join(root, "a.bin"), bytes);
  await ok("shop.form", { body: { a: "x y&z", list: [1, 2], meta: { b: { c: "d" } }, json: { e: 1 } } });
  await ok("shop.upload", { body: { note: "hi", file: { path: "a.bin" } } });
  await ok("shop.put", { body: { path: "a.bin" } });
  const [form, multipart] = await Promise.all(
    requests.slice(0, 2).map((each) => new Response(each.body, each).formData()),
  );
  expect([...form]).toEqual([
    ["a", "x y&z"],
    ["list", "1"],
    ["list", "2"],
    ["meta[b][c]", "d"],
    ["json", '{"e":1}'],
  ]);
  expect([multipart.get("note"), multipart.get("file").name]).toEqual(["hi", "a.bin"]);
  expect(Buffer.from(await multipart.get("file").arrayBuffer())).toEqual(bytes);
  expect(requests[2]).toMatchObject({ body: bytes, headers: { "content-type": "application/octet-stream" } });
});

test("a form takes an optional list of files, marks an object as JSON, leaves out null and keeps its own type", async () => {
  const { ok, requests, write } = await shop(undefined, UNASKED, { headers: { "Content-Type": "application/json" } });
  write("a.txt", "first");
  await ok("shop.upload", { body: { more: [{ path: "a.txt" }, "second"], meta: { a: 1 }, none: null } });
  await ok("shop.form", { body: { a: "", none: null } });
  const form = await new Response(requests[0].body, requests[0]).formData();
  expect([...form.keys()]).toEqual(["more", "more", "meta"]);
  expect(await Promise.all(form.getAll("more").map((part) => part.text()))).toEqual(["first", "second"]);
  expect(String(requests[0].body)).toContain('name="meta"\r\nContent-Type: application/json\r\n\r\n{"a":1}');
  expect(String(requests[1].body)).toBe("a=");
});

test("a change asks first, shows its method, address and body, and sends only the file that was approved", async () => {
  const { decision, asks, answer, ok, fails, requests, url, write, tools } = await shop(undefined, "", {
    effects: { "sea*": "read" },
  });
  const effects = Object.fromEntries(tools().map(({ name, effect }) => [name.slice(5), effect]));
  expect(effects).toMatchObject({
    list: "read",
    has: "read",
    create: "publish",
    remove: "destructive",
    search: "read",
  });
  expect([await decision("shop.search"), await decision("shop.remove", { id: "1" })]).toEqual(["allow", "ask"]);
  expect(await asks("shop.create", { body: { title: "Mug" } })).toMatchObject({
    title: "Create an item (shop.create)?",
    preview: `POST ${url}/v1/items\n\n{\n  "title": "Mug"\n}`,
  });
  write("a.txt", "first");
  const upload = { body: { file: { path: "a.txt" } } };
  await answer(await asks("shop.upload", upload));
  write("a.txt", "other");
  const again = await asks("shop.upload", upload);
  write(".env", "A=1");
  expect((await asks("shop.put", { body: { path: ".env" } })).reason).toMatch(/secret/);
  await fails("OUTSIDE_WORKSPACE", "shop.put", { body: { path: "../a.txt" } });
  expect(requests).toEqual([]);
  await answer(again);
  await ok("shop.upload", upload);
  expect(String(requests[0].body)).toContain("other");
});

test("a reply keeps its long numbers, can be picked from, names its next page, and is an artifact if it is binary", async () => {
  const png = Buffer.from([137, 80, 78, 71, 0, 255]);
  const { ok, call } = await shop(({ url }) =>
    url.includes("logo")
      ? { headers: { "content-type": "image/png" }, body: png }
      : url.includes("page=2")
        ? { body: [] }
        : {
            headers: { link: '</v1/items?page=2&tag=a>; rel="next"', "x-total-count": "31" },
            body: '[{"id":12345678901234567890,"title":"Mug","user":{"name":"a","bio":"long"}}]',
          },
  );
  const input = { tag: ["a"], pick: ["id", "user.name"] };
  const first = await ok("shop.list", input);
  expect(first).toEqual({
    status: 200,
    total: 31,
    next: { ...input, page: 2 },
    body: [{ id: "12345678901234567890", user: { name: "a" } }],
  });
  expect(await ok("shop.list", first.next)).toEqual({ status: 200, body: [] });
  expect(await ok("shop.list", { pick: ["titel"] })).toMatchObject({
    body: [{ title: "Mug" }],
    note: expect.stringMatching(/no titel.*title/),
  });
  const { artifactId, ...logo } = await ok("shop.get", { id: "logo.png" });
  expect(logo).toEqual({ status: 200, body: null, contentType: "image/png", bytes: 6 });
  expect(JSON.stringify(await call("artifact.list"))).toContain(artifactId);
  expect((await ok("shop.has", { id: "logo.png" })).headers).toMatchObject({ "content-type": "image/png" });
});

test.each([
  ["iso-8859-1", "latin1"],
  ["utf-16le", "utf16le"],
  ["iso-8859-1", "utf8"],
])("text that is marked as %s and sent as %s is read", (charset, encoding) => {
  const headers = new Headers({ "content-type": `text/plain; charset=${charset}` });
  expect(bodyOf({ headers, bytes: Buffer.from("café", encoding) })).toBe("café");
});

test("a read is tried again, a change never is, and a failure has its status and body", async () => {
  const { call, requests } = await shop(({ url }) => ({
    status: url.includes("gone") ? 404 : 503,
    body: { message: "no", errors: null },
  }));
  expect(await call("shop.create", { body: { title: "Mug" } })).toMatchObject({
    error: { code: "UPSTREAM_ERROR", next: expect.stringContaining("outcome is unknown") },
    data: { status: 503 },
  });
  await call("shop.list");
  expect(requests.map(({ method }) => method)).toEqual(["POST", "GET", "GET", "GET"]);
  expect(await call("shop.get", { id: "gone" })).toMatchObject({
    error: { code: "NOT_FOUND", message: "shop answered HTTP 404: no" },
    data: { status: 404, body: { message: "no" } },
  });
});

test("a change whose reply is too large is not offered for repeating", async () => {
  const { fails } = await shop(() => ({ body: Buffer.alloc(17 * 2 ** 20) }));
  expect((await fails("TOO_LARGE", "shop.create", { body: { title: "Mug" } })).next).toContain("took effect");
});

test("credentials go only to the API's own origin, only in a trusted repository, and into no result", async () => {
  const other = await recordingServer();
  const { ok, call, cli, fails, requests, root, read } = await shop(({ url, headers }) =>
    url.includes("away")
      ? { status: 302, headers: { location: `${other.url}/file` } }
      : { body: { seen: headers["x-key"] } },
  );
  await ok("shop.get", { id: "away" });
  expect(other.requests).toHaveLength(1);
  const { traceId, data } = await call("shop.list");
  expect(data.body.seen).toMatch(/masked/);
  expect(
    JSON.stringify([other.requests[0].headers, await ok("trace.get", { id: traceId })]) + read(MANIFEST),
  ).not.toContain(TOKEN);
  vi.stubEnv("SHOP_PASS", "");
  expect((await fails("UNAVAILABLE", "shop.list")).message).toContain("SHOP_PASS is not set");
  expect((await cli("doctor")).stdout).toContain("SHOP_PASS is not set");
  vi.stubEnv("SHOP_PASS", TOKEN);
  setTrust(locateRepository(root), false);
  expect((await fails("UNAVAILABLE", "shop.list")).message).toContain("not trusted");
  expect(requests).toHaveLength(2);
});
