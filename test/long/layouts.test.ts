import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { locateRepository } from "../../src/base/git/repository.js";
import { which } from "../../src/base/process/which.js";
import { setTrust } from "../../src/policy/trust.js";
import { toolcrib } from "../support/command.js";
import { rule } from "../support/guarded.js";
import { pathWith } from "../support/machine.js";
import { makeFolder, makeRepository } from "../support/repository.js";
import { commitIn } from "../support/tasks.js";
import { hostSession } from "../support/tool-hooks.js";
import { open } from "../support/workspace.js";

/** The check passes only where the task's new file and the filtered file can both be read. */
const SETTINGS = `[policy]\npublish = "allow"\n[verify]\ncommands = ["grep -q work lib/new.txt && grep -q plain app/data.enc"]\n${rule("deny", "touch")}`;
const FILES = { "ai-workspace.toml": SETTINGS, "app/data.enc": "plain\n", "lib/old.txt": "old\n" };

/** `.ci/conda-tools` installs an old and a new git here. */
const GITS = join(process.env.XDG_CACHE_HOME ?? join(process.env.HOME ?? "", ".cache"), "toolcrib-ci/git");
const PROGRAMS = {
  "git-crypt": which("git-crypt", { cwd: "/" }),
  "git-lfs": which("git-lfs", { cwd: "/" }),
  ...Object.fromEntries(
    ["2.28", "2.29", "new"].map((name) => [`git ${name}`, which(`${name}/bin/git`, { cwd: GITS })]),
  ),
};

/** Like `test`, with `program` first on PATH. It is skipped on a machine without that program. */
function testWith(program, name, body) {
  if (!program) return test(name, body);
  return test.skipIf(!PROGRAMS[program])(`${name} (skipped without ${program})`, () => {
    vi.stubEnv("PATH", `${join(PROGRAMS[program], "..")}${delimiter}${process.env.PATH}`);
    return body();
  });
}

/** The folder `name` inside `parent`, with the functions of a folder. */
const inside = (parent, name) => ({
  root: parent.path(name),
  write: (path, content, mode = undefined) => parent.write(join(name, path), content, mode),
  git: (...args) => parent.git("-C", name, ...args),
});

function cloneOf(origin, ...flags) {
  const clone = makeFolder();
  clone.git("clone", "--quiet", ...flags, `file://${origin.root}`, ".");
  return clone;
}

function besideBare(name, ...flags) {
  const top = makeFolder(name === ".bare" ? { ".git": "gitdir: ./.bare\n" } : {});
  top.git("clone", "--quiet", "--bare", ...flags, makeRepository(FILES).root, name);
  top.git("worktree", "add", "--quiet", "main", "main");
  return { main: inside(top, "main"), cwd: top.root, top };
}

/** A repository whose `*.enc` files go through the filter that `install` sets up. */
function filtered(name, install) {
  const main = makeRepository({ "ai-workspace.toml": SETTINGS });
  install(main);
  commitIn(main, ".gitattributes", `*.enc filter=${name}\n`);
  commitIn(main, "app/data.enc", "plain\n");
  expect(main.git("show", "HEAD:app/data.enc")).not.toContain("plain");
  return { main };
}

const withGitCrypt = () => filtered("git-crypt", (main) => main.git("crypt", "init"));

function sparse(...flags) {
  const main = makeRepository(FILES);
  main.git("sparse-checkout", "set", "--cone", ...flags, "app");
  return { main };
}

/** An origin with a branch `old` that forked three commits ago. */
function originWithHistory() {
  const origin = makeRepository(FILES);
  origin.git("switch", "--quiet", "--create", "old");
  commitIn(origin, "app/early.txt");
  origin.git("switch", "--quiet", "main");
  for (const name of ["a", "b", "c"]) commitIn(origin, name);
  return origin;
}

function madeWith(variable, value) {
  vi.stubEnv(variable, value);
  return { main: makeRepository(FILES) };
}

