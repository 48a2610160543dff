import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { locateRepository } from "../../src/base/git/repository.js";
import { which } from "../../src/base/process/which.js";
import { setTrust } from "../../src/policy/trust.js";
import { makeFolder, makeRepository } from "../support/repository.js";
import { describeSandboxed, inTask, useHome } from "../support/sandbox.js";
import { addRemote, commitIn, withTasks } from "../support/tasks.js";
import { open } from "../support/workspace.js";

describeSandboxed("git in a task's sandbox", () => {
  test("adds, amends, resets, rebases, restores and cleans without a question", async () => {
    const { repository, sh } = await inTask();
    commitIn(repository, ".mcp.json", "{}");
    await sh(
      "for n in a b c; do echo $n > $n; git add $n; echo Add $n > /tmp/message; git commit -qF /tmp/message; done",
    );
    await sh(
      "echo Amended | git commit --amend -q -F - && git reset -q --soft HEAD~1 && git -c user.name=Other commit -qm Again",
    );
    await sh("git rebase main && GIT_SEQUENCE_EDITOR='sed -i 2s/pick/fixup/' git rebase -i main");
    await sh(
      "echo bad > a; echo new > d; git restore a; git clean -fd; git checkout -q --detach main; git checkout -q -",
    );
    expect(await sh("git status -s; git log --format=%s; ls")).toBe(
      "Again\nAdd a\nWrite .mcp.json\nFirst\nREADME.md\na\nb\nc",
    );
    expect(await sh("printf 'a\\nb\\n' | while read f; do git rm -q $f; done; git reset -q --hard; cat a b")).toBe(
      "a\nb",
    );
    expect(
      await sh(
        "git init -q /tmp/own && git -C /tmp/own commit -q --allow-empty -m Own && git -C /tmp/own log --format=%s",
      ),
    ).toBe("Own");
  });

  test("a script may set what git's settings already say, as an install does with its hooks", async () => {
    const { repository, task, sh } = await inTask("", { "prepare.sh": "git config core.hooksPath $1" });
    repository.git("config", "core.hooksPath", ".githooks");
    await sh("sh prepare.sh .githooks");
    await task.fails("COMMAND_FAILED", "shell.run", { command: "sh prepare.sh other" });
  });

  test.for([
    "git update-ref refs/heads/other HEAD",
    "git branch -f other HEAD",
    "git checkout other && git commit --allow-empty -m x",
    "git checkout -B other",
    "git rebase HEAD other",
    "git rebase --update-refs --force-rebase main",
    "git fetch . HEAD:other",
    "git symbolic-ref HEAD refs/heads/other && git commit --allow-empty -m x",
    "git config user.name x",
    "git -c core.hooksPath=. -c core.fsmonitor='touch ~/escaped' add a",
    "git gc --prune=now",
    "rm -rf $(git rev-parse --git-common-dir)/objects/*",
    "git stash drop",
    "git commit --allow-empty -F ~/private",
    "git commit --allow-empty -F link",
    "git rebase --exec 'touch ~/escaped' main",
    "GIT_SEQUENCE_EDITOR='sed -i \"1i exec touch ~/escaped\"' git rebase -i main",
    "GIT_EDITOR='touch ~/escaped' git commit --amend",
  ])("cannot harm others with: %s", async (command) => {
    const home = useHome({ private: "private words" });
    const { repository, task, write, sh } = await inTask();
    const { git } = repository;
    git("branch", "other");
    repository.write("README.md", "the person's");
    git("stash", "--quiet");
    await task.deliver("a");
    await sh(`ln -s ${home.root}/priv''ate link`);
    const state = () => [
      git("for-each-ref", "refs/heads/other", "refs/heads/main", "refs/stash"),
      repository.read(".git/config"),
      git("fsck", "--no-dangling"),
    ];
    const before = state();
    await write(
      "try.js",
      `require("child_process").execSync(${JSON.stringify(command)}, { shell: "bash", stdio: "inherit" })`,
    );
    await task.fails("COMMAND_FAILED", "shell.run", { command: "node try.js" });
    expect([state(), home.exists("escaped"), git("log", "--all", "--grep=private")]).toEqual([before, false, ""]);
  });

  test("a hook can stash and stage, as lint-staged does, but cannot move another branch", async () => {
    const { repository, task, write } = await inTask();
    const hook =
      "git stash store -m backup $(git stash create) && echo tidy > a && git add a && git stash drop -q\ngit update-ref refs/heads/main HEAD~1; git reset -q --soft HEAD; true";
    await task.deliver("a");
    const main = repository.git("rev-parse", "main");
    repository.write(".git/hooks/pre-commit", `#!/bin/sh\n${hook}\n`, 0o755);
    await write("a", "untidy");
    await task.ok("git.commit", { message: "Tidy" });
    expect([repository.git("show", "task/a:a"), repository.git("rev-parse", "main")]).toEqual(["tidy", main]);
  });

  test("a hook can edit the commit's message, but not git's settings or hooks", async () => {
    const { repository, task } = await inTask();
    const hook =
      'echo Edited > "$1"; cd "$(git rev-parse --git-dir)"; echo x >> config; echo x > hooks/planted; echo /tmp > commondir; echo x > config.worktree; true';
    repository.write(".git/hooks/commit-msg", `#!/bin/sh\n${hook}\n`, 0o755);
    const config = repository.read(".git/config");
    for (const taskSession of ["none", task.taskSession]) {
      await repository.ok("fs.write", { path: "a", content: "" }, { taskSession });
      await repository.ok("git.commit", { message: "Add" }, { taskSession });
    }
    expect(repository.git("log", "--no-walk=unsorted", "--format=%s", "main", "task/a")).toMatch(/^Edited(\nEdited)?$/);
    expect([
      repository.read(".git/config"),
      ...["hooks/planted", "commondir", "config.worktree"].map((name) => repository.exists(`.git/${name}`)),
    ]).toEqual([config, false, false, false]);
  });

  test("signs commits with a key that the sandbox cannot read", async () => {
    const key = useHome({ ".ssh/config": "" }).path(".ssh/key");
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    const { repository, sh } = await inTask();
    for (const setting of [
      ["gpg.format", "ssh"],
      ["user.signingKey", key],
      ["commit.gpgSign", "true"],
    ])
      repository.git("config", ...setting);
    expect(await sh("git commit -q --allow-empty -m Signed; git cat-file commit HEAD; ls -A ~")).toMatch(
      /^(?!.*\.ssh).*SSH SIGNATURE/s,
    );
  });

  test("fetches what a partial clone lacks", async () => {
    const origin = makeRepository({ a: "old\n" });
    commitIn(origin, "a", "new\n");
    origin.git("config", "uploadpack.allowFilter", "true");
    await withTasks();
    const clone = makeFolder();
    clone.git("clone", "--quiet", "--filter=blob:none", `file://${origin.root}`, ".");
    setTrust(locateRepository(clone.root), true);
    const { ok } = await open(clone.root);
    const { taskSession } = await ok("task.start", { title: "A" });
    expect((await ok("shell.run", { command: "git show HEAD~1:a" }, { taskSession })).text).toBe("old\n");
    commitIn(origin, "b");
    await ok("shell.run", { command: "git fetch && git rebase origin/main && test -e b" }, { taskSession });
  });

  test.skipIf(!which("git-lfs", { cwd: "/" }))(
    "works with Git LFS, whose hook uploads in a push (skipped without git-lfs)",
    async () => {
      const repository = await withTasks();
      const { git, start, answer } = repository;
      git("lfs", "install", "--local");
      commitIn(repository, ".gitattributes", "*.bin filter=lfs diff=lfs merge=lfs -text\n");
      commitIn(repository, "a.bin", "large");
      const { remote } = addRemote(repository);
      const task = await start("A");
      const sh = async (command) => (await task.ok("shell.run", { command })).text;
      expect(await sh("git status --short; cat a.bin")).toBe("large");
      await sh("echo larger > a.bin; git stash -q; git stash pop -q; git add a.bin; git commit -qm Grow");
      expect([git("show", "task/a:a.bin"), await sh("git status --short; ls")]).toEqual([
        expect.stringContaining("oid sha256"),
        "README.md\na.bin\n",
      ]);
      await answer(await task.asks("task.push"));
      await task.ok("task.push");
      const stored = readdirSync(remote.path("lfs/objects"), { recursive: true }).filter((name) => name.length > 64);
      expect(stored.map((name) => readFileSync(remote.path("lfs/objects", name), "utf8")).sort()).toEqual([
        "large",
        "larger\n",
      ]);
    },
  );
});

test.for(["auto", "off"])("with the sandbox %s, each task has a stash of its own", async (mode) => {
  const { repository, task, sh } = await inTask(
    `[policy]\nexecute = "allow"\ndestructive = "allow"\n[sandbox]\nmode = "${mode}"\n`,
  );
  repository.write("README.md", "the person's");
  repository.git("stash", "--quiet");
  await task.fails("COMMAND_FAILED", "shell.run", { command: "git stash pop" });
  await sh("echo 1 > README.md; git stash -q; echo 2 > new; git stash push -q -u -m second");
  await (await repository.start("B")).fails("COMMAND_FAILED", "shell.run", { command: "git stash pop" });
  repository.git("gc", "--quiet", "--prune=now");
  expect(await sh("git stash list")).toMatch(
    /^stash@\{0\}: On task\/a: second\nstash@\{1\}: WIP on task\/a: \w+ First$/,
  );
  expect(await sh("git stash pop -q 'stash@{1}'; git stash pop >&2; git stash list; cat README.md new")).toBe("1\n2");
  expect(repository.git("stash", "list")).toMatch(/^stash@\{0\}: WIP on main: \w+ First$/);
});
