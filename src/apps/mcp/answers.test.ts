import fc from "fast-check";
import { expect, test } from "vitest";
import { progressNotices } from "./answers.js";

test("progress rises with each notice, and stays within its total, whatever a server reports", () => {
  const number = fc.oneof(fc.integer({ min: -2, max: 5 }), fc.double({ min: 0, max: 1e18, noNaN: true }));
  fc.assert(
    fc.property(fc.array(fc.record({ progress: number, total: fc.option(number, { nil: undefined }) })), (amounts) => {
      const notice = progressNotices(1);
      let last = 0;
      for (const amount of amounts) {
        const { progress, total = progress } = notice("", amount).params;
        expect([progress > last, progress >= amount.progress, total >= progress]).toEqual([true, true, true]);
        last = progress;
      }
    }),
  );
});

test("notices that only keep a call alive leave room for a server's fractions", () => {
  const notice = progressNotices(1);
  for (let count = 0; count < 700; count++) notice("", { progress: 0 });
  expect(notice("", { progress: 0.01, total: 1 }).params).toMatchObject({ progress: 0.01, total: 1 });
});
