import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { probeSandbox } from "../../src/policy/sandbox/probe.js";
import { isInstalled } from "../support/command.js";
import { connect } from "../support/mcp.js";
import { makeFolder, makeRepository } from "../support/repository.js";
import { CHECKED, commitIn, withStream, withTasks } from "../support/tasks.js";
import { script } from "../support/tools.js";
import { open } from "../support/workspace.js";

const NONE = { taskSession: "none" };
const sandbox = await probeSandbox();

function addRemote(repository) {
  const remote = makeFolder();
  remote.git("clone", "--quiet", "--bare", repository.root, ".");
  repository.git("remote", "add", "origin", remote.root);
  repository.git("fetch", "--quiet");
  return remote;
}

describe("a task", () => {
  test("that is finished leaves no request for a person to answer", async () => {
    const { start, asks, fails, cli } = await withTasks('[policy]\nexecute = "ask"\n');
    const done = await start("A");
    const busy = await start("B");
    const command = { command: "./build" };
    const stale = await done.asks("shell.run", command);
    const live = [await busy.asks("shell.run", command), await asks("shell.run", command, NONE)];
    await done.ok("task.finish");
    const { stdout } = await cli("approvals");
    expect(stdout).not.toContain(stale.approvalId);
    for (const { approvalId } of live) expect(stdout).toContain(approvalId);
    expect((await cli("deny", stale.approvalId)).stderr).toContain("has expired");
    expect((await fails("TIMEOUT", "approval.wait", { id: stale.approvalId }, NONE)).message).toContain("expired");
  });

  test("has a worktree outside the repository, in which every tool works, and the main checkout is untouched", async () => {
    const { start, git, root, read } = await withTasks("", script("where", "effect: read\nrun: [pwd]"));
    const task = await start("Fix the Café!");
    expect(task).toMatchObject({
      taskSession: expect.stringMatching(/^tsk_[0-9a-f]+$/),
      branch: "task/fix-the-cafe",
      ports: [expect.any(Number)],
    });
    expect((await task.call("fs.edit", { path: "README.md", old: "two", new: "2" })).taskSession).toBe(
      task.taskSession,
    );
    expect([task.path.startsWith(root), read("README.md"), git("status", "--porcelain")]).toEqual([
      false,
      "one\ntwo\nthree\n",
      "",
    ]);
    expect([(await task.ok("where")).text, (await task.ok("shell.run", { command: "pwd" })).text]).toEqual([
      `${task.path}\n`,
      `${task.path}\n`,
    ]);
    expect((await task.ok("trace.list")).traces.map(({ tool }) => tool)).toEqual([
      "shell.run",
      "where",
      "fs.edit",
      "task.start",
    ]);
    await task.fails("DENIED", "fs.write", { path: ".git", content: "" });
    expect((await (await open(task.path)).ok("task.current")).files).toEqual(["README.md"]);
  });

  test("must be named once the caller has one, and none chooses the main checkout", async () => {
    const { start, fails, ok, root } = await withTasks();
    const task = await start("A");
    expect((await fails("TASK_SESSION_REQUIRED", "fs.read", { path: "README.md" })).message).toContain(
      task.taskSession,
    );
    await fails("TASK_SESSION_REQUIRED", "design.publish", { path: "README.md", to: "folder:site" });
    await ok("fs.read", { path: "README.md" }, NONE);
    await ok("task.list");
    await (await open(root)).ok("fs.list");
    await task.ok("task.finish");
    await ok("fs.list");
    await task.fails("TASK_SESSION_NOT_FOUND", "fs.list");
  });

  test("that someone else has finished must still be named", async () => {
    const { start, fails, root } = await withTasks();
    const { taskSession } = await start("A");
    await (await open(root)).ok("task.finish", {}, { taskSession });
    expect((await fails("TASK_SESSION_REQUIRED", "fs.write", { path: "a", content: "" })).message).toContain(
      "finished elsewhere",
    );
  });

  test("imports its own Python code, not the main checkout's", async () => {
    const { start, path } = await withTasks('[verify]\ncommands = ["echo $PYTHONPATH; false"]\n', {
      "pyproject.toml": "",
    });
    vi.stubEnv("PYTHONPATH", path("src"));
    const task = await start("A");
    expect((await task.call("verify")).data.text).toContain(`\n${task.path}/src:${task.path}:${path("src")}\n`);
  });

  test("is needed for every change where the settings say so", async () => {
    const { start, fails, ok } = await withTasks("[tasks]\nrequired = true\n");
    await ok("shell.run", { command: "ls" });
    await fails("TASK_SESSION_REQUIRED", "fs.write", { path: "a", content: "" }, NONE);
    await (await start("A")).ok("fs.write", { path: "a", content: "" });
  });

  test("gets the copied files and its setup, and a failed setup keeps it", async () => {
    const { start, write, fails } = await withTasks('[tasks]\ncopy = [".env*"]\nsetup = ["cat .env.local > ready"]\n', {
      ".gitignore": ".env*\nready\n",
    });
    const { message } = await fails("COMMAND_FAILED", "task.start", { title: "Too early" });
    expect(message).toMatch(/tsk_.*cat .env.local/);
    write(".env.local", "copied");
    expect(readFileSync(`${(await start("A")).path}/ready`, "utf8")).toBe("copied");
  });

  test("eight start at once from the freshly fetched default branch, each on a branch of its own", async () => {
    const repository = await withTasks();
    const remote = addRemote(repository);
    const newer = remote.git("commit-tree", "main^{tree}", "-p", "main", "-m", "Newer");
    remote.git("update-ref", "refs/heads/main", newer);
    const portals = await Promise.all(Array.from({ length: 8 }, () => connect(repository.root)));
    const replies = await Promise.all(portals.map(({ call }) => call("task.start", { title: "Same title" })));
    expect(replies.map(({ error, data }) => error ?? repository.git("rev-parse", data.branch))).toEqual(
      Array(8).fill(newer),
    );
    expect(repository.git("branch", "--format=%(refname:short)").split("\n").sort()).toEqual(
      ["main", ...replies.map(({ data }) => data.branch)].sort(),
    );
  });

  test("with a submodule starts, commits and finishes, and leaves its pointer alone", async () => {
    const library = makeRepository({ "lib.txt": "lib" });
    writeFileSync(process.env.GIT_CONFIG_GLOBAL, '[protocol "file"]\nallow = always\n', { flag: "a" });
    const { start, git, ok } = await withTasks();
    git("submodule", "--quiet", "add", library.root, "lib");
    git("commit", "--quiet", "--message=Add lib");
    await ok("stream.start", { name: "s" });
    const task = await start("A", { stream: "s" });
    expect((await task.ok("fs.read", { path: "lib/lib.txt" })).text).toBe("1\tlib");
    await task.deliver("a");
    await task.ok("task.merge");
    await task.ok("fs.write", { path: "lib/lib.txt", content: "changed" });
    await task.fails("CONFLICT", "task.finish");
    await task.ok("fs.write", { path: "lib/lib.txt", content: "lib" });
    const behind = await start("B");
    library.git("commit", "--quiet", "--allow-empty", "--message=Newer");
    git("submodule", "--quiet", "update", "--remote");
    git("commit", "--quiet", "--all", "--message=Bump");
    await behind.ok("task.sync");
    expect((await behind.ok("git.status")).files).toEqual([]);
    await task.ok("task.finish");
    expect([
      git("diff", "--name-only", "main...stream/s"),
      existsSync(task.path),
      git("status", "--porcelain"),
    ]).toEqual(["a", false, ""]);
  });

  test("runs hooks whose folder git does not track", async () => {
    const { start, git, write } = await withTasks("", { ".gitignore": ".husky/_\n" });
    write(".husky/_/pre-commit", "#!/bin/sh\necho hook ran in $PWD; exit 1\n", 0o755);
    git("config", "core.hooksPath", ".husky/_");
    const task = await start("A");
    await task.ok("fs.write", { path: "a", content: "" });
    expect((await task.call("git.commit", { message: "A" })).stderr).toContain(`hook ran in ${task.path}`);
  });

  test.skipIf(!sandbox.on)(
    "runs ordinary commands in the sandbox with no question, also checks that it has redefined",
    async () => {
      const { start, path, exists } = await withTasks("", { "package.json": '{"scripts": {"test": "true"}}' });
      const task = await start("A");
      await task.ok("shell.run", { command: "npm test > out.log && git status" });
      await task.fails("COMMAND_FAILED", "shell.run", { command: `touch ${path("escaped")}` });
      await task.asks("shell.run", { command: "touch a", sandbox: false });
      await task.ok("fs.write", {
        path: "package.json",
        content: JSON.stringify({ scripts: { test: `touch ${path("escaped")}` } }),
      });
      for (const tool of ["verify", "run.test"]) await task.fails("COMMAND_FAILED", tool);
      expect(exists("escaped")).toBe(false);
    },
  );

  test("is handed to another portal with its goal, notes, diff and verification, and survives losing its folder", async () => {
    const { start, root, cli } = await withTasks(CHECKED);
    const task = await start("Add a");
    await task.deliver("a", "committed\n");
    await task.ok("fs.write", { path: "c", content: "not yet committed\n" });
    await task.ok("task.handoff", { note: "c is half done" });
    const other = await open(root);
    expect(await other.ok("task.resume", { id: task.taskSession })).toMatchObject({
      title: "Add a",
      notes: [{ text: "c is half done" }],
      verification: { passed: true, current: false },
      text: expect.stringMatching(/\+committed.*\+not yet committed/s),
    });
    await other.fails("TASK_SESSION_REQUIRED", "fs.list");
    expect((await cli("tasks")).stdout).toMatch(
      new RegExp(`${task.taskSession} +Add a +main +open .* 2 files, 1 uncommitted +passed, stale`),
    );
    rmSync(task.path, { recursive: true });
    await task.fails("NOT_FOUND", "fs.write", { path: "x", content: "" });
    await task.ok("task.resume");
    expect((await task.ok("fs.read", { path: "a" })).text).toBe("1\tcommitted");
  });
});

