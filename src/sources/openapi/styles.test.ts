import fc from "fast-check";
import { expect, test } from "vitest";
import { addressAndHeaders } from "./request.js";
import { formPairs, headerText, joinPairs, pathText } from "./styles.js";

const VALUES = ["a", ["a", "b"], { x: 1, y: 2 }];

test.each([
  ["simple", false, "a a,b x,1,y,2"],
  ["simple", true, "a a,b x=1,y=2"],
  ["label", false, ".a .a,b .x,1,y,2"],
  ["label", true, ".a .a.b .x=1.y=2"],
  ["matrix", false, ";n=a ;n=a,b ;n=x,1,y,2"],
  ["matrix", true, ";n=a ;n=a;n=b ;x=1;y=2"],
])("a path parameter in the style %s, exploded: %s", (style, explode, written) => {
  expect(VALUES.map((value) => pathText("n", value, { style, explode })).join(" ")).toBe(written);
});

test.each([
  [{}, "n=a n=a&n=b x=1&y=2"],
  [{ explode: false }, "n=a n=a,b n=x,1,y,2"],
  [{ style: "spaceDelimited" }, "n=a n=a%20b n=x%201%20y%202"],
  [{ style: "pipeDelimited" }, "n=a n=a%7Cb n=x%7C1%7Cy%7C2"],
  [{ style: "deepObject" }, "n=a n%5B0%5D=a&n%5B1%5D=b n%5Bx%5D=1&n%5By%5D=2"],
])("a query parameter with %j", (encoding, written) => {
  expect(VALUES.map((value) => joinPairs(formPairs("n", value, encoding))).join(" ")).toBe(written);
});

test("a header's list and object are joined with commas, and not percent-encoded", () => {
  expect([headerText(["a b", "c"], {}), headerText({ x: 1, y: 2 }, { explode: true })]).toEqual(["a b,c", "x=1,y=2"]);
});

test("whatever the values are, the route stays the same and the server reads the same values", () => {
  const parameters = [
    { name: "id", in: "path" },
    { name: "q", in: "query" },
  ];
  const awkward = fc.string({ unit: fc.constantFrom(..."./\\%2eE?#&=;+ \n\té😀") });
  fc.assert(
    fc.property(awkward, awkward, (id, q) => {
      const build = () => addressAndHeaders({ path: "/a/{id}/b", parameters }, { id, q });
      if (id === "" || id.split(/[/\\]/).some((step) => /^\.\.?(;|$)/.test(step)))
        return void expect(build).toThrow(/change the route/);
      const url = new URL(`http://api.test${build().path}`);
      expect(url.pathname.split("/").map(decodeURIComponent)).toEqual(["", "a", id, "b"]);
      expect([...url.searchParams]).toEqual([["q", q]]);
    }),
  );
});
