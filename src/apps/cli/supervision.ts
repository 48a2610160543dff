// The commands with which a person starts, watches and steers agents.

import { type Command, InvalidArgumentError } from "commander";

const TASK = "its id or a start of it, its slug or its branch";

export function positive(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("It must be a number above 0.");
}

function pathAndLine(text: string): { path: string; line: number } {
  const [, path, line] = /^(.+?):([1-9]\d{0,8})(?::\d+)?$/.exec(text) ?? [];
  if (path) return { path, line: Number(line) };
  throw new InvalidArgumentError("Write it as src/cart.ts:12.");
}

interface Shared {
  cwd(): string;
  exitWith(code: Promise<number>): Promise<void>;
  afterDashes(command: string[]): string[];
}

export function addSupervision(program: Command, { cwd, exitWith, afterDashes }: Shared): void {
  program
    .command("start")
    .description("start a task, and run a host in its worktree")
    .usage("[options] <title> [-- command...]")
    .argument("<title>", "the goal, in quotes")
    .argument("[command...]", "such as claude; without one, the task is only made")
    .option("--stream <name>", "the stream to build on and merge into")
    .option("--base <name>", "a task or a commit to start from, or a branch to start from and merge into")
    .option("--branch <name>", "the branch to use, new or existing")
    .option("--json", "print the task as JSON")
    .action(async (title, command, flags) =>
      exitWith((await import("./commands/host-in-task.js")).start(cwd(), title, afterDashes(command), flags)),
    );

  program
    .command("run")
    .description("start a task, with a host at work in it in the background")
    .usage("[options] <title> [-- host-args...]")
    .argument("<title>", "the goal, in quotes, or the address of a GitHub or Linear issue")
    .argument("[args...]", "for the host, such as --model NAME")
    .requiredOption("--host <name>", "claude, codex, gemini, copilot or opencode")
    .option("--prompt <text>", "more than the title says, or an issue's address; by default, what is piped in")
    .option("--stream <name>", "the stream to build on and merge into")
    .option("--base <name>", "a task, a commit or a branch to start from")
    .option("--wait", "wait until the run ends")
    .option("--json", "print JSON")
    .action(async (title, args, flags) =>
      exitWith((await import("./commands/run.js")).run(cwd(), title, afterDashes(args), flags)),
    );

  program
    .command("wait")
    .description("wait until a task's run ends, and say how it ended")
    .argument("<task>", TASK)
    .option("--json", "print JSON")
    .action(async (task, flags) => exitWith((await import("./commands/run.js")).wait(cwd(), task, flags)));

  program
    .command("logs")
    .description("show what the agent of a run has said and done")
    .argument("<task>", TASK)
    .option("-f, --follow", "go on until the run ends")
    .option("--json", "print a line of JSON for each entry")
    .action(async (task, flags) => (await import("./commands/run.js")).logs(cwd(), task, flags));

  program
    .command("resume")
    .description("run a host in an open task's worktree")
    .usage("[options] <task> [-- command...]")
    .argument("<task>", TASK)
    .argument("[command...]", "such as codex; without one, its path is printed")
    .option("--json", "print the task as JSON")
    .action(async (task, command, flags) =>
      exitWith((await import("./commands/host-in-task.js")).resume(cwd(), task, afterDashes(command), flags)),
    );

  program
    .command("tasks")
    .description("say which tasks need you and why, and list all that are open")
    .option("--all", "in every repository in use, which is also the default outside git")
    .option("--prune", "remove those that are merged, and nothing else")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./commands/tasks.js")).tasks(cwd(), flags));

  program
    .command("diff")
    .description("show all that a task changes, or what it has merged")
    .argument("<task>", TASK)
    .action(async (task) => (await import("./commands/diff.js")).diff(cwd(), task));

  program
    .command("tell")
    .description("send a message to a task's agent")
    .argument("<task>", TASK)
    .argument("<text...>", "or - to read it from stdin")
    .option("--at <path:line>", "the line that it is about", pathAndLine)
    .option("--host-args <args>", 'resume its run with these in place of the earlier ones, such as "--model NAME"')
    .action(async (task, words, flags) => (await import("./commands/messages.js")).tell(cwd(), task, words, flags));

  program
    .command("answer")
    .description("answer an agent's question")
    .argument("<id>")
    .argument("<text...>", "or - to read it from stdin")
    .action(async (id, words) => (await import("./commands/messages.js")).answer(cwd(), id, words));

  program
    .command("verify")
    .description("run the checks in a task")
    .argument("<task>", TASK)
    .action(async (task) => exitWith((await import("./commands/task-actions.js")).verify(cwd(), task)));

  program
    .command("merge")
    .description("merge a task once the checks pass; where policy asks, see its diff first")
    .argument("<task>", TASK)
    .option("--squash", "land its changes as one commit")
    .option("--message <text>", "the message of the merge commit, or of the squash")
    .option("--force", "skip the checks")
    .action(async (task, flags) => (await import("./commands/task-actions.js")).merge(cwd(), task, flags));

  program
    .command("discard")
    .description("close a task, and keep its unmerged work only under a recovery ref")
    .argument("<task>", TASK)
    .action(async (task) => (await import("./commands/task-actions.js")).discard(cwd(), task));

  program
    .command("stop")
    .description("end a task's run, and lose nothing")
    .argument("<task>", TASK)
    .option("--process <name>", "stop this background process instead")
    .action(async (task, flags) =>
      flags.process
        ? (await import("./commands/task-actions.js")).stop(cwd(), task, flags)
        : (await import("./commands/run.js")).stop(cwd(), task),
    );

  program
    .command("checkpoints")
    .description("list the calls that changed files, each with a checkpoint to go back to")
    .option("--task <task>", "a task, open or finished: its id or a start of it, its slug or its branch")
    .option("--limit <count>", "the most checkpoints to show", positive)
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./commands/checkpoints.js")).checkpoints(cwd(), flags));

  program
    .command("undo")
    .description("put the files back as they were at a checkpoint")
    .argument("[id]", "the checkpoint; by default the newest")
    .option("--task <task>", "take the newest checkpoint of this task")
    .option("--path <path>", "only this file or folder; repeat it for more", (path, earlier: string[] = []) => [
      ...earlier,
      path,
    ])
    .option("--json", "print JSON")
    .action(async (id, flags) => (await import("./commands/checkpoints.js")).undo(cwd(), id, flags));

  program
    .command("approvals")
    .description("list the requests that wait for a decision")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./commands/approvals.js")).approvals(cwd(), flags));

  program
    .command("approve")
    .description("see a request and decide it; without an id, each that waits")
    .argument("[id]")
    .action(async (id) => (await import("./commands/approvals.js")).approve(cwd(), id));

  program
    .command("deny")
    .description("deny a request")
    .argument("<id>")
    .argument("[reason...]", "what the agent should know")
    .option("--reason <text>", "the same")
    .action(async (id, words, flags) => (await import("./commands/approvals.js")).deny(cwd(), id, words, flags));

  program
    .command("grants")
    .description("list your standing grants in this repository")
    .option("--revoke <id>", "take one back")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./commands/approvals.js")).grants(cwd(), flags));
}