const LAYOUTS = [
  { name: "a plain repository", make: () => ({ main: makeRepository(FILES) }) },
  { name: "a .bare folder beside its worktrees", make: () => besideBare(".bare") },
  { name: "a bare .git folder beside its worktrees", make: () => besideBare(".git") },
  { name: "a bare repository around its worktrees", make: () => besideBare(".") },
  { name: "a .bare folder with reftable", needs: "git new", make: () => besideBare(".bare", "--ref-format=reftable") },
  {
    name: "a separate git folder",
    make: () => ({ main: cloneOf(makeRepository(FILES), `--separate-git-dir=${makeFolder().path("git")}`) }),
  },
  {
    name: "a submodule",
    make() {
      const outer = makeRepository();
      outer.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", makeRepository(FILES).root, "sub");
      return { main: inside(outer, "sub") };
    },
  },
  {
    name: "a remote whose default is develop, without origin/HEAD",
    make() {
      const origin = makeRepository(FILES);
      const main = cloneOf(origin);
      origin.git("switch", "--quiet", "--create", "develop");
      commitIn(origin, "app/newer.txt");
      main.git("remote", "set-head", "origin", "--delete");
      main.git("fetch", "--quiet", "origin", "develop:develop");
      main.git("switch", "--quiet", "develop");
      return { main, target: "develop" };
    },
  },
  { name: "git-crypt", needs: "git-crypt", make: withGitCrypt },
  {
    name: "a filter with a key in git's folder",
    make: () =>
      filtered("shift", (main) => {
        main.write(".git/my-key", "n-za-m");
        const command = 'key=$(cat "$(git rev-parse --git-dir)/my-key") && tr a-z "$key"';
        for (const step of ["clean", "smudge"]) main.git("config", `filter.shift.${step}`, command);
        main.git("config", "filter.shift.required", "true");
      }),
  },
  { name: "Git LFS", needs: "git-lfs", make: () => filtered("lfs", (main) => main.git("lfs", "install", "--local")) },
  { name: "a sparse checkout", make: () => sparse() },
  { name: "a sparse index", needs: "git new", make: () => sparse("--sparse-index") },
  {
    name: "a shallow clone, on a branch that forked before the cut",
    make: () => ({ main: cloneOf(originWithHistory(), "--depth=1", "--no-single-branch"), start: { branch: "old" } }),
  },
  {
    name: "a shallow clone of one branch",
    make: () => ({ main: cloneOf(originWithHistory(), "--depth=1"), start: { branch: "old" } }),
  },
  { name: "reftable", needs: "git new", make: () => madeWith("GIT_DEFAULT_REF_FORMAT", "reftable") },
  { name: "SHA-256", make: () => madeWith("GIT_DEFAULT_HASH", "sha256") },
  { name: "a clone with the oldest git", needs: "git 2.29", make: () => ({ main: cloneOf(makeRepository(FILES)) }) },
];

/** Opens a trusted workspace, and starts a task there. */
async function startIn(cwd, input = {}) {
  setTrust(locateRepository(cwd), true);
  const workspace = await open(cwd);
  const task = await workspace.ok("task.start", { title: "Work", ...input });
  const session = { taskSession: task.taskSession };
  return { ...task, workspace, ok: (tool, fields = undefined) => workspace.ok(tool, fields, session) };
}

