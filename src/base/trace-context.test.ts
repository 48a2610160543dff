import { expect, test } from "vitest";
import { traceContextIn } from "./trace-context.js";

const traceparent = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;

test.each([
  [
    { traceparent, tracestate: "a=1, b=2" },
    { traceparent, tracestate: "a=1, b=2" },
  ],
  [{ traceparent, tracestate: "a=1\r\nx: y" }, { traceparent }],
  [{ traceparent: "00-short-01", tracestate: "a=1" }, undefined],
  [{ traceparent: 1 }, undefined],
  [{}, undefined],
])("of %j, only what is well-formed is kept", (fields, kept) => {
  expect(traceContextIn((name) => fields[name])).toEqual(kept);
});
