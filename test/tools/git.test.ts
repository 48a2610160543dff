import { readFileSync, renameSync, rmSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { makeFolder } from "../support/repository.js";
import { open, openRepository } from "../support/workspace.js";

test("git.status names each kind of change", async () => {
  const { ok, git, write, path } = await openRepository({ changed: "1", gone: "2", "old name": "three" });
  write("changed", "one");
  write("d/é new", "");
  rmSync(path("gone"));
  git("mv", "old name", "new name");
  expect(await ok("git.status")).toEqual({
    branch: "main",
    head: git("rev-parse", "HEAD"),
    clean: false,
    files: [
      { path: "changed", status: "modified" },
      { path: "gone", status: "deleted" },
      { path: "new name", status: "renamed", staged: true, from: "old name" },
      { path: "d/é new", status: "untracked" },
    ],
  });
});

test("git.diff shows staged, unstaged and new files without touching the index", async () => {
  const { ok, git, write } = await openRepository({ a: "1\n", b: "1\n" });
  git("config", "diff.external", "false");
  git("config", "color.ui", "always");
  write("a", "staged\n");
  git("add", "a");
  write("b", "unstaged\n");
  write("c", "new\n");
  const added = async (input) => (await ok("git.diff", input)).text.match(/^\+\w+/gm);
  expect(await added({})).toEqual(["+staged", "+unstaged", "+new"]);
  expect(await added({ staged: true })).toEqual(["+staged"]);
  expect(await added({ paths: ["c"] })).toEqual(["+new"]);
  expect(git("status", "--porcelain")).toBe("M  a\n M b\n?? c");
});

test("a ref is never an option, and an unknown one is not found", async () => {
  const { fails, exists } = await openRepository();
  for (const tool of ["git.diff", "git.log"]) {
    await fails("VALIDATION_ERROR", tool, { ref: "--output=written" });
    await fails("NOT_FOUND", tool, { ref: "nope" });
  }
  expect(exists("written")).toBe(false);
});

test("everything works before the first commit, and a message is only text", async () => {
  const folder = makeFolder({ a: "1\n" });
  folder.git("init", "--quiet");
  const { ok, fails } = await open(folder.root);
  expect(await ok("git.log")).toEqual({ commits: [] });
  expect((await ok("git.diff")).text).toContain("+1");
  const { commit } = await ok("git.commit", { message: "--amend $(touch x)\n\n#12 is why", all: true });
  expect((await ok("git.log", { body: true })).commits).toMatchObject([
    { commit, subject: "--amend $(touch x)", body: "#12 is why" },
  ]);
  await fails("CONFLICT", "git.commit", { message: "Again" });
});

test("paths commits just those, and leaves what else was staged", async () => {
  const { ok, git, write } = await openRepository({ gone: "1", staged: "2" });
  for (const name of ["[id].ts", "i.ts", "staged"]) write(name, "new");
  git("add", "staged");
  git("rm", "--quiet", "gone");
  await ok("git.commit", { message: "Some", paths: ["[id].ts", "gone"] });
  expect(git("status", "--porcelain")).toBe("M  staged\n?? i.ts");
});

test("a hook that fails shows its output, and the index is as it was", async () => {
  const { call, git, write } = await openRepository({ a: "1" });
  write(".git/hooks/pre-commit", "#!/bin/sh\necho lint failed; exit 1\n", 0o755);
  write("a", "2");
  git("add", "a");
  write("a", "3");
  write("b", "");
  expect(await call("git.commit", { message: "No", all: true })).toMatchObject({
    error: { code: "COMMAND_FAILED" },
    stderr: "lint failed\n",
  });
  expect([git("status", "--porcelain"), git("show", ":a")]).toEqual(["MM a\n?? b", "2"]);
});

test.each([[undefined], [["a", "b"]]])(
  "a commit that is cancelled while it stages leaves the index as it was, with paths %j",
  async (paths) => {
    const { call, ok, git, write, exists, path } = await openRepository({ a: "1" });
    write("a", "2");
    git("add", "a");
    write("a", "3");
    write("b", "");
    write(".git/hooks/post-index-change", "#!/bin/sh\ntouch .git/staged; exec sleep 60\n", 0o755);
    const committing = call("git.commit", { message: "No", all: true, paths });
    await expect.poll(() => exists(".git/staged")).toBe(true);
    rmSync(path(".git/hooks/post-index-change"));
    const [{ id }] = (await ok("trace.list", { status: "running", tool: "git.commit" })).traces;
    await ok("call.cancel", { traceId: id });
    expect((await committing).error.code).toBe("CANCELLED");
    expect([git("status", "--porcelain"), git("show", ":a")]).toEqual(["MM a\n?? b", "2"]);
  },
);

test("a commit that is cancelled while it stages keeps what a person has staged meanwhile", async () => {
  const { call, ok, git, write, exists, path } = await openRepository({ a: "1", theirs: "1" });
  write("a", "2");
  write(".git/hooks/post-index-change", "#!/bin/sh\ntouch .git/staged; exec sleep 60\n", 0o755);
  const committing = call("git.commit", { message: "No", all: true });
  await expect.poll(() => exists(".git/staged")).toBe(true);
  rmSync(path(".git/hooks/post-index-change"));
  write("theirs", "2");
  git("add", "theirs");
  write("theirs", "3");
  const [{ id }] = (await ok("trace.list", { status: "running", tool: "git.commit" })).traces;
  await ok("call.cancel", { traceId: id });
  expect([(await committing).error.code, git("show", ":theirs")]).toEqual(["CANCELLED", "2"]);
});

test("conflict markers are not committed, and a resolved merge is", async () => {
  const { ok, fails, git, write } = await openRepository({ a: "base\n" });
  for (const branch of ["left", "right"]) {
    git("checkout", "--quiet", "-b", branch, "main");
    write("a", `${branch}\n`);
    git("commit", "--quiet", "--all", "--message", branch);
  }
  expect(() => git("merge", "left")).toThrow();
  await fails("CONFLICT", "git.commit", { message: "Merge", all: true });
  write("a", "right\n");
  await ok("git.commit", { message: "Merge", all: true });
  expect(git("log", "-1", "--format=%P").split(" ")).toHaveLength(2);
});

test("another git's lock is waited out", async () => {
  const { ok, write, path } = await openRepository();
  write("a", "");
  write(".git/index.lock", "");
  const committing = ok("git.commit", { message: "Patient", all: true });
  await vi.waitUntil(async () => (await ok("trace.list", { status: "running" })).traces.length > 0, 20_000);
  await ok("git.diff");
  rmSync(path(".git/index.lock"));
  expect((await committing).summary).toContain("1 file changed");
});

test("what another git stages while a commit waits for its lock outlasts that commit's failure", async () => {
  const { ok, fails, git, write, path } = await openRepository();
  write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n", 0o755);
  for (const file of ["mine", "theirs"]) write(file, "");
  const unstaged = readFileSync(path(".git/index"));
  git("add", "theirs");
  renameSync(path(".git/index"), path(".git/index.lock"));
  write(".git/index", unstaged);
  const failing = fails("COMMAND_FAILED", "git.commit", { message: "No", all: true });
  await vi.waitUntil(async () => (await ok("trace.list", { status: "running" })).traces.length > 0, 20_000);
  for (let turn = 0; turn < 5; turn++) await ok("git.diff");
  renameSync(path(".git/index.lock"), path(".git/index"));
  await failing;
  expect(git("status", "--porcelain")).toBe("A  theirs\n?? mine");
});

test("a file that was taken out of git is not committed again through paths", async () => {
  const { fails, ok, git, write } = await openRepository({ local: "private" });
  git("rm", "--quiet", "--cached", "local");
  write(".gitignore", "local\n");
  await fails("CONFLICT", "git.commit", { message: "Untrack", paths: ["local", ".gitignore"] });
  await ok("git.commit", { message: "Untrack", all: true });
  expect(git("ls-files")).toBe(".gitignore");
});

test("a conflict without markers waits for a decision, and an unfinished rebase is reported", async () => {
  const { ok, fails, git, write, workspace } = await openRepository({ a: "\0base" });
  for (const branch of ["left", "right"]) {
    git("checkout", "--quiet", "-b", branch, "main");
    write("a", `\0${branch}`);
    git("commit", "--quiet", "--all", "--message", branch);
  }
  expect(() => git("rebase", "left")).toThrow();
  expect(await workspace.getSteering()).toContain("A rebase is in progress");
  expect((await fails("CONFLICT", "git.commit", { message: "Go on", all: true })).next).toContain("git add");
  write("a", "\0both");
  git("add", "a");
  expect((await ok("git.commit", { message: "Go on", all: true })).inProgress).toBe("rebase");
});

test("what someone staged during a failed commit stays staged", async () => {
  const { fails, git, write } = await openRepository();
  write(
    ".git/hooks/pre-commit",
    "#!/bin/sh\ntouch late; git add late; echo pattern did not match any files; exit 1\n",
    0o755,
  );
  write("a", "");
  await fails("COMMAND_FAILED", "git.commit", { message: "No", all: true });
  expect(git("status", "--porcelain")).toContain("A  late");
});

test("git.diff shows one commit, the first too, and refuses a path in another repository", async () => {
  const { ok, fails, git, write } = await openRepository({ a: "first\n" });
  write("a", "later\n");
  git("init", "--quiet", "inner");
  write("inner/f", "");
  expect((await ok("git.diff", { ref: "HEAD^!" })).text.match(/^[+-]\w+/gm)).toEqual(["+first"]);
  expect((await ok("git.diff")).text).toContain("+later");
  await fails("VALIDATION_ERROR", "git.status", { paths: ["inner/f"] });
});
