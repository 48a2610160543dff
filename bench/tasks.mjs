import { execFileSync } from "node:child_process";
import { startPortal } from "./client.mjs";
import { CLEAN_ENV, makeRepository, measureInTurns, report } from "./measure.mjs";

const FILES = 5000;

export default async function tasks() {
  const root = makeRepository(
    Object.fromEntries(
      Array.from({ length: FILES }, (_, index) => [
        `src/d${index % 100}/f${index}.ts`,
        `export const n = ${index};\n`.repeat(40),
      ]),
    ),
  );
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", ...args], {
      cwd: root,
      env: CLEAN_ENV,
    });
  git("add", "--all");
  git("commit", "--quiet", "--message=First");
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
