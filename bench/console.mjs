import { startConsole } from "./client.mjs";
import { makeRepository, measureInTurns, report } from "./measure.mjs";
import { fillTraces, WEEK_MS } from "./samples.mjs";

const FEW = 10_000;
const MANY = 1_000_000;

export default async function consolePart() {
  const now = Date.now();
  const consoles = {};
  try {
    for (const traces of [FEW, MANY]) {
      const root = makeRepository();
      consoles[traces] = await startConsole(root);
      await consoles[traces].get("pulse");
      fillTraces(root, traces, now);
    }
    // Each row is a label, a route and the maximum slowdown. The charts have no target: they read counts per hour, tool
    // and duration, and a million calls produce more such counts.
    const reads = [
      ["the live poll", "pulse", 2],
      ["newest calls", "traces", 2],
      ["a page from days ago", `traces?before=${now - WEEK_MS / 2}_0`, 2],
      ["one tool", "traces?tool=verify", 2],
      ["a family of tools", "traces?tool=fs.*", 2],
      ["errors", "traces?status=error", 2],
      ["one task", "traces?task=tsk_100", 2],
      ["inner calls", `traces?parent=${"6".padStart(32, "0")}`, 2],
      ["one task's errors", "traces?task=tsk_100&status=error"],
      ["a tool that never failed", "traces?tool=task.start&status=error"],
      ["charts of an hour", "usage?range=hour"],
      ["charts of a week", "usage?range=week"],
    ];
    for (const [name, path, atMost] of reads) {
      const timed = (traces) => async () => {
        const started = performance.now();
        await consoles[traces].get(path);
        return performance.now() - started;
      };
      const { few, many } = await measureInTurns({ few: timed(FEW), many: timed(MANY) }, 21);
      report(`${name}, a million traces`, many / few, "x 10,000", {
        atMost,
        detail: `${many.toFixed(1)} ms, ${few.toFixed(1)} ms`,
      });
    }
  } finally {
    await Promise.all(Object.values(consoles).map((server) => server.stop()));
  }
}
