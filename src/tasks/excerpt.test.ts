import { expect, test } from "vitest";
import { excerptOf } from "./excerpt.js";

const lines = (text: string, count: number) => `${text}\n`.repeat(count);

test("a failure early in a long log is shown, without the noise before it or the tests that passed", () => {
  const log = `\nindex.js\n${lines("1:1 warning Magic number", 200)}not ok 7 binary\n  expected: 5\n${lines("ok 8 throws an error", 2000)}# fail 1\n`;
  const excerpt = excerptOf(log);
  expect(excerpt).toContain("not ok 7 binary\n  expected: 5\n# fail 1");
  expect(excerpt).toContain("index.js");
  expect(excerpt.length).toBeLessThan(300);
});

test("of many failures the first and the summary are kept, and a log without a sign of one keeps its end", () => {
  expect(excerptOf(`FAIL first\n${lines("FAIL another", 5000)}summary`)).toMatch(/FAIL first.{11000,12000}summary$/s);
  expect(excerptOf(`${lines("noise", 5000)}the cause\nnpm error code 1`)).toMatch(/^[^[]+the cause\nnpm error code 1$/);
});
