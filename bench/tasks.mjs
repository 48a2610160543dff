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
  await portal.stop();
  report(`task.start, ${FILES} files`, task / bare, "x worktree add", {
    atMost: 1.5,
    detail: `${task.toFixed(0)} ms, ${bare.toFixed(0)} ms`,
  });
}
