import { expect, test } from "vitest";
import { pagingOf } from "./paging.js";

const text = { type: "string" };
const properties = {
  page: { type: "integer", default: 1 },
  per_page: { type: "integer" },
  before: text,
  after: text,
  id: { type: "array", items: text },
};
const parameters = Object.keys(properties).map((name) => ({ name, in: "query" }));

test.each([
  [{}, "page=2&state=open", { page: 2 }],
  [{ before: "a" }, "after=b", { after: "b" }],
  [{}, "page=2&id=a&id=b", { page: 2, id: ["a", "b"] }],
  [{}, "cursor=a&per_page=20", undefined],
  [{}, "id_after=9&page=1", undefined],
])("after the input %j, a link to ?%s gives the input %j", (input, query, next) => {
  const url = new URL(`https://api.test/a?${new URLSearchParams(input)}`);
  const headers = new Headers({ link: `</a?${query}>; rel="next"` });
  expect(pagingOf({ binding: { parameters }, inputSchema: { properties } }, input, { headers, url })).toEqual(
    next ? { next } : { nextUrl: `https://api.test/a?${query}` },
  );
});
