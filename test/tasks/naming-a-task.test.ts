import { expect, test } from "vitest";
import { withTasks } from "../support/tasks.js";

test("--task takes an id, the start of one, a slug or a branch", async () => {
  const { start, cli } = await withTasks();
  const { taskSession, branch } = await start("Round totals");
  for (const name of [taskSession, taskSession.slice(0, 9), taskSession.slice(4, 9), "round-totals", branch]) {
    const { stdout } = await cli("call", "git.status", "--task", name, "--json");
    expect(JSON.parse(stdout), name).toMatchObject({ taskSession, data: { branch } });
  }
  expect((await cli("steering", "--task", "round-totals")).stdout).toContain(`${taskSession}: Round totals`);
  expect((await cli("policy", "explain", "task.sync", "{}", "--task", "round-totals")).stdout).toMatch(/^allow/);
});

test("a name that fits several tasks is refused, with their ids", async () => {
  const { start, fails } = await withTasks();
  const ids = [(await start("One")).taskSession, (await start("Two")).taskSession];
  const { message, next } = await fails("TASK_SESSION_NOT_FOUND", "git.status", {}, { taskSession: "tsk_" });
  expect(message).toContain("more than one");
  for (const id of ids) expect(next).toContain(id);
});
