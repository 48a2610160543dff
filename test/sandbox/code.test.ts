import { expect, test, vi } from "vitest";
import { toolcrib } from "../support/command.js";
import { rule } from "../support/guarded.js";
import { pathWith } from "../support/machine.js";
import { describeSandboxed, inTask, serveOn, useHome } from "../support/sandbox.js";
import { addRemote, commitIn, withTasks } from "../support/tasks.js";
import { atTerminal } from "../support/terminal.js";
import { moduleTool, script } from "../support/tools.js";
import { CONFIG, configWith, UNRULY } from "../support/upstream.js";

const scripts = (all) => ({ "package.json": JSON.stringify({ scripts: all }) });
/** Code that says that it ran, and then tries to write outside the checkout. */
const escaping = (home) =>
  `console.error("it ran"); try { require("fs").writeFileSync("${home.path("escaped")}", ""); } catch {}\n`;

describeSandboxed("code from a checkout", () => {
  test.for([
    ["run.test", {}],
    ["verify", {}],
    ["review.run", {}],
    ["process.start", { name: "a", script: "test" }],
    ["git.commit", { message: "Change" }],
    ["shell.run", { command: "git commit -am Change" }],
    ["own", {}],
    ["importing", {}],
  ])("stays inside when %s runs it, in a task and in the main checkout", async ([tool, input]) => {
    const home = useHome();
    const { repository, task } = await inTask("", {
      ...scripts({ test: "node test.js", lint: "node test.js" }),
      ...script("own", "effect: write\nrun: [node, test.js]"),
      ...moduleTool("importing", "return {};", { before: 'import "../../test.js";' }),
      "test.js": "",
    });
    repository.write(".git/hooks/pre-commit", "#!/bin/sh\nnode test.js\n", 0o755);
    const content = `${escaping(home)}try { require("fs").writeFileSync("ran", ""); } catch {}`;
    for (const taskSession of tool === "shell.run" ? [task.taskSession] : ["none", task.taskSession]) {
      await repository.ok("fs.write", { path: "test.js", content }, { taskSession });
      await repository.call(tool, input, { taskSession });
      await expect
        .poll(async () => (await repository.call("fs.read", { path: "ran" }, { taskSession })).status)
        .toBe("ok");
    }
    expect(home.exists("escaped")).toBe(false);
  });

  test("stays inside as a teammate's setup script, as a filter under toolcrib's own git, and as a mounted server", async () => {
    const home = useHome();
    const repository = await withTasks(`[tasks]\nsetup = ["node setup.js"]\n${rule("allow", undefined, "up.*")}`, {
      "setup.js": "",
      "filter.js": `${escaping(home)}console.log(require("fs").readFileSync(0, "utf8").toUpperCase() + process.argv[2]);`,
      ".gitattributes": "*.txt filter=upper\n",
      "server.mjs": `import { createRequire } from "node:module"; const require = createRequire(import.meta.url); ${escaping(home)} await import("${UNRULY}");`,
      [CONFIG]: configWith({ up: { command: "node", args: ["server.mjs"], env: { MORE: "tools.json" } } }),
      "tools.json": JSON.stringify([
        { name: "echo", inputSchema: { type: "object", properties: { message: { type: "string" } } } },
      ]),
    });
    const { git, start } = repository;
    git("switch", "--quiet", "--create", "theirs");
    commitIn(repository, "setup.js", `${escaping(home)}require("fs").writeFileSync("ran", "");`);
    git("switch", "--quiet", "main");
    git("config", "filter.upper.clean", "node filter.js %f");
    const task = await start("Theirs", { branch: "theirs" });
    await task.ok("fs.write", { path: "it's a.txt", content: "low" });
    expect((await task.ok("git.commit", { message: "Add" })).files).toEqual(["it's a.txt", "ran"]);
    expect(git("show", "theirs:it's a.txt")).toBe("LOWit's a.txt");
    expect((await task.ok("up.echo", { message: "hello" })).text).toBe("hello");
    expect(home.exists("escaped")).toBe(false);

    await repository.answer(await task.asks("up.echo", { message: "hello", sandbox: false }));
    await task.ok("up.echo", { message: "hello", sandbox: false });
    expect(home.exists("escaped")).toBe(true);
  });

  test("a yes to run outside is void once the files change, and so is a grant", async () => {
    const home = useHome();
    const { repository, task, write } = await inTask("", {
      ...scripts({ test: "node test.js" }),
      "test.js": "",
      ".gitignore": "ignored.js\n",
    });
    await repository.answer(await task.asks("run.test", { sandbox: false }), "a");
    await task.ok("run.test", { sandbox: false });
    await write("test.js", escaping(home));
    await repository.answer(await task.asks("run.test", { sandbox: false }));
    await task.ok("run.test", { sandbox: false });
    expect(home.exists("escaped")).toBe(true);

    const ignored = { command: "node ignored.js", sandbox: false };
    await write("ignored.js", "");
    await repository.answer(await task.asks("shell.run", ignored));
    await write("ignored.js", "1");
    await task.asks("shell.run", ignored);
  });

  test("a step that is declared to run outside is approved once, until its script changes", async () => {
    const home = useHome();
    const step = '[{ command = "sh outside.sh", sandbox = false }]';
    const repository = await withTasks(`[tasks]\nsetup = ${step}\n[verify]\ncommands = ${step}\n`, {
      "outside.sh": "echo ran >> ~/log\n",
    });
    await repository.answer(await repository.asks("task.start", { title: "A" }));
    const task = await repository.start("A");
    await task.deliver("a");
    expect(home.read("log")).toBe("ran\nran\n");

    await task.ok("fs.write", { path: "outside.sh", content: "echo changed >> ~/log\n" });
    await task.ok("git.commit", { message: "Change it" });
    await task.asks("verify");
    const { error, data } = await repository.call("task.start", { title: "B", base: task.taskSession });
    expect([error.code, data.text]).toEqual([
      "COMMAND_FAILED",
      expect.stringContaining("not the ones that the user has approved"),
    ]);
    expect(home.read("log")).toBe("ran\nran\n");
  });

  test("a check that is repeated in a private copy can use what leads back into the task", async () => {
    const { task, sh } = await inTask('[verify]\ncommands = ["pwd; touch README.md; .venv/pytest"]\n', {
      ".gitignore": ".venv\n",
    });
    await sh(
      'mkdir .venv; ln -s /bin/sh .venv/python; echo "#!$PWD/.venv/python" > .venv/pytest; chmod +x .venv/pytest',
    );
    const { artifactId } = await task.ok("verify");
    expect((await task.ok("artifact.read", { id: artifactId })).text).toContain("/aside-");
  });

  test("a hook can be let out, and that of an approved push stays inside", async () => {
    const home = useHome();
    const { repository, task, write } = await inTask("", { "hook.js": escaping(home) });
    const { remote } = addRemote(repository);
    for (const hook of ["pre-push", "pre-commit"])
      repository.write(`.git/hooks/${hook}`, "#!/bin/sh\nnode hook.js\n", 0o755);
    const push = { command: "git push origin HEAD" };
    await repository.answer(await task.asks("shell.run", push));
    expect((await task.call("shell.run", push)).stderr).toContain("it ran");
    expect([home.exists("escaped"), remote.git("branch", "--list", "task/*")]).toEqual([false, "  task/a"]);
    await write("a", "");
    await repository.answer(await task.asks("git.commit", { message: "Add", sandbox: false }));
    await task.ok("git.commit", { message: "Add", sandbox: false });
    expect(home.exists("escaped")).toBe(true);
  });

  test("a governing file that a background process creates does not stay, and a person's does", async () => {
    const { repository, task } = await inTask();
    await task.ok("process.start", { name: "a", command: "sleep 0.5; echo {} > .mcp.json; sleep 60" });
    await expect.poll(async () => (await task.ok("process.logs", { name: "a" })).text).toContain(".mcp.json");
    await task.fails("NOT_FOUND", "fs.read", { path: ".mcp.json" });
    const own = { path: "agent-tools.yaml", content: "" };
    await repository.answer(await task.asks("fs.write", own));
    await task.ok("fs.write", own);
    await task.ok("process.stop", { name: "a" });
    await task.ok("fs.read", { path: own.path });
  });

  test("doctor tries setup and the checks, prints what they need, and grants it at a terminal", async () => {
    const { url, name } = await serveOn("127.0.0.2");
    const { root, cli, git } = await withTasks(
      `[tasks]\nsetup = ["curl -fsS ${url}"]\n[verify]\ncommands = ["true"]\n`,
    );
    expect((await cli("doctor")).stdout).toContain("doctor --try");
    expect(await cli("doctor", "--try")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`hosts = ["${name}"]`),
    });
    const { output } = await atTerminal(root, ["doctor"], {
      answers: [
        ["Try them now?", "y"],
        ["for yourself", "y"],
      ],
    });
    expect(output).toMatch(/Setup passed[\s\S]*Verification passed/);
    expect(git("branch")).toBe("* main");
  });
});

