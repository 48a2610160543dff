import { existsSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connect } from "../support/mcp.js";
import { describeOnEachStore, describeOnPostgres, queryPostgres, useDatabase } from "../support/postgres.js";
import { makeFolder } from "../support/repository.js";
import { addRemote, commitIn, withTasks } from "../support/tasks.js";

/** Its checks fail on a file `bad…` beside `strict`, and on `x` beside `y`. They count their runs, and wait while they are held. */
async function withQueue(settings = "", files = {}) {
  const out = makeFolder({ runs: "" });
  const check = `echo >> ${out.root}/runs; while [ -s ${out.root}/held ]; do sleep 0.05; done; ! ls bad* strict && ! ls x y`;
  const repository = await withTasks(
    `[policy]\npublish = "allow"\n[sandbox]\nwritable = ["${out.root}"]\n[verify]\ncommands = ["${check}"]\n${settings}`,
    files,
  );
  const runs = () => out.read("runs").length;
  const places = async () => (await repository.ok("task.list")).tasks.flatMap(({ queue }) => queue ?? []);
  /** Makes a task for each file, and lets all of them wait behind a first merge, whose checks are held until `letGo`. */
  async function queueUp(paths, merge = (task) => task.call("task.merge")) {
    const tasks = [];
    for (const path of ["first", ...paths]) {
      tasks.push(await repository.start(`Add ${path} ${tasks.length}`));
      await tasks.at(-1).deliver(path, `${tasks.length}`);
    }
    commitIn(repository, "strict");
    out.write("runs", "");
    out.write("held", "yes");
    const merges = [];
    for (const task of tasks) {
      merges.push(merge(task, merges.length));
      await expect.poll(async () => runs() > 0 && (await places()).length).toBe(merges.length);
    }
    return { tasks, merges };
  }
  const landed = () =>
    repository
      .git("ls-tree", "--name-only", "main")
      .split("\n")
      .filter((name) => !/[.]|strict/.test(name));
  return { ...repository, out, runs, places, queueUp, landed, letGo: () => out.write("held", "") };
}

const codesOf = async (merges) => (await Promise.all(merges)).map(({ status, error }) => error?.code ?? status);

describeOnEachStore("merges that wait together", () => {
  test("see their places, share one run, move the branch once, and each keep a commit of the first-parent history", async () => {
    const { queueUp, places, letGo, runs, git, cli } = await withQueue();
    const { merges, tasks } = await queueUp(["a", "b", "c"]);
    expect(await places()).toEqual([1, 2, 3, 4].map((place) => ({ place, of: 4 })));
    expect((await cli("tasks")).stdout).toContain("merging, 3 of 4");
    letGo();
    expect(await codesOf(merges)).toEqual(["ok", "ok", "ok", "ok"]);
    expect(runs()).toBe(2);
    expect(git("reflog", "main", "--format=%gs").match(/Fast-forward/g)).toHaveLength(2);
    expect(git("log", "--first-parent", "--reverse", "-4", "--format=%s").split("\n")).toEqual(
      tasks.map(({ branch }, index) => `Merge ${branch}: Add ${["first", "a", "b", "c"][index]} ${index}`),
    );
    expect((await cli("diff", tasks[2].taskSession)).stdout.match(/^\+\+\+ .*/gm)).toEqual(["+++ b/b"]);
    expect(await tasks[1].ok("task.merge")).toMatchObject({ alreadyMerged: true, verified: true });
  });

  test("fail only the culprit, and set only the conflicting task aside", async () => {
    const { queueUp, letGo, landed } = await withQueue();
    const { merges, tasks } = await queueUp(["a", "bad", "a", "b"]);
    letGo();
    expect(await codesOf(merges)).toEqual(["ok", "ok", "COMMAND_FAILED", "CONFLICT", "ok"]);
    expect((await merges[2]).data.text).toMatch(/^bad\nstrict$/m);
    expect(landed()).toEqual(["a", "b", "first"]);
    expect((await tasks[3].fails("CONFLICT", "task.merge")).message).toContain("conflicts in a.");
  });
});

describeOnPostgres("in a team", () => {
  test("a merge that was dropped from the queue, as after a lost connection, joins it again", async () => {
    const url = await useDatabase();
    const { queueUp, letGo, landed } = await withQueue();
    const { merges, tasks } = await queueUp(["a"]);
    await queryPostgres(
      url,
      `do $$ begin execute (select format('delete from %I.%I where task = %L', schemaname, tablename, '${tasks[1].taskSession}')
        from pg_tables where tablename ilike 'merge%queue'); end $$`,
    );
    letGo();
    expect([await codesOf(merges), landed()]).toEqual([
      ["ok", "ok"],
      ["a", "first"],
    ]);
  });

  test("a commit that the remote refuses holds up no other", async () => {
    await useDatabase();
    const repository = await withQueue();
    const { remote } = addRemote(repository);
    const hook = '#!/bin/sh\n[ "$1" != refs/heads/main ] || ! git cat-file -e "$3:huge"\n';
    writeFileSync(`${remote.root}/hooks/update`, hook, { mode: 0o755 });
    const { merges } = await repository.queueUp(["a", "huge", "b"], (task, index) => {
      if (index === 0) repository.git("push", "--quiet", "origin", "main");
      return task.call("task.merge");
    });
    repository.letGo();
    expect(await codesOf(merges)).toEqual(["ok", "ok", "DENIED", "ok"]);
  });
});