async function liveThrough({ main, cwd = main.root, target = "main", start = {} }) {
  const task = await startIn(cwd, start);
  expect(task.warnings).toBeUndefined();
  await task.workspace.fails("DENIED", "shell.run", { command: "touch x" }, { taskSession: "none" });
  expect(locateRepository(task.path).main).toBe(main.root);

  await task.ok("fs.write", { path: "lib/new.txt", content: "work\n" });
  expect((await task.ok("git.diff")).text).toContain("+work");
  await task.ok("verify");
  expect((await task.ok("review.run")).introduced).toEqual([]);
  expect((await task.ok("git.commit", { message: "Work" })).files).toEqual(["lib/new.txt"]);

  commitIn(main, "app/meanwhile.txt");
  expect(await task.ok("task.sync", { from: target })).toMatchObject({ upToDate: false, by: "merge" });
  await task.ok("verify");
  // The target moves again, so that the merge is verified in a temporary worktree.
  commitIn(main, "app/later.txt");
  expect(await task.ok("task.merge")).toMatchObject({ target, verified: true });
  await task.ok("task.finish");
  expect(main.git("show", `${target}:lib/new.txt`)).toBe("work");
  expect([existsSync(task.path), main.git("status", "--short")]).toEqual([false, ""]);
}

describe("a task is started, verified, reviewed, committed, synced, merged and finished in", () => {
  for (const { name, needs, make } of LAYOUTS) testWith(needs, name, () => liveThrough(make()));

  testWith("git-crypt", "git-crypt, with a hook and the sandbox where there is one", () => {
    vi.stubEnv("XDG_CONFIG_HOME", makeFolder({ "toolcrib/settings.toml": "[shell]\nlogin = false\n" }).root);
    const { main } = withGitCrypt();
    main.write(".git/hooks/pre-commit", "#!/bin/sh\ntouch app/data.enc\ngit diff --quiet app/data.enc\n", 0o755);
    return liveThrough({ main });
  });
});

describe("beside a bare repository", () => {
  test("the rules hold for a host's own tools in the top folder, and in any worktree", async () => {
    const { top } = besideBare(".bare");
    top.git("worktree", "add", "--quiet", "-b", "feature", "feature");
    top.write("feature/ai-workspace.toml", "");
    for (const cwd of [top.root, top.path("feature")])
      expect((await hostSession("claude", cwd).propose("touch x")).decision).toBe("deny");
  });

  test("a task that takes the default branch does not supply the settings", async () => {
    const { main, cwd } = besideBare(".bare");
    const task = await startIn(cwd);
    main.git("switch", "--quiet", "--create", "feature");
    execFileSync("git", ["switch", "--quiet", "main"], { cwd: task.path });
    expect([cwd, task.path].map((folder) => locateRepository(folder).main)).toEqual([main.root, main.root]);
  });

  test("nothing runs in the top folder if no worktree has the default branch", async () => {
    const { top } = besideBare(".bare");
    top.git("worktree", "remove", "main");
    const { code, stdout, stderr } = await toolcrib(top.root, ["call", "shell.run", '{"command":"touch x"}']);
    expect(stdout + stderr).toContain("git worktree add main main");
    expect([code === 0, top.exists("x")]).toEqual([false, false]);
  });
});

describe("the default branch", () => {
  function movedToDevelop() {
    const origin = makeRepository();
    const clone = cloneOf(origin);
    origin.git("switch", "--quiet", "--create", "develop");
    commitIn(origin, "newer");
    return clone;
  }

  test("follows the remote's when that changes, and says so once", async () => {
    const { root } = movedToDevelop();
    const task = await startIn(root);
    expect(task).toMatchObject({ target: "develop", warnings: [expect.stringContaining("from main to develop")] });
    expect(existsSync(join(task.path, "newer"))).toBe(true);
    expect((await startIn(root)).warnings).toBeUndefined();
  });

  test("stays as a person has pinned it", async () => {
    const { root, git } = movedToDevelop();
    git("config", "remote.origin.followRemoteHEAD", "never");
    expect((await startIn(root)).target).toBe("main");
  });

  test("is called a guess if the remote cannot be asked", async () => {
    const { root, git, path } = movedToDevelop();
    git("remote", "set-head", "origin", "--delete");
    git("remote", "set-url", "origin", path("gone"));
    expect((await startIn(root)).warnings).toContainEqual(expect.stringContaining("main is a guess"));
  });
});