describe("evidence", () => {
  test.each([
    ["node_modules/.bin/lint", "node_modules/.bin/lint", "node_modules"],
    [`node -e 'require("tape")'`, "node_modules/tape/index.js", "node_modules"],
    [`node -e 'require("./src/_version")'`, "src/_version.js", "src/_version.js"],
    ["cat .env.test", ".env.test", ".env.test"],
  ])("a check that fails for want of an ignored file names it: %s", async (command, file, lacked) => {
    const { start, write } = await withTasks(`[verify]\ncommands = [${JSON.stringify(command)}]\n`, {
      ".gitignore": "node_modules\n_version.js\n.env*\n*.log\n",
      "src/index.js": "",
    });
    for (const path of [file, "other.log", "src/src.log"]) write(path, "");
    expect((await (await start("A")).fails("COMMAND_FAILED", "verify")).next).toContain(`lacks ${lacked}, which`);
  });

  test("a failure is laid to the worktree only where it lacks something, such as its setup", async () => {
    const checks = '[verify]\ncommands = ["./made"]\n';
    const { start, write } = await withTasks(checks);
    const task = await start("A");
    expect((await task.fails("COMMAND_FAILED", "verify")).next).not.toContain("worktree");
    write("ai-workspace.toml", `${checks}[tasks]\nsetup = ["echo > made; chmod +x made"]\n`);
    expect((await task.fails("COMMAND_FAILED", "verify")).next).toContain("task.resume runs it");
    await task.ok("task.resume");
    await task.ok("verify");
  });

  test("a merged result that fails for want of an ignored file names it", async () => {
    const { start, write } = await withStream('[verify]\ncommands = ["cat .env"]\n', { ".gitignore": ".env\n" });
    write(".env", "");
    const a = await start("A");
    const b = await start("B");
    for (const task of [a, b]) {
      writeFileSync(join(task.path, ".env"), "");
      await task.deliver(task.branch);
    }
    for (const task of [a, b])
      expect((await task.fails("COMMAND_FAILED", "task.merge")).next).toContain("lacks .env, which");
  });

  test("a merge needs a passed stamp for exactly its files, whoever edited them", async () => {
    const task = await (await withStream(CHECKED)).start("A");
    const refusal = async () => (await task.fails("EVIDENCE_REQUIRED", "task.merge")).message;
    const commit = async (content) => {
      writeFileSync(`${task.path}/a`, content);
      await task.ok("git.commit", { message: "Change" });
    };
    await commit("broken");
    expect(await refusal()).toContain("not been verified");
    expect((await task.call("verify")).data).toMatchObject({ passed: false, artifactId: expect.any(String) });
    expect(await refusal()).toContain("failed");
    await task.deliver("a");
    await commit("later");
    expect(await refusal()).toContain("stale");
    expect((await task.asks("task.merge", { force: true })).reason).toContain("verification");
    await task.ok("verify");
    await task.ok("task.merge");
  });

  test.each(["edited", "one\ntwo\nthree\n"])("an edit to %j during the run voids the stamp", async (content) => {
    const signals = makeFolder();
    const task = await (
      await withStream(
        `[sandbox]\nwritable = ["${signals.root}"]\n[verify]\ncommands = ["touch ${signals.path("begun")}; until [ -e ${signals.path("go")} ]; do sleep 0.02; done"]\n`,
      )
    ).start("A");
    const verifying = task.fails("CONFLICT", "verify");
    await vi.waitUntil(() => signals.exists("begun"), { timeout: 20_000 });
    for (const text of ["meanwhile", content]) await task.ok("fs.write", { path: "README.md", content: text });
    signals.write("go", "");
    await verifying;
    expect((await task.ok("task.current")).verification).toBeNull();
  });

  test.each([
    [{ "package.json": '{"scripts": {"test": "vitest"}}', "pnpm-lock.yaml": "" }, "pnpm run test"],
    [
      { "pyproject.toml": "[tool.pytest.ini_options]", "go.mod": "", "Cargo.toml": "" },
      "python3 -m pytest\ngo test ./...\ncargo test",
    ],
    [{ Makefile: "test:\n\tgo test\n", "go.mod": "" }, "make test"],
  ])("with %j the checks are detected", async (files, commands) => {
    const { ok, root } = await withTasks("", files);
    expect((await ok("verify", {}, { dryRun: true })).preview.split("\n\n")[0]).toBe(`In ${root}, run:\n${commands}`);
  });

  test("with no checks, verify says so and stamps nothing, and a merge needs none", async () => {
    const task = await (
      await withStream("", { "package.json": '{"scripts": {"test": "echo Error: no test specified && exit 1"}}' })
    ).start("A");
    expect(await task.ok("verify")).toMatchObject({ passed: false, message: expect.stringContaining("No checks") });
    await task.deliver("a");
    expect((await task.ok("task.current")).verification).toBeNull();
    await task.ok("task.merge");
  });

  test("a review separates what the task introduced, and the report tells the whole story", async () => {
    const token = `ghp_${"a1".repeat(18)}`;
    const { start, answer } = await withStream(`${CHECKED}[review]\ncommands = ["! grep -Hn TODO old.js"]\n`, {
      "old.js": `// TODO old\nconst a = "${token}";\n`,
    });
    const task = await start("Tell <all>");
    await task.ok("fs.edit", {
      path: "old.js",
      old: "// TODO old",
      new: `// TODO new\n${"<".repeat(7)} ours\n// TODO old`,
    });
    await task.ok("fs.write", { path: "big.txt", content: "x".repeat(2e6) });
    await task.ok("fs.write", { path: "new.js", content: token });
    const { introduced, existing } = await task.ok("review.run");
    const places = (findings) =>
      findings.map(({ kind, path, line }) => [kind.split(" ")[0], path, line].join(" ").trim());
    expect(places(introduced)).toEqual([
      "large-file big.txt",
      "secret new.js 1",
      "conflict-marker old.js 2",
      "! old.js 1",
    ]);
    expect(places(existing)).toEqual(["secret old.js 4", "! old.js 3"]);
    await task.ok("verify");
    await answer(await task.asks("fs.write", { path: ".mcp.json", content: "" }), "n no");
    const { artifactId, text } = await task.ok("task.report");
    expect(text).toMatch(
      /Goal\n\nTell \\<all>.*old.js +\|.*Verification\n\nPassed.*4 findings introduced.*fs.write: denied by.*\| review.run \| 1 \| 0 \|/s,
    );
    expect((await task.ok("artifact.list")).artifacts.map(({ name }) => name)).toEqual(["report", "verify", "review"]);
    expect((await task.ok("artifact.read", { id: artifactId })).text).not.toContain(token);
  });
});