test.each([
  ["in the same batch", 1],
  ["just before", 0],
])("a task keeps its deletion of a file from a task that is squashed %s", async (_when, parentIndex) => {
  const { start, out, runs, places, letGo, landed, ...repository } = await withQueue('[tasks]\nmerge = "squash"');
  const tasks = [await start("One"), await start("Two")];
  for (const [index, task] of tasks.entries()) await task.deliver(index === parentIndex ? "draft" : "other");
  const child = await start("Child", { base: tasks[parentIndex].taskSession });
  await child.ok("shell.run", { command: "rm draft" });
  await child.deliver("final");
  commitIn(repository, "strict");
  out.write("runs", "");
  out.write("held", "yes");
  const merges = [];
  for (const task of [...tasks, child]) {
    merges.push(task.call("task.merge"));
    await expect.poll(async () => runs() > 0 && (await places()).length).toBe(merges.length);
  }
  letGo();
  expect(await codesOf(merges)).toEqual(["ok", "ok", "ok"]);
  expect(landed()).toEqual(["final", "other"]);
});

test.each([1, 2, 3])(
  "two culprits, and two tasks that fail only together, are told apart with a concurrency of %i",
  async (count) => {
    const { queueUp, letGo, landed, git } = await withQueue(`concurrency = ${count}`);
    const { merges } = await queueUp(["bad1", "x", "a", "y", "bad2"]);
    letGo();
    const [, bad1, x, a, y, bad2] = await codesOf(merges);
    expect([bad1, a, bad2, [x, y].sort()]).toEqual([
      "COMMAND_FAILED",
      "ok",
      "COMMAND_FAILED",
      ["COMMAND_FAILED", "ok"],
    ]);
    expect(landed()).toEqual(["a", "first", x === "ok" ? "x" : "y"]);
    for (const commit of git("reflog", "main", "--format=%H").split("\n"))
      expect(git("ls-tree", "--name-only", commit)).not.toMatch(/bad|^x\ny$/m);
  },
);

test("a merge that would overwrite a person's file holds up no other", async () => {
  const { queueUp, letGo, write, read } = await withQueue();
  const { merges } = await queueUp(["a", "mine", "b"]);
  write("mine", "my own");
  letGo();
  expect(await codesOf(merges)).toEqual(["ok", "ok", "CONFLICT", "ok"]);
  expect(read("mine")).toBe("my own");
});

test("a merge with other rights in the sandbox is verified by itself", async () => {
  const { queueUp, letGo, runs, answer } = await withQueue();
  const { merges } = await queueUp(["a", "b"], async (task, index) => {
    if (index === 2) await answer(await task.asks("shell.run", { command: "true", hosts: ["localhost:9"] }), "t");
    return task.call("task.merge");
  });
  letGo();
  expect([await codesOf(merges), runs()]).toEqual([["ok", "ok", "ok"], 3]);
});

test("the others go on if the process that runs the checks is killed, and a merge that is cancelled meanwhile does not land", async () => {
  const { root, queueUp, letGo, landed, runs, places } = await withQueue();
  const portals = [await connect(root), await connect(root), await connect(root)];
  const cancel = new AbortController();
  const { merges } = await queueUp(["a", "b"], ({ taskSession }, index) =>
    portals[index]
      .raw({ tool: "task.merge", taskSession }, index === 2 ? { signal: cancel.signal } : {})
      .catch(() => "gone"),
  );
  process.kill(portals[0].transport.pid, "SIGKILL");
  await expect.poll(runs).toBe(2);
  cancel.abort();
  await expect.poll(async () => (await places()).length).toBeLessThan(2);
  letGo();
  expect((await merges[1]).isError).toBeFalsy();
  expect(landed()).toEqual(["a"]);
});

test("setup runs again only if what it read or made has changed, and nothing else outlasts a merge", async () => {
  const out = makeFolder({ setups: "" });
  const repository = await withTasks(
    `[policy]\npublish = "allow"\n[sandbox]\nwritable = ["${out.root}"]
[tasks]\nsetup = ["echo >> ${out.root}/setups; mkdir -p made; cat schema/*.txt steps/*/up > made/all"]
[verify]\ncommands = ["case $PWD in *aside*) sh check.sh;; esac"]`,
    {
      ".gitignore": "made\nlitter\n",
      "a.lock": "1",
      "schema/a.txt": "a",
      "steps/1/up": "1",
      "check.sh":
        "set -e; cat schema/*.txt steps/*/up | cmp - made/all; [ ! -e litter ]; [ ! -e made/litter ]; touch litter made/litter; [ ! -e spoil ] || echo >> made/all",
    },
  );
  async function setupsFor(path) {
    const task = await repository.start(path);
    await task.deliver(path);
    commitIn(repository, `beside-${path.replaceAll("/", "-")}.md`);
    out.write("setups", "");
    await task.ok("task.merge");
    await task.ok("task.finish");
    return out.read("setups").length;
  }
  const counts = [];
  for (const path of ["one", "two", "a.lock", "schema/a.txt", "schema/b.txt", "steps/2/up", ".npmrc", "spoil", "three"])
    counts.push(await setupsFor(path));
  expect(counts).toEqual([1, 0, 1, 1, 1, 1, 1, 0, 1]);
  const kept = /^(\S+aside-\w+)/m.exec(repository.git("worktree", "list"))[1];
  await repository.ok("task.cleanup");
  expect(existsSync(kept)).toBe(false);
});