describe("when a fetch fails", () => {
  test("neither a task nor a stream is called up to date", async () => {
    const { root, git, path } = cloneOf(makeRepository());
    const task = await startIn(root);
    await task.ok("stream.start", { name: "s" });
    expect((await task.ok("task.sync")).upToDate).toBe(true);
    git("remote", "set-url", "origin", path("gone"));
    for (const reply of [await task.ok("task.sync"), await task.ok("stream.sync", { name: "s" })]) {
      expect(reply.upToDate).toBe(false);
      expect(reply.warnings).toContainEqual(expect.stringContaining("main could not be fetched"));
    }
  });

  test("a shallow clone says what it lacks", async () => {
    const { root, git, path } = cloneOf(originWithHistory(), "--depth=1", "--no-single-branch");
    git("remote", "set-url", "origin", path("gone"));
    const error = await (await open(root)).fails("CONFLICT", "task.start", { title: "Old", branch: "old" });
    expect(error).toMatchObject({
      message: expect.stringContaining("shallow"),
      next: expect.stringContaining("--unshallow"),
    });
  });

  testWith("git 2.28", "because git is too old, the sync and doctor name the version", async () => {
    const { root } = cloneOf(makeRepository());
    const needed = "git 2.28.0 is too old: toolcrib needs 2.29 or later.";
    const task = await startIn(root);
    expect(await task.ok("task.sync")).toMatchObject({ upToDate: false, warnings: [expect.stringContaining(needed)] });
    expect((await toolcrib(root, ["doctor"])).stdout).toContain(needed);
  });
});

test("in a sparse checkout, named files outside the cone are committed, and none is taken for deleted", async () => {
  const task = await startIn(sparse().main.root);
  for (const path of ["lib/new.txt", "docs/new.txt"]) await task.ok("fs.write", { path, content: path });
  expect((await task.ok("git.commit", { message: "One", paths: ["docs"] })).files).toEqual(["docs/new.txt"]);
  expect((await task.ok("git.commit", { message: "Two" })).files).toEqual(["lib/new.txt"]);
  expect(existsSync(join(task.path, "lib/old.txt"))).toBe(false);
});

for (const [program, ...flags] of [[undefined], ["git new", "--sparse-index"]])
  testWith(program, `file tools take no file outside the cone for missing or new ${flags}`.trim(), async () => {
    vi.stubEnv("XDG_CONFIG_HOME", makeFolder({ "toolcrib/settings.toml": "[shell]\nlogin = false\n" }).root);
    const { main } = sparse(...flags);
    const task = await startIn(main.root);
    const path = "lib/old.txt";
    const refusal = async (tool, input) => {
      const { error } = await task.workspace.call(tool, input, { taskSession: task.taskSession });
      expect(error?.message, tool).toMatch(/^lib(\/old\.txt)? is tracked, but outside .* cone/);
      return error;
    };
    for (const tool of ["fs.read", "fs.trash", "fs.list"]) await refusal(tool, { path });
    await refusal("fs.search", { path: "lib", pattern: "old" });
    await refusal("fs.edit", { path, old: "old", new: "new" });
    await refusal("fs.move", { from: "app/data.enc", to: path });
    await refusal("fs.patch", { patch: `--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+new\n` });
    for (const inTheWay of ["lib", `${path}/below`]) await refusal("fs.write", { path: inTheWay, content: "" });
    const { next } = await refusal("fs.write", { path, content: "new\n" });
    expect((await task.ok("git.status")).clean).toBe(true);

    await task.ok("shell.run", JSON.parse(/\{.*\}/.exec(next)[0]));
    await task.ok("fs.edit", { path, old: "old", new: "old and new" });
    await task.ok("git.commit", { message: "Edit" });
    expect(main.git("show", `${task.branch}:${path}`)).toBe("old and new");
  });

