import { startPortal } from "./client.mjs";
import { makeCommittedRepository, measureInTurns, report, sourceFiles } from "./measure.mjs";

const FILES = 5000;

export default async function tasks() {
  const { root, git } = makeCommittedRepository(sourceFiles(FILES));
  const portal = await startPortal(root);
  let count = 0;
  const timed = (action) => async () => {
    const started = performance.now();
    await action(++count);
    return performance.now() - started;
  };
  const { bare, task } = await measureInTurns(
    {
      bare: timed((number) => git("worktree", "add", "--quiet", "-b", `bare${number}`, `${root}-${number}`)),
      task: timed((number) => portal.call("task.start", { title: `Task ${number}` })),
    },
    11,
  );
  const open = JSON.parse(await portal.call("task.list", {})).data.tasks;
  for (const [index, { taskSession }] of open.entries())
    await portal.call("fs.write", { path: `src/d${index}/f${index}.ts`, content: "" }, { taskSession });
  const { status, list, current } = await measureInTurns(
    {
      status: timed(() => {
        for (const { path } of open) git("-C", path, "status");
      }),
      list: timed(() => portal.call("task.list", {})),
      current: timed(() => portal.call("task.current", {}, { taskSession: open[0].taskSession })),
    },
    11,
  );
  await portal.stop();
  for (const [name, ms] of Object.entries({ "task.list": list, "task.current": current }))
    report(`${name}, ${open.length} edited tasks`, ms / status, "x git status in each", {
      atMost: 1,
      detail: `${ms.toFixed(0)} ms, ${status.toFixed(0)} ms`,
    });
  report(`task.start, ${FILES} files`, task / bare, "x worktree add", {
    atMost: 1.5,
    detail: `${task.toFixed(0)} ms, ${bare.toFixed(0)} ms`,
  });
}
