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
  const failures = Array.from({ length: 5000 }, (_, index) => `FAIL ${index}\n`).join("");
  expect(excerptOf(`FAIL first\n${failures}summary`)).toMatch(/FAIL first.{11000,12000}summary$/s);
  expect(excerptOf(`${lines("noise", 5000)}the cause\nnpm error code 1`)).toMatch(/^[^[]+the cause\nnpm error code 1$/);
});

test("a stack trace that many failures share is shown once, and each failure is named", () => {
  const trace = Array.from({ length: 8 }, (_, depth) => `  at frame${depth} (src/module.js)\n`).join("");
  const excerpt = excerptOf(Array.from({ length: 20 }, (_, index) => `FAIL test ${index}\n${trace}`).join(""));
  expect(excerpt.split("frame3")).toHaveLength(2);
  expect(excerpt).toContain(`FAIL test 0\n${trace}FAIL test 1\n[… as above]\nFAIL test 2\n`);
});