for (const [program, ...flags] of [[undefined], ["git new", "--sparse-index"]])
  testWith(program, `a conflict outside the cone is not taken for a deletion ${flags}`.trim(), async () => {
    const origin = makeRepository({ ...FILES, "lib/deps.lock": "old\n", ".gitattributes": "*.lock -merge\n" });
    const main = cloneOf(origin);
    const task = await startIn(main.root);
    const git = (...args) => main.git("-C", task.path, ...args);
    const fails = (tool, input = {}) =>
      task.workspace.fails("CONFLICT", tool, input, { taskSession: task.taskSession });
    for (const path of ["lib/old.txt", "lib/deps.lock"]) {
      await task.ok("fs.write", { path, content: "task\n" });
      commitIn(origin, path, "main\n");
    }
    await task.ok("git.commit", { message: "Edit" });
    git("sparse-checkout", "set", "--cone", ...flags, "app");
    await task.ok("task.sync", { from: task.branch });
    git("fetch", "--quiet");
    expect(() => git("merge", "origin/main")).toThrow();
    await fails("git.commit", { message: "Merge" });
    git("merge", "--abort");

    await task.ok("task.sync", { from: task.branch });
    const { message, next } = await fails("task.sync");
    expect(message).toMatch(/marked in lib\/old\.txt\. .*no markers in lib\/deps\.lock,/);
    await task.ok("fs.read", { path: "lib/old.txt" });
    await task.ok("fs.write", { path: "lib/old.txt", content: "both\n" });
    await fails("task.sync");
    await task.ok("shell.run", {
      command: `git checkout --theirs lib/deps.lock && ${/git add \S+/.exec(next)} lib/deps.lock`,
    });
    await task.ok("task.sync");
    expect(git("show", "HEAD:lib/old.txt", "HEAD:lib/deps.lock")).toBe("both\nmain");
  });

for (const [name, program, make] of [
  ["git-crypt", "git-crypt", withGitCrypt],
  ["the oldest git", "git 2.29", () => ({ main: makeRepository({ ...FILES, ".gitattributes": "*.enc -merge\n" }) })],
])
  testWith(program, `with ${name}, a conflict without markers waits for a decision, and no other`, async () => {
    const { main } = make();
    const task = await startIn(main.root);
    for (const path of ["app/data.enc", "text"]) {
      await task.ok("fs.write", { path, content: "task\n" });
      commitIn(main, path, "main\n");
    }
    await task.ok("git.commit", { message: "Edit" });
    const sync = () => task.workspace.fails("CONFLICT", "task.sync", {}, { taskSession: task.taskSession });
    expect((await sync()).message).toContain("no markers in app/data.enc,");
    await task.ok("fs.write", { path: "text", content: "both\n" });
    expect((await sync()).message).toMatch(/cannot show: app\/data\.enc\.$/);
    main.git("-C", task.path, "add", "app/data.enc");
    expect(await task.ok("task.sync")).toMatchObject({ completed: "merge" });
  });

testWith("git-crypt", "diffs and merge requests name an encrypted file as such, and do not decrypt it", async () => {
  const { main } = withGitCrypt();
  commitIn(main, ".gitattributes", "*.enc filter=git-crypt diff=git-crypt\n");
  const task = await startIn(main.root);
  await task.ok("fs.write", { path: "app/data.enc", content: "plain swordfish, in a line of some length\n" });
  await task.ok("fs.write", { path: "picture", content: "\0" });
  const uncommitted = (await task.ok("git.diff")).text;
  await task.ok("git.commit", { message: "Edit" });
  const request = await task.workspace.call("task.merge", { force: true }, { taskSession: task.taskSession });
  const { stdout } = await toolcrib(main.root, ["diff", task.taskSession]);
  for (const text of [uncommitted, JSON.stringify(request), stdout]) {
    expect(text.match(/encrypted with git-crypt/gi)).toHaveLength(1);
    expect(text).not.toContain("swordfish");
  }
  expect(main.git(.../git (diff \w+ \w+)/.exec(stdout)[1].split(" "))).toContain("+plain swordfish");
});

