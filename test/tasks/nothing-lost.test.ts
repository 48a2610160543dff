import { existsSync, mkdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { makeFolder, makeRepository } from "../support/repository.js";
import { snapshotOf } from "../support/snapshot.js";
import { commitIn, withStream, withTasks } from "../support/tasks.js";

const NONE = { taskSession: "none" };
const UNASKED = '[policy]\nexecute = "allow"\npublish = "allow"\n[sandbox]\nmode = "off"\n';
const checked = (command) => `${UNASKED}[verify]\ncommands = [${JSON.stringify(command)}]\n`;

function put(task, path, content = "precious") {
  mkdirSync(dirname(join(task.path, path)), { recursive: true });
  writeFileSync(join(task.path, path), content);
}

describe("finishing a task", () => {
  test("whatever exists nowhere else goes to the trash, even what git status hides", async () => {
    const repository = await withTasks(`${UNASKED}[tasks]\ncopy = [".env", "certs"]\n`, {
      ".gitignore": ".env\ncerts\n*.sqlite\nnode_modules\n",
      "src/hidden": "",
    });
    const { write, git, ok, read } = repository;
    for (const path of [".env", "certs/same", "certs/edited"]) write(path, "copied");
    git(
      "-c",
      "protocol.file.allow=always",
      "submodule",
      "add",
      "--quiet",
      makeRepository({ ".gitignore": "*.out" }).root,
      "sub",
    );
    git("commit", "--quiet", "--message=Add a submodule");
    const task = await repository.start("A");
    git("-C", task.path, "-c", "protocol.file.allow=always", "submodule", "update", "--init", "--quiet");
    await task.ok("shell.run", {
      command: "echo precious > results.sqlite; mkdir -p node_modules/x empty; touch node_modules/x/a",
    });
    await task.ok("fs.write", { path: "node_modules/x/patched", content: "precious" });
    git("-C", task.path, "update-index", "--assume-unchanged", "src/hidden");
    for (const path of [".env", "certs/edited", "src/hidden", "sub/a.out", "id_rsa"]) put(task, path);

    const { trashed } = await task.ok("task.finish");
    expect(trashed.map(({ path }) => path).sort()).toEqual([
      ".env",
      "certs/edited",
      "id_rsa",
      "node_modules/x/patched",
      "results.sqlite",
      "src/hidden",
      "sub/a.out",
    ]);
    await ok("fs.restore", { path: "results.sqlite" }, NONE);
    expect([read("results.sqlite"), existsSync(task.path)]).toEqual(["precious\n", false]);
  });

  test("tasks --prune names what it puts in the trash", async () => {
    const { start, cli } = await withTasks(UNASKED, { ".gitignore": "*.sqlite\n" });
    const task = await start("A");
    await task.deliver("a");
    put(task, "results.sqlite");
    await task.ok("task.merge");
    expect((await cli("tasks", "--prune")).stderr).toMatch(/results.sqlite, .* is in the trash as del_/);
  });
});

describe("a sync", () => {
  test.each([false, true])("with rebase %s spares an ignored file in a renamed folder", async (rebase) => {
    const repository = await withTasks(UNASKED, { "conf/a": "a\n", "conf/b": "b\n", "other/c": "c" });
    repository.git("config", "merge.directoryRenames", "true");
    const task = await repository.start("A");
    await task.ok("fs.move", { from: "conf", to: "config" });
    await task.deliver(".gitignore", "config/local.json");
    put(task, "config/local.json");
    commitIn(repository, "conf/local.json", "theirs");
    const state = () => [
      snapshotOf(task.path),
      repository.git("-C", task.path, "status"),
      repository.git("rev-parse", task.branch),
    ];
    const before = state();

    expect((await task.fails("CONFLICT", "task.sync", { rebase })).message).toContain("here: config/local.json");
    expect(state()).toEqual(before);
    await task.ok("fs.move", { from: "config/local.json", to: "mine.key" });
    await task.ok("task.sync", { rebase });
  });

  test("an abort spares an ignored file where the merge had deleted one", async () => {
    const repository = await withTasks(UNASKED, { local: "tracked", shared: "old" });
    const task = await repository.start("A");
    await task.deliver("shared", "mine");
    repository.git("rm", "local");
    commitIn(repository, ".gitignore", "local");
    commitIn(repository, "shared", "theirs");
    await task.fails("CONFLICT", "task.sync");
    put(task, "local");
    const before = snapshotOf(task.path);
    expect((await task.fails("CONFLICT", "task.sync", { abort: true })).message).toContain("local");
    expect(snapshotOf(task.path)).toEqual(before);
    put(task, "shared", "both");
    expect(await task.ok("task.sync")).toEqual({ completed: "merge" });
  });

  test.each(["node_modules/x/a", "big"])(
    "the ignored %s, which whole scans do not keep, is spared too",
    async (path) => {
      const repository = await withTasks(`${UNASKED}[checkpoints]\nfile_megabytes = 0.01\n`);
      const task = await repository.start("A");
      await task.deliver(".gitignore", "node_modules\nbig");
      const content = "precious".repeat(path === "big" ? 2000 : 1);
      put(task, path, content);
      commitIn(repository, path, "theirs");
      await task.fails("CONFLICT", "task.sync");
      expect(readFileSync(join(task.path, path), "utf8")).toBe(content);
    },
  );

  test("of a stream that has added a script is verified like any merge", async () => {
    const scripts = (more) => JSON.stringify({ scripts: { test: "! ls a b", ...more } });
    const repository = await withStream(UNASKED, { "package.json": scripts() });
    const task = await repository.start("A");
    await task.ok("fs.write", { path: "package.json", content: scripts({ unrelated: "true" }) });
    await task.deliver("a");
    const { commit } = await task.ok("task.merge");
    commitIn(repository, "b");
    await repository.fails("COMMAND_FAILED", "stream.sync", { name: "s" });
    expect(repository.git("rev-parse", "stream/s")).toBe(commit);
  });
});

describe("a pass", () => {
  test.each([
    ["src/lib/util.js", "mkdir -p src/lib; touch src/lib/util.js"],
    ["src/build/util.js", "mkdir -p src/build; touch src/build/util.js"],
    ["fixtures", "mkdir fixtures"],
    ["new.pem", "touch new.pem"],
  ])("that rests on %s, which does not land, does not count for a merge", async (path, command) => {
    const repository = await withTasks(checked(`test -e ${path}`), { ".gitignore": "lib/\nbuild/\n" });
    const task = await repository.start("A");
    await task.ok("shell.run", { command });
    await task.deliver("a");
    expect((await task.fails("COMMAND_FAILED", "task.merge")).next).toContain(path);
    expect(repository.exists("a")).toBe(false);
  });

  test("that rests only on what setup made is not run again by a merge", async () => {
    const runs = makeFolder().path("runs");
    const settings = `${checked(`cat generated .env && echo >> ${runs}`)}[tasks]\nsetup = ["date > generated"]\ncopy = [".env"]\n`;
    const repository = await withTasks(settings, { ".gitignore": "generated\n.env\n" });
    repository.write(".env", "");
    const task = await repository.start("A");
    await task.deliver("a");
    expect((await task.ok("task.merge")).verified).toBe(true);
    expect(readFileSync(runs, "utf8")).toBe("\n");
  });

  test.each([
    ["a file is edited", (task) => put(task, "state", "good"), (task) => put(task, "state", "bad")],
    [
      "a file is added",
      (task) => put(task, "deep/good", "good"),
      (task, gate) => gate.git("-C", task.path, "clean", "-fdq"),
    ],
  ])("is not given if %s during the checks, and that is taken back", async (_what, change, changeBack) => {
    const gate = makeFolder();
    const wait = (name) => `touch ${gate.path(name)}; until test -e ${gate.path(`${name}-done`)}; do sleep 0.02; done`;
    const command = `${wait("one")}; grep -rq goo[d] state deep; ok=$?; ${wait("two")}; exit $ok`;
    const task = await (await withTasks(checked(command), { state: "bad", "deep/a": "" })).start("A");
    const verifying = task.call("verify");
    for (const [name, act] of [
      ["one", change],
      ["two", changeBack],
    ]) {
      await expect.poll(() => gate.exists(name)).toBe(true);
      act(task, gate);
      gate.write(`${name}-done`, "");
    }
    expect((await verifying).error.code).toBe("COMMAND_FAILED");
    await task.fails("EVIDENCE_REQUIRED", "task.merge");
  });

  test.each([
    ["rewrites the same bytes", "cp README.md /tmp/$$ && cat /tmp/$$ > README.md && rm /tmp/$$", 2],
    ["makes and removes a file", "touch scratch && rm scratch", 2],
    ["only leaves ignored output", "mkdir -p coverage && touch coverage/a", 1],
  ])("is given to a check that %s", async (_what, command, count) => {
    const runs = makeFolder().path("runs");
    const check = `${command} && cat new local && echo >> ${runs}`;
    const task = await (await withTasks(checked(check), { ".gitignore": "coverage\nlocal\n" })).start("A");
    for (const path of ["new", "local"]) put(task, path);
    expect((await task.ok("verify")).passed).toBe(true);
    expect(readFileSync(runs, "utf8")).toHaveLength(count);
  });

  test("is not claimed by a merge in a project without checks", async () => {
    const task = await (await withTasks(UNASKED)).start("A");
    await task.deliver("a");
    expect(await task.ok("task.merge")).toMatchObject({
      verified: false,
      warnings: [expect.stringContaining("no checks")],
    });
    expect((await task.ok("task.merge")).verified).toBe(false);
  });
});

describe("git.commit", () => {
  test("in the main checkout takes only what calls changed, and lists it", async () => {
    const { ok, write, git } = await withTasks(UNASKED, {
      ".gitattributes": "*.bat eol=crlf\n",
      "a.bat": "a\r\n",
      staged: "",
      gone: "",
    });
    write("staged", "the person's");
    git("add", "staged");
    write("untracked", "the person's");
    await ok("fs.write", { path: "mine", content: "" });
    await ok("shell.run", { command: "rm gone; echo b >> a.bat" });
    expect(await ok("git.commit", { message: "Mine" })).toMatchObject({
      files: ["a.bat", "gone", "mine"],
      leftOut: ["staged", "untracked"],
    });
    expect(git("status", "--short")).toBe("M  staged\n?? untracked");
    expect((await ok("git.commit", { message: "All", all: true })).files).toEqual(["staged", "untracked"]);
  });

  test("refuses to replace a version that a person has only staged, and takes one that a call has staged", async () => {
    const { ok, fails, write, git } = await withTasks(UNASKED, { ".gitattributes": "*.bat eol=crlf\n", a: "one\n" });
    write("a", "only staged\n");
    git("add", "a");
    write("a", "one\n");
    await ok("fs.edit", { path: "a", old: "one", new: "agent" });
    expect((await fails("CONFLICT", "git.commit", { message: "Mine" })).message).toContain("Changed in both ways: a.");
    expect(git("show", ":a")).toBe("only staged");

    const command = "git add a; printf 'b\\r\\n' > b.bat; git add b.bat; echo c > c; git add --intent-to-add c";
    await ok("shell.run", { command });
    await ok("shell.run", { command: "echo more >> a; echo more >> b.bat" });
    expect((await ok("git.commit", { message: "Mine" })).files).toEqual(["a", "b.bat", "c"]);

    await ok("shell.run", { command: "sleep 0.05; git mv a d; echo moved >> d; echo 1 > c; git add c; echo 2 > c" });
    expect((await ok("git.commit", { message: "Move" })).files).toEqual(["a", "c", "d"]);
  });

  test("refuses a folder that is a repository of its own, since its files would be missing", async () => {
    const task = await (await withTasks(UNASKED)).start("A");
    await task.ok("shell.run", {
      command: "git init -q lib; echo a > lib/a; git -C lib add a; git -C lib commit -qm A",
    });
    expect((await task.call("git.commit", { message: "Add lib" })).error.message).toContain("repository of its own");
    await task.ok("shell.run", { command: "rm -rf lib/.git" });
    expect((await task.ok("git.commit", { message: "Add lib" })).files).toEqual(["lib/a"]);
  });

  test("refuses a file that both have changed, until the person's part is committed", async () => {
    const { ok, fails, write, git } = await withTasks(UNASKED, { a: "one\n" });
    write("a", "one\nperson\n");
    write("b", "");
    await ok("fs.edit", { path: "a", old: "one", new: "agent" });
    await ok("fs.write", { path: "c", content: "" });
    const { message } = await fails("CONFLICT", "git.commit", { message: "No" });
    expect(message).toMatch(/through toolcrib: c\..*the user: b\..*both ways: a\./);
    write("a", "settled\n");
    git("commit", "--quiet", "--message=Settled", "a");
    write("a", "settled\nmore\n");
    expect(await ok("git.commit", { message: "Mine" })).toMatchObject({ files: ["c"], leftOut: ["a", "b"] });
  });

  test.each([
    ["git stash --include-untracked", "git stash pop"],
    ["git show HEAD:a > a; rm notes", undefined],
    ["echo agent >> a; echo agent >> notes", undefined],
  ])("does not take a person's work that came back after %s", async (away, back) => {
    const { ok, call, write } = await withTasks(UNASKED.replace("[sandbox]", 'destructive = "allow"\n[sandbox]'), {
      a: "one\n",
    });
    write("a", "one\nperson\n");
    write("notes", "the person's");
    const { traceId } = await call("shell.run", { command: away });
    await (back ? ok("shell.run", { command: back }) : ok("checkpoint.restore", { before: traceId }));
    await ok("fs.write", { path: "mine", content: "" });
    expect(await ok("git.commit", { message: "Mine" })).toMatchObject({ files: ["mine"], leftOut: ["a", "notes"] });
  });

  test("leaves out secret and huge files, which hold up no merge, and asks if they are named", async () => {
    const repository = await withTasks(checked("true"), { ".gitattributes": "*.psd filter=lfs\n" });
    const task = await repository.start("A");
    for (const path of ["a", ".env", "dump.sql"]) put(task, path, "content-of-a-file");
    truncateSync(join(task.path, "dump.sql"), 120_000_000);
    await task.ok("verify");
    expect(await task.ok("git.commit", { message: "A" })).toMatchObject({
      files: ["a"],
      leftOut: [".env", "dump.sql"],
    });
    await task.fails("CONFLICT", "git.commit", { message: "Folder", paths: ["."] });
    for (const path of [".env", "dump.sql"]) {
      const { reason, preview } = await task.asks("git.commit", { message: "Named", paths: [path] });
      expect(reason).toContain(path);
      expect(preview).not.toContain("content-of-a-file");
    }
    await task.ok("task.merge");

    put(task, "art.psd");
    truncateSync(join(task.path, "art.psd"), 60_000_000);
    expect((await task.ok("git.commit", { message: "Art" })).files).toEqual(["art.psd"]);
  });

  test("leaves out a secret file that git sees as a renamed template", async () => {
    const template = "# A line of the template.\n".repeat(20);
    const repository = await withTasks(UNASKED, { ".env.example": template });
    const task = await repository.start("A");
    repository.git("-C", task.path, "mv", ".env.example", ".env");
    put(task, ".env", `${template}KEY=hunter2\n`);
    put(task, "a");
    expect(await task.ok("git.commit", { message: "A" })).toMatchObject({ files: ["a"], leftOut: [".env"] });
    await task.asks("git.commit", { message: "Named", paths: [".env"] });
    await task.asks("git.commit", { message: "Both", paths: [".env", ".env.example"] });
  });

  test.each([
    ["rm x && mkdir x && touch x/in", ["x"], ["x", "x/in"]],
    ["rm -r y && touch y", ["y"], ["y", "y/in"]],
    ["rm -r y && ln -s z y", ["y"], ["y", "y/in"]],
  ])("with paths works after %s", async (command, paths, files) => {
    const { ok, git } = await withTasks(UNASKED.replace("[sandbox]", 'destructive = "allow"\n[sandbox]'), {
      x: "",
      "y/in": "",
      "z/in": "",
    });
    await ok("shell.run", { command: `${command} && touch other` });
    expect((await ok("git.commit", { message: "Swap", paths })).files).toEqual(files);
    expect(git("status", "--short")).toBe("?? other");
  });
});