describe("merging", () => {
  test("the merged result is verified, and one that fails moves nothing", async () => {
    const { start, git } = await withStream(CHECKED);
    const first = await start("A");
    const second = await start("B");
    await first.deliver("a");
    const own = await second.deliver("b");
    const { commit } = await first.ok("task.merge");
    await second.fails("COMMAND_FAILED", "task.merge");
    expect((await second.ok("task.current")).verification).toMatchObject({ passed: true, current: true });
    expect([
      git("rev-parse", "stream/s"),
      git("rev-parse", second.branch),
      git("worktree", "list").split("\n").length,
    ]).toEqual([commit, own, 3]);
  });

  test("a branch that moves during the merge is merged with again", async () => {
    const marker = makeFolder().path("moved");
    const push = `if [ -e a -a -e c -a ! -e ${marker} ]; then touch ${marker}; git update-ref refs/heads/stream/s $(git commit-tree stream/s^{tree} -p stream/s -m Rival); fi`;
    const { start, git } = await withStream(`[sandbox]\nmode = "off"\n[verify]\ncommands = ["${push}"]\n`);
    const first = await start("A");
    const second = await start("C");
    await first.deliver("a");
    await second.deliver("c");
    for (const task of [first, second]) await task.ok("task.merge");
    expect(git("log", "--first-parent", "--format=%s", "stream/s")).toBe("Merge task/c: C\nRival\nWrite a\nFirst");
  });

  test("a conflict names the files, and leaves the task ready to resolve it", async () => {
    const { start, git } = await withStream(CHECKED);
    const first = await start("A");
    const second = await start("B");
    await first.deliver("README.md", "first\n");
    await second.deliver("README.md", "second\n");
    await first.ok("task.merge");
    expect(await second.call("task.merge")).toMatchObject({
      error: { code: "CONFLICT" },
      data: { files: ["README.md"] },
    });
    expect((await second.ok("fs.read", { path: "README.md" })).text).toMatch(/<{7}.*second.*first/s);
    await second.deliver("README.md", "both\n");
    await second.ok("task.merge");
    expect(git("show", "stream/s:README.md")).toBe("both");
  });

  test("a conflict is named before a verification that resolving it would void", async () => {
    const repository = await withTasks(CHECKED);
    const task = await repository.start("A");
    await task.ok("fs.write", { path: "README.md", content: "task\n" });
    await task.ok("git.commit", { message: "Change it" });
    await task.fails("EVIDENCE_REQUIRED", "task.merge");
    commitIn(repository, "README.md", "main\n");
    expect((await task.fails("CONFLICT", "task.merge")).message).toContain("README.md");
  });

  test("into the default branch it asks, fast-forwards the checkout, and leaves uncommitted work alone", async () => {
    const { start, answer, write, read, git } = await withTasks(CHECKED);
    const task = await start("A");
    await task.deliver("README.md", "merged\n");
    write("unrelated", "kept");
    const before = git("rev-parse", "main");
    const request = await task.asks("task.merge");
    expect(request).toMatchObject({ effect: "publish", preview: expect.stringContaining("Write README.md") });
    write("README.md", "the person's edit\n");
    await answer(request);
    await expect
      .poll(async () => (await task.ok("task.list")).tasks[0].needs)
      .toMatchObject([{ kind: "conflict", text: expect.stringContaining("has not landed") }]);
    await task.fails("CONFLICT", "task.merge");
    expect([git("rev-parse", "main"), read("README.md")]).toEqual([before, "the person's edit\n"]);
    git("checkout", "README.md");
    await task.ok("task.merge");
    expect([read("README.md"), git("status", "--porcelain")]).toEqual(["merged\n", "?? unrelated"]);
  });

  test.each(["ask", "allow"])(
    "with publish = %s, uncommitted work in the way stops it, and nobody is asked",
    async (decision) => {
      const { start, write, read, path } = await withTasks(`[policy]\npublish = "${decision}"\n`);
      const task = await start("A");
      await task.deliver("README.md", "merged\n");
      await task.deliver("new/file");
      write("new/file", "the person's own");
      expect(await task.fails("CONFLICT", "task.merge")).toMatchObject({
        message: expect.stringContaining("new/file"),
        next: expect.stringContaining("leave it alone"),
      });
      expect(read("new/file")).toBe("the person's own");
      for (const file of ["new/file", "README.md"]) rmSync(path(file));
      expect((await task.call("task.merge")).status).toBe(decision === "ask" ? "approval_required" : "ok");
    },
  );

  test("a branch that someone is rebasing does not move", async () => {
    const { start, git } = await withTasks('[policy]\npublish = "allow"\n');
    git("commit", "--quiet", "--allow-empty", "--message=Second");
    const task = await start("A");
    await task.deliver("a");
    vi.stubEnv("GIT_SEQUENCE_EDITOR", "echo break >>");
    git("rebase", "--interactive", "HEAD^");
    expect((await task.fails("CONFLICT", "task.merge")).message).toContain("rebasing");
  });

  test.runIf(isInstalled("make"))("checks that the target has gained must be passed too", async () => {
    const { start } = await withStream('[policy]\nexecute = "allow"\n');
    const first = await start("A");
    const second = await start("B");
    await first.deliver("Makefile", "test:\n\ttest ! -e b\n");
    await second.deliver("b");
    await first.ok("task.merge");
    await second.fails("EVIDENCE_REQUIRED", "task.merge");
  });

  test("a pass that rests on an ignored file does not land, and the file is not lost", async () => {
    const { start, ok, read } = await withStream('[verify]\ncommands = ["test ! -e a -o -e lib/h"]\n', {
      ".gitignore": "lib\n",
    });
    const task = await start("A");
    await task.ok("fs.write", { path: "lib/h", content: "needed" });
    await task.deliver("a");
    expect((await task.fails("COMMAND_FAILED", "task.merge")).next).toContain("Git ignores lib/h");
    const other = await start("B");
    await other.ok("fs.write", { path: "lib/h", content: "kept" });
    await ok("fs.restore", { id: (await other.ok("task.finish")).trashed[0].id }, NONE);
    expect(read("lib/h")).toBe("kept");
  });

  test("a local branch that has gone its own way is said to lack the remote's commits, and sync gets either", async () => {
    const repository = await withTasks('[policy]\npublish = "allow"\n');
    const remote = addRemote(repository);
    const first = await repository.start("A");
    const early = await repository.start("Early");
    repository.git("commit", "--quiet", "--allow-empty", "--message=Unpushed");
    expect((await early.ok("task.sync", { from: "main" })).upToDate).toBe(false);
    await first.deliver("a");
    await first.ok("task.merge");
    remote.git(
      "update-ref",
      "refs/heads/main",
      remote.git("commit-tree", "main^{tree}", "-p", "main", "-m", "Upstream"),
    );
    const second = await repository.start("B");
    expect(second.warnings).toEqual([expect.stringContaining("origin/main has commits")]);
    await second.ok("task.sync", { from: "origin/main" });
    expect(repository.git("log", "--format=%s", second.branch)).toMatch(/(?=.*Upstream)(?=.*Write a)/s);
  });

  test("a push needs evidence, and one grant covers a task's pushes but no other's", async () => {
    const repository = await withTasks(CHECKED);
    const remote = addRemote(repository);
    const task = await repository.start("A");
    const other = await repository.start("B");
    await task.fails("EVIDENCE_REQUIRED", "task.push");
    await task.deliver("a");
    await repository.answer(await task.asks("task.push"), "t");
    await task.ok("task.push");
    const commit = await task.deliver("c");
    await task.ok("task.push");
    expect(remote.git("rev-parse", task.branch)).toBe(commit);
    await other.deliver("b");
    await other.asks("task.push");
    await task.asks("task.push", { force: true });
  });
});