testWith("git-crypt", "a sync that is taken back leaves the keys in place", async () => {
  const { main } = withGitCrypt();
  commitIn(main, ".gitignore", "local.txt\n");
  const task = await startIn(main.root);
  await task.ok("fs.write", { path: "local.txt", content: "mine" });
  await task.ok("fs.write", { path: "app/data.enc", content: "plain too" });
  await task.ok("git.commit", { message: "Edit" });
  main.write("local.txt", "theirs");
  main.git("add", "--force", "local.txt");
  main.git("commit", "--quiet", "--message=Track it");
  await task.workspace.fails("CONFLICT", "task.sync", { rebase: true }, { taskSession: task.taskSession });
  for (const cwd of [main.root, task.path])
    expect(execFileSync("git", ["cat-file", "--filters", "HEAD:app/data.enc"], { cwd, encoding: "utf8" })).toContain(
      "plain",
    );
});

for (const operation of ["cherry-pick", "revert"])
  testWith("git new", `with reftable, a stopped ${operation} is noticed`, async () => {
    const { main } = madeWith("GIT_DEFAULT_REF_FORMAT", "reftable");
    const [, second] = ["one", "two", "three"].map((text) => commitIn(main, "a", text));
    expect(() => main.git(operation, second)).toThrow();
    expect((await (await open(main.root)).ok("git.status")).inProgress).toBe(operation);
  });

describe("a review", () => {
  test("works before the first commit, where every finding is new", async () => {
    const { root, git } = makeFolder({ "a.txt": "<<<<<<< ours\n", Makefile: "lint:\n\t@echo a.txt:1: bad; false\n" });
    git("init", "--quiet");
    setTrust(locateRepository(root), true);
    const { introduced } = await (await open(root)).ok("review.run");
    expect(introduced.map(({ kind }) => kind)).toEqual(["conflict-marker", "make lint"]);
  });

  testWith("git-lfs", "reports a large file only if LFS does not store it", async () => {
    const { root, git, write } = makeRepository({ ".gitattributes": "*.psd filter=lfs\n" });
    git("lfs", "install", "--local");
    for (const name of ["a.psd", "a.bin"]) write(name, Buffer.alloc(2_000_000));
    const { introduced } = await (await open(root)).ok("review.run");
    expect(introduced).toMatchObject([{ kind: "large-file", path: "a.bin" }]);
  });
});

test("a title in another script names the branch, while the folder and the variables stay ASCII", async () => {
  const { root } = makeRepository({ "ai-workspace.toml": '[tasks]\nenv = { DB = "app_{snake_slug}" }\n' });
  const task = await startIn(root, { title: "ログイン修正" });
  const end = task.taskSession.slice(-6);
  expect(task).toMatchObject({ branch: "task/ログイン修正", path: expect.stringMatching(`/task-${end}$`) });
  expect((await task.ok("shell.run", { command: "echo $DB" })).text).toBe(`app_task_${end}\n`);
  expect((await toolcrib(root, ["resume", "ログイン修正"])).stdout).toContain(task.path);
});

test.each([
  ["sh", "apps/web", "/apps/web"],
  ["codex", "apps/web", "/apps/web"],
  ["claude", "apps/web", ""],
  ["gemini", "apps/web", ""],
  ["sh", "untracked", ""],
])("toolcrib start runs %s from %s in the task's folder %j", async (program, from, expected) => {
  const { path, write } = makeRepository({ "apps/web/a": "" });
  write("untracked/a", "");
  const { env, bin } = pathWith("toolcrib");
  if (program !== "sh") bin.write(program, "#!/bin/sh\npwd\n", 0o755);
  const { stdout, stderr } = await toolcrib(path(from), ["start", "Work", "--", program, "-c", "pwd"], { env });
  expect(stdout.trim().replace(/.*\/work-\w{6}/, "")).toBe(expected);
  expect(stderr.includes("root")).toBe(expected === "");
});
