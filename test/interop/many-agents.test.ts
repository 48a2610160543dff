import fc from "fast-check";
import { expect, test } from "vitest";
import { connect } from "../support/mcp.js";
import { commitIn, withStream, withTasks } from "../support/tasks.js";

const AGENTS = Array.from({ length: 16 }, (_, index) => `agent${index}`);
const SETTINGS = '[verify]\ncommands = ["test -e README.md"]\n';
const TIMEOUT = { timeout: 480_000 };

const stepsOf = (name) => [
  ["fs.write", { path: name, content: name }],
  ["verify"],
  ["git.commit", { message: name }],
  ["task.merge"],
  ["task.finish"],
];

async function expectAllLanded({ git, ok }) {
  await ok("task.cleanup");
  for (const name of AGENTS) {
    expect(git("show", `stream/s:${name}`)).toBe(name);
    // Its commit holds its own file and nobody else's.
    expect(git("log", "--no-merges", "--format=", "--name-only", `--grep=^${name}$`, "stream/s")).toBe(name);
  }
  expect([
    git("fsck", "--no-dangling", "--strict"),
    git("status", "--porcelain"),
    (await ok("task.list")).tasks,
  ]).toEqual(["", "", []]);
  expect(git("branch", "--format=%(refname:short)")).toBe("main\nstream/s");
}

test("sixteen portals take a change each from start to finish on one stream", TIMEOUT, async () => {
  const repository = await withStream(SETTINGS);
  const work = async (name) => {
    const { call } = await connect(repository.root);
    const { taskSession } = (await call("task.start", { title: name, stream: "s" })).data;
    for (const [tool, input] of stepsOf(name)) {
      let reply = await call(tool, input, { taskSession });
      while (reply.status === "running") reply = await call("call.wait", { traceId: reply.traceId });
      expect(reply.error).toBeUndefined();
    }
  };
  await Promise.all(AGENTS.map(work));
  await expectAllLanded(repository);
  expect(repository.git("worktree", "list").split("\n")).toHaveLength(1);
});

test(
  "and so they do while portals are killed at seeded points, losing nothing that was acknowledged",
  TIMEOUT,
  async () => {
    const repository = await withStream(SETTINGS);
    const plans = fc.sample(
      fc.array(fc.option(fc.integer({ min: 0, max: 900 }), { freq: 2 }), { minLength: 6, maxLength: 6 }),
      AGENTS.length,
    );
    let interrupted = 0;

    const work = async (name, index) => {
      let portal = await connect(repository.root);
      /** Sends a call, and may kill its portal meanwhile. Undefined means that no answer came. */
      async function attempt(killAfterMs, ...request) {
        const { pid } = portal.transport;
        let killed = false;
        const kill = () => {
          killed = process.kill(pid, "SIGKILL");
        };
        const timer = killAfterMs === null ? undefined : setTimeout(kill, killAfterMs);
        let reply = await portal.call(...request).catch(() => undefined);
        clearTimeout(timer);
        while (reply?.status === "running") reply = await portal.call("call.wait", { traceId: reply.traceId });
        if (killed) portal = await connect(repository.root);
        if (!reply) interrupted++;
        return reply;
      }

      const [firstKill, ...kills] = plans[index];
      const start = ["task.start", { title: name, stream: "s" }];
      const survivor = async () => (await attempt(null, "task.list")).data.tasks.find(({ title }) => title === name);
      const { taskSession } =
        (await attempt(firstKill, ...start))?.data ?? (await survivor()) ?? (await attempt(null, ...start)).data;
      for (const [step, [tool, input]] of stepsOf(name).entries()) {
        const first = await attempt(kills[step], tool, input, { taskSession });
        // An acknowledged step is never repeated. One that was not may have happened all the same.
        const { error } = first ?? (await attempt(null, tool, input, { taskSession }));
        if (first || !/nothing to commit|is finished/.test(error?.message)) expect(error).toBeUndefined();
      }
    };
    await Promise.all(AGENTS.map(work));
    expect(interrupted).toBeGreaterThan(5);
    await expectAllLanded(repository);
  },
);

test(
  "merges that are killed at any moment of a batch lose no acknowledged merge, and land no failing tree",
  TIMEOUT,
  async () => {
    const repository = await withTasks(
      '[policy]\npublish = "allow"\n[tasks]\nsetup = ["true"]\n[verify]\ncommands = ["sleep 0.3; ! ls bad* strict"]\n',
    );
    const { root, git } = repository;
    const names = AGENTS.map((name, index) => (index % 6 === 2 ? `bad-${name}` : name));
    const tasks = [];
    for (const name of names) {
      tasks.push(await repository.start(name));
      await tasks.at(-1).deliver(name);
    }
    commitIn(repository, "strict");
    const plans = fc.sample(fc.array(fc.integer({ min: 0, max: 6000 }), { minLength: 1, maxLength: 3 }), AGENTS.length);
    let interrupted = 0;
    async function merge({ taskSession }, index) {
      for (const killAfterMs of [...plans[index], undefined]) {
        const portal = await connect(root);
        const { pid } = portal.transport;
        const timer =
          killAfterMs === undefined ? undefined : setTimeout(() => process.kill(pid, "SIGKILL"), killAfterMs);
        let reply = await portal
          .call("task.merge", { squash: index % 2 === 1 }, { taskSession })
          .catch(() => undefined);
        clearTimeout(timer);
        while (reply?.status === "running") reply = await portal.call("call.wait", { traceId: reply.traceId });
        if (reply)
          return reply.error
            ? `${reply.error.code} ${reply.error.message.slice(0, 16)}`
            : git("show", `main:${names[index]}`);
        interrupted++;
      }
    }
    expect(await Promise.all(tasks.map(merge))).toEqual(
      names.map((name) => (name.startsWith("bad") ? "COMMAND_FAILED Merged with main" : name)),
    );
    expect(interrupted).toBeGreaterThan(5);
    for (const commit of git("reflog", "main", "--format=%H").split("\n"))
      expect(git("ls-tree", "--name-only", commit)).not.toContain("bad");
    const good = names.filter((name) => !name.startsWith("bad"));
    expect(
      git("log", "--first-parent", "--format=%s", "main")
        .match(/agent\d+$/gm)
        .sort(),
    ).toEqual(good.toSorted());
    expect([(await repository.ok("task.cleanup")).removed.length, git("status", "--porcelain")]).toEqual([
      good.length,
      "",
    ]);
  },
);
