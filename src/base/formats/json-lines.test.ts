import { expect, test } from "vitest";
import { splitMessages } from "./json-lines.js";

test.for([7, "plain", 'a"b\\c\n'])("a message that is too long is dropped with its id, %j", (id) => {
  const dropped: unknown[] = [];
  const take = splitMessages(100, expect.unreachable, (found) => dropped.push(found));
  const params = { text: "x".repeat(1000) };
  for (const message of [{ id, params }, { params, id }, { params }]) take(Buffer.from(`${JSON.stringify(message)}\n`));
  expect(dropped).toEqual([id, id, undefined]);
});
