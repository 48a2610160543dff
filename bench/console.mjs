import { startConsole, startPortal } from "./client.mjs";
import { makeCommittedRepository, makeRepository, measureInTurns, report, sourceFiles } from "./measure.mjs";
import { fillTraces, WEEK_MS } from "./samples.mjs";

const FEW = 10_000;
const MANY = 1_000_000;

const TASKS = 50;

/** Times the first list of tasks from a console that has just started, and how long git then takes to fill it in. */
async function firstView() {
  const { root } = makeCommittedRepository(sourceFiles(1000));
  const portal = await startPortal(root);
  for (let count = 0; count < TASKS; count++) {
    const { taskSession } = JSON.parse(await portal.call("task.start", { title: `Task ${count}` })).data;
    await portal.call("fs.write", { path: "new.txt", content: `${count}` }, { taskSession });
  }
  await portal.stop();
  const server = await startConsole(root);
  try {
    const started = performance.now();
    await server.get("session");
    let work = await server.get("work");
    const first = performance.now() - started;
    if (work.tasks.length !== TASKS) throw new Error("The first view lacks tasks.");
    while (work.isLoading) work = await server.get("work");
    const detail = `with every task's changes after ${(performance.now() - started).toFixed(0)} ms`;
    report(`the first view of ${TASKS} edited tasks`, first, "ms", { atMost: 1000, detail });
  } finally {
    await server.stop();
  }
}

export default async function consolePart() {
  await firstView();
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
