import { expect, onTestFinished, test, vi } from "vitest";
import { createQueue } from "./queue.js";

function queueOfOne() {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  return createQueue(1, 5000);
}

test("a wait keeps its place, however long, while the server answers others", async () => {
  const turn = queueOfOne();
  const served = [];
  for (let caller = 0; caller < 10; caller++) {
    turn().then((end) => {
      served.push(caller);
      setTimeout(() => end(true), 4000);
    });
    await vi.advanceTimersByTimeAsync(1500);
  }
  await vi.runAllTimersAsync();
  expect(served).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
});

test("a wait fails when turns end without an answer, and takes no turn with it", async () => {
  const turn = queueOfOne();
  const first = await turn();
  const second = turn();
  const third = turn().catch(({ message }) => message);
  first(false);
  await vi.advanceTimersByTimeAsync(5000);
  expect(await third).toBe("it has answered nothing for 5 s");
  (await second)(true);
  expect(await turn()).toBeTypeOf("function");
});