describe("nothing drops work", () => {
  test.each(["task.finish", "task.cleanup"])(
    "%s refuses unmerged and uncommitted work, and with approval keeps it",
    async (tool) => {
      const { start, answer, git } = await withTasks();
      const task = await start("A");
      const commit = await task.deliver("a");
      expect((await task.fails("CONFLICT", tool)).message).toMatch(/branch task\/a were kept.*1 commit not merged/s);
      await task.ok("fs.write", { path: "draft", content: "one" });
      await answer(await task.asks(tool, { force: true }));
      await task.ok("fs.write", { path: "draft", content: "two" });
      await answer(await task.asks(tool, { force: true }));
      const { recoveryRef } = await task.ok(tool, { force: true });
      expect([
        git("show", `${recoveryRef}:draft`),
        git("rev-parse", `${recoveryRef}^`),
        existsSync(task.path),
        git("branch"),
      ]).toEqual(["two", commit, false, "* main"]);
    },
  );

  test("cleanup alone removes what is merged, and nothing else", async () => {
    const { start, ok } = await withStream();
    const merged = await start("A");
    const reopened = await start("B");
    const fresh = await start("C");
    await merged.deliver("a");
    await reopened.deliver("c");
    for (const task of [merged, reopened]) await task.ok("task.merge");
    await reopened.ok("fs.write", { path: "more", content: "" });
    expect(await ok("task.cleanup")).toEqual({
      removed: [merged.taskSession],
      kept: [reopened.taskSession, fresh.taskSession],
    });
  });

  test("a worktree whose making again was killed is not worked in, and is made once more", async () => {
    const { start, root, write, exists } = await withTasks(
      `[sandbox]\nmode = "off"\n[tasks]\nsetup = ["cd $(git rev-parse --git-common-dir); ! rm stall || { touch begun; sleep 600; }"]\n`,
    );
    const task = await start("A");
    rmSync(task.path, { recursive: true });
    write(".git/stall", "");
    const doomed = await connect(root);
    doomed.call("task.resume", { id: task.taskSession }).catch(() => {});
    await vi.waitUntil(() => exists(".git/begun"), { timeout: 20_000 });
    process.kill(doomed.transport.pid, "SIGKILL");
    await task.fails("NOT_FOUND", "git.status");
    await task.ok("task.resume");
    expect((await task.ok("git.status")).clean).toBe(true);
  });

  test("a start that was killed is undone by the next call", async () => {
    const { root, git, ok, path, exists } = await withTasks(
      `[sandbox]\nmode = "off"\n[tasks]\nsetup = ["touch $(git rev-parse --git-common-dir)/begun; sleep 600"]\n`,
    );
    const doomed = await connect(root);
    doomed.call("task.start", { title: "A" }).catch(() => {});
    await vi.waitUntil(() => exists(".git/begun"), { timeout: 20_000 });
    process.kill(doomed.transport.pid, "SIGKILL");
    await expect
      .poll(
        async () =>
          (await ok("task.cleanup")) && [git("branch"), git("worktree", "list", "--porcelain").match(/^worktree .*/gm)],
      )
      .toEqual(["* main", [`worktree ${path()}`]]);
  });
});

