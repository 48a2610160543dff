import fc from "fast-check";
import { expect, test } from "vitest";
import { schemaFault } from "../../catalog/schema/schema-faults.js";
import { signatureOf } from "../../catalog/schema/signature.js";
import { validate } from "../../catalog/schema/validate.js";
import { loadDocument } from "./document.js";
import { entryOf } from "./entry.js";
import { operationsOf } from "./operations.js";
import { addressAndHeaders } from "./request.js";

const spec = new URL("https://api.test/docs/api.json");

async function toolOf(root) {
  const document = await loadDocument(spec, async () => JSON.stringify(root));
  const [operation] = operationsOf(document, [], () => {});
  return entryOf({ name: "api", spec: spec.href }, operation, { document, spec }, () => {});
}

const withBody = (schema, schemas = {}) =>
  toolOf({
    openapi: "3.0.0",
    paths: { "/a": { post: { requestBody: { content: { "application/json": { schema } } } } } },
    components: { schemas },
  });

test.each([
  [{ type: "string", enum: ["a"], nullable: true }, null, "b"],
  [{ allOf: [{ type: "boolean" }], nullable: true }, null, {}],
  [{ type: "number", minimum: 1, exclusiveMinimum: true }, 2, 1],
  [{ type: "string", enum: [1, 2] }, "1", "3"],
  [{ type: "string", pattern: "\\_", maxLength: 1 }, "a", "ab"],
  [{ required: ["id", "a"], properties: { id: { readOnly: true }, a: {} } }, { a: 1 }, {}],
  [{ oneOf: [{ required: ["a"] }, { required: ["b"] }] }, { a: 1, b: 1 }, {}],
])("the schema %j takes %j and refuses %j", async (schema, good, bad) => {
  const { inputSchema } = await withBody(schema);
  expect([good, bad].map((body) => validate({ body }, inputSchema).faults.length > 0)).toEqual([false, true]);
});

test("however large and tangled a schema is, the entry and its signature stay small and keep what is required", async () => {
  const names = Array.from({ length: 60 }, (_, at) => `field_number_${at}`);
  const properties = Object.fromEntries(names.map((name) => [name, { $ref: `#/components/schemas/${name}` }]));
  const schemas = Object.fromEntries(
    names.map((name) => [name, { type: "object", properties, required: [names.at(-1)] }]),
  );
  const tool = await withBody(properties[names[0]], schemas);
  expect(JSON.stringify(tool).length).toBeLessThan(20_000);
  expect(signatureOf(tool)).toMatch(/^.{1,500}field_number_59: object, ….{1,50}$/);
});

test("any schema, even a faulty one, gives one that the validator can use", async () => {
  const keys = fc.constantFrom(
    ..."type enum items properties required allOf oneOf $ref nullable pattern minimum a".split(" "),
  );
  const leaf = fc.constantFrom("string", "file", "a", "(", "#/components/schemas/a", "#/paths", true, 1, null);
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 4 },
      leaf,
      fc.array(tie("node"), { maxLength: 3 }),
      fc.dictionary(keys, tie("node"), { maxKeys: 4 }),
    ),
  }));
  await fc.assert(
    fc.asyncProperty(node, node, async (schema, a) => {
      const { inputSchema } = JSON.parse(JSON.stringify(await withBody(schema, { a })));
      expect(schemaFault(inputSchema, inputSchema, true)).toBeUndefined();
    }),
  );
});

test("Swagger 2.0's lists, forms and server are read, and parameters of one name get a field each", async () => {
  const list = (name, more) => ({ name, in: "query", type: "array", items: { type: "string" }, ...more });
  const parameters = [
    list("id"),
    list("body", { collectionFormat: "multi" }),
    list("c", { collectionFormat: "pipes" }),
    { name: "file", in: "formData", type: "file", required: true },
  ];
  const tool = await toolOf({
    swagger: 2,
    host: "other.test",
    basePath: "/v1",
    paths: { "/a/{id}": { post: { parameters } } },
  });
  expect(tool.binding).toMatchObject({
    server: "https://other.test/v1",
    body: { mediaType: "multipart/form-data", files: ["file"] },
  });
  expect(tool.inputSchema.required).toEqual(["id", "body"]);
  const both = ["x", "y"];
  expect(addressAndHeaders(tool.binding, { id: "1", query_id: both, query_body: both, c: both }).path).toBe(
    "/a/1?id=x,y&body=x&body=y&c=x%7Cy",
  );
});

test("a field of a multipart form that has no type is a file", async () => {
  const schema = { properties: { image: { description: "The picture." }, note: { type: "string" } } };
  const post = { requestBody: { content: { "multipart/form-data": { schema } } } };
  expect((await toolOf({ openapi: "3.1.0", paths: { "/a": { post } } })).binding.body.files).toEqual(["image"]);
});