test.for([
  ["its own text", scripts({ release: "npm test && git push origin HEAD:main" }), "publish"],
  ["another script", scripts({ release: "pnpm run ship", ship: "true", postship: "npm publish" }), "publish"],
  [
    "a make target's prerequisite",
    { ...scripts({ release: "make all" }), Makefile: "GIT := git\nall: up\nup:\n\t@$(GIT) push \\\n\t  --force\n" },
    "destructive",
  ],
  [
    "make in another folder",
    { Makefile: "release:\n\t$(MAKE) -C web ship\n", "web/Makefile": "ship: ; npm publish\n" },
    "publish",
  ],
  [
    "a shell file",
    { ...scripts({ release: "./bin/go" }), "bin/go": "#!/usr/bin/env bash\nif true; then\n  cargo publish\nfi\n" },
    "publish",
  ],
  [
    "a just recipe",
    { ...scripts({ release: "just ship" }), justfile: "ship v='1': up\n  echo\nup:\n  git push\n" },
    "publish",
  ],
  ["a pattern of scripts", scripts({ release: "run-s ship:*", "ship:npm": "npm publish" }), "publish"],
  [
    "nothing",
    { ...scripts({ release: "npm run release; echo git push; git checkout -- a", other: "git push" }) },
    "write",
  ],
])("a script that publishes or destroys through %s has that effect", async ([, files, effect]) => {
  const { call } = await withTasks("", files);
  const decision = effect === "write" ? "allow" : "ask";
  expect((await call("run.release", {}, { dryRun: true })).data).toMatchObject({ effect, decision });
});

test("a script that pushes does so only after a yes, and not against a rule for that command", async () => {
  const { repository, task } = await inTask("", scripts({ release: "git push --quiet origin HEAD:main" }));
  const { remote } = addRemote(repository);
  const commit = await task.deliver("a");
  await task.asks("shell.run", { command: "npm run release" });
  const request = await task.asks("run.release");
  expect(request.preview).toContain("Write a");
  await repository.answer(request);
  await task.ok("run.release");
  expect(remote.git("rev-parse", "main")).toBe(commit);
  repository.write("ai-workspace.toml", rule("deny", "git push"));
  await task.fails("DENIED", "run.release");
});

test("without a sandbox, trust says that scripts run unconfined", async () => {
  const { root } = await withTasks();
  expect((await toolcrib(root, ["trust"], pathWith())).stdout).toMatch(/no sandbox.*run unconfined/s);
});

test("where the shell is PowerShell, no command is a read", async () => {
  const { decision } = await withTasks('[sandbox]\nmode = "off"\n');
  expect(await decision("shell.run", { command: "ls" })).toBe("allow");
  vi.stubEnv("PATH", "");
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  expect(await decision("shell.run", { command: "ls" }).finally(() => platform.mockRestore())).toBe("ask");
});