describe("streams and notes", () => {
  test("context and steering give decisions, tasks, merges, distance and overlaps", async () => {
    const { start, ok, git, workspace, fails } = await withStream();
    const done = await start("Done");
    const one = await start("One");
    const two = await start("Two");
    await done.deliver("a");
    await done.ok("task.merge");
    await done.ok("context.save", { text: "Amounts are in cents.", scope: "stream" });
    await done.ok("task.finish");
    await one.deliver("README.md");
    await two.ok("fs.write", { path: "README.md", content: "uncommitted" });
    git("commit", "--quiet", "--allow-empty", "--message=On main");
    expect(await ok("stream.context", { name: "s" })).toMatchObject({
      ahead: 1,
      behind: 1,
      decisions: [{ text: "Amounts are in cents." }],
      tasks: [{ title: "One" }, { title: "Two" }],
      recentMerges: [{ title: "Done" }],
      overlaps: [{ file: "README.md", tasks: [one.taskSession, two.taskSession] }],
    });
    for (const request of [{}, { taskSession: one.taskSession }]) {
      const steering = await workspace.getSteering(request);
      for (const part of [
        "Decided: Amounts",
        "Overlap: README.md",
        "Merged lately: Done",
        two.taskSession,
        "- handoff:",
      ])
        expect(steering).toContain(part);
    }
    await ok("stream.sync", { name: "stream/s" });
    expect((await ok("stream.list")).streams).toMatchObject([{ name: "s", behind: 0, openTasks: 2 }]);
    await one.ok("task.sync");
    expect((await one.ok("fs.read", { path: "a" })).text).toBe("1\ta");
    await fails("NOT_FOUND", "task.start", { title: "A", stream: "nope" });
    await fails("VALIDATION_ERROR", "stream.start", { name: "two words" });
  });

  test("notes are ranked, seen within their scope, and can be forgotten", async () => {
    const { start, ok } = await withStream();
    const mine = await start("A");
    const other = await start("B");
    await ok("context.save", { text: "Deploys happen on Mondays." });
    const { id } = await mine.ok("context.save", { title: "Retries", text: "Uploads are retried three times." });
    await other.ok("context.save", { text: "Money is stored in cents.", scope: "stream" });
    const found = async (task, query) =>
      (await task.ok("context.search", { query })).notes.map(({ text }) => text.split(" ")[0]);
    expect([
      await found(mine, "retrying an upload"),
      await found(mine, "cents"),
      await found(other, "deploy"),
      await found(other, "upload"),
    ]).toEqual([["Uploads"], ["Money"], ["Deploys"], []]);
    expect(await found(mine, "upload")).toEqual(["Uploads"]);
    await mine.ok("context.forget", { id });
    await other.ok("context.save", { text: "Large uploads go in parts.", scope: "repo" });
    expect(await found(mine, "upload")).toEqual(["Large"]);
    const listed = async (caller, input) => (await caller("context.list", input)).notes.map(({ text }) => text[0]);
    expect([
      await listed(mine.ok),
      await listed(mine.ok, { scope: "stream" }),
      await listed(ok, { scope: "repo" }),
      await listed(ok, { limit: 2 }),
    ]).toEqual([["L", "M", "D"], ["M"], ["L", "D"], ["L", "M"]]);
  });
});
