import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { which } from "../../src/base/process/which.js";
import { connect } from "../support/mcp.js";
import { makeFolder } from "../support/repository.js";
import { commitIn, withStream, withTasks } from "../support/tasks.js";
import { moduleTool, script } from "../support/tools.js";

const ALLOWED = '[policy]\nexecute = "allow"\n[sandbox]\nmode = "off"\n';
const claims = () => readdirSync(join(process.env.XDG_STATE_HOME, "toolcrib/ports")).map(Number);

test("each task holds ports and names of its own, and whatever it runs gets them", async () => {
  const show = "echo $PORT $API $DB";
  const { start, ok, write, git } = await withTasks(
    `[tasks]\nenv = { PORT = "{port}", API = "{port2}", NAME = "{snake_slug}", DB = "app_\${NAME}" }\nsetup = ["${show} > setup.log"]
     [verify]\ncommands = ["${show} > verify.log"]\n${ALLOWED}`,
    {
      ".gitignore": "*.log\n",
      "package.json": JSON.stringify({ scripts: { show } }),
      ...script("my.script", `needs: { env: DB }\nrun: [sh, -c, '${show}']`),
      ...moduleTool("my.module", "const { PORT, API, DB } = process.env; return [PORT, API, DB].join(' ');"),
    },
  );
  write(".git/hooks/pre-commit", `#!/bin/sh\n${show} > hook.log\n`, 0o755);
  const tasks = await Promise.all(["Fix it", "Fix it", "Other"].map((title) => start(title)));
  expect(new Set(tasks.flatMap(({ ports }) => ports)).size).toBe(6);
  expect(claims()).toEqual(expect.arrayContaining(tasks.flatMap(({ ports }) => ports)));

  const task = tasks.find(({ branch }) => branch === "task/fix-it-2");
  await task.deliver("file");
  const texts = await Promise.all([
    task.ok("shell.run", { command: show }),
    ...["run.show", "my.script", "my.module"].map((tool) => task.ok(tool)),
    ...["setup", "verify", "hook"].map((name) => task.ok("fs.read", { path: `${name}.log` })),
  ]);
  for (const { text } of texts) expect(text).toContain(`${task.ports.join(" ")} app_fix_it_2`);
  expect((await ok("shell.run", { command: show }, { taskSession: "none" })).text).toBe("\n");
  git("merge", "--quiet", task.branch);
  await task.ok("task.finish");
  expect(claims().filter((port) => task.ports.includes(port))).toEqual([]);
});

test("a task's secret variable is masked, and a port is added when the settings ask for more", async () => {
  const settings = (ports) => `[tasks]\nports = ${ports}\nenv.DB_PASSWORD = "hunter2-{id}"\n${ALLOWED}`;
  const { start, write } = await withTasks(settings(1));
  const task = await start("A");
  write("ai-workspace.toml", settings(2));
  const { text } = await task.ok("shell.run", { command: "echo $TOOLCRIB_PORT $TOOLCRIB_PORT2 $DB_PASSWORD" });
  expect(text).toMatch(new RegExp(`^${task.ports[0]} \\d{5} \\[masked`));
});

test("teardown undoes setup for a task, for a merged result and for a worktree that was deleted", async () => {
  const databases = makeFolder();
  const { start } = await withStream(
    `[sandbox]\nwritable = ["${databases.root}"]\n[tasks]\nenv = { DB = "${databases.root}/{slug}" }\nsetup = ["mkdir $DB"]\nteardown = ["false", "test -e README.md && rmdir $DB"]
     [verify]\ncommands = ["test -d $DB"]`,
  );
  const a = await start("A");
  const b = await start("B");
  for (const task of [a, b]) await task.deliver(task.branch);
  for (const task of [a, b]) await task.ok("task.merge");
  expect(readdirSync(databases.root)).toEqual(["a", "b"]);
  expect((await a.ok("task.finish")).warnings).toEqual([expect.stringContaining("false exited with 1")]);
  rmSync(b.path, { recursive: true });
  await b.ok("task.finish");
  expect([readdirSync(databases.root), existsSync(b.path)]).toEqual([[], false]);
});

test("what is written during a teardown is kept, and an adopted worktree that was not set up is not torn down", async () => {
  const { start, ok, git, inTask } = await withTasks('[tasks]\nteardown = ["echo late > late"]');
  const { recoveryRef } = await (await start("A")).ok("task.finish");
  expect(git("show", `${recoveryRef}:late`)).toBe("late");
  const path = makeFolder().path("theirs");
  git("worktree", "add", "--quiet", path);
  await inTask(await ok("task.adopt", { path, setup: false })).ok("task.finish");
  expect(existsSync(join(path, "late"))).toBe(false);
});

test("post-checkout runs in a new worktree, as it does for git worktree add", async () => {
  const { start, write } = await withTasks();
  write(".git/hooks/post-checkout", '#!/bin/sh\necho "$3 $PWD" >&2; exit 1\n', 0o755);
  const { warnings, path } = await start("A");
  expect(warnings).toEqual([expect.stringContaining(`1 ${path}`)]);
});

test("copy and .worktreeinclude bring ignored files at any depth, and nothing from packages", async () => {
  const { start, write } = await withTasks('[tasks]\ncopy = [".env*", "local/*.json"]', {
    ".gitignore": ".env*\n!.env.shared\nlocal/\nnode_modules/\ncerts/\n*.db\n",
    ".worktreeinclude": "\uFEFF# For each worktree\r\ncerts/\r\n!*.key\r\n/dev.db\r\nnotes.txt\r\n",
    "apps/web/index.js": "",
  });
  const wanted = [".env", "apps/web/.env.local", "local/a.json", "certs/dev.pem", "dev.db"];
  const unwanted = [
    ".env.shared",
    "node_modules/x/.env",
    "local/b.txt",
    "certs/dev.key",
    "apps/web/dev.db",
    "notes.txt",
  ];
  for (const file of [...wanted, ...unwanted]) write(file, "");
  const { path } = await start("A");
  expect([...wanted, ...unwanted].filter((file) => existsSync(join(path, file)))).toEqual(wanted);
});

test("an ignored hooks folder works for any git in the worktree, with the task's own hook files", async () => {
  const repository = await withTasks("", { ".husky/pre-commit": "exit 0\n" });
  repository.write(".husky/_/.gitignore", "*");
  repository.write(".husky/_/pre-commit", '#!/bin/sh\nsh "$(dirname "$0")/../pre-commit"\n', 0o755);
  repository.git("config", "core.hooksPath", ".husky/_");
  repository.git("switch", "--quiet", "--create", "strict");
  commitIn(
    repository,
    ".husky/pre-commit",
    "test -z $CHECKED || exit 0; [ -e strict ] || exit 0; echo refused >&2; exit 1\n",
  );
  repository.git("switch", "--quiet", "main");
  const task = await repository.start("A", { branch: "strict" });
  expect((await task.ok("git.status")).clean).toBe(true);
  await task.ok("fs.write", { path: "strict", content: "" });
  expect(() =>
    execFileSync("git", ["commit", "--allow-empty", "--message=x"], { cwd: task.path, stdio: "pipe" }),
  ).toThrow(/refused/);
  expect((await task.call("git.commit", { message: "x" })).stderr).toContain("refused");
});

describe("with a bare environment", () => {
  async function startedBy(shell, files, settings = "") {
    const home = makeFolder(files);
    home.write("tools/only-here", "#!/bin/sh\necho found $SSH_AUTH_SOCK $MY_TOKEN $LANG\n", 0o755);
    const { root } = await withTasks(`${ALLOWED}${settings}`, { "agent-tools.yaml": "mine: { command: only-here }\n" });
    vi.stubEnv("XDG_CONFIG_HOME", undefined);
    const PATH = `${dirname(which("git", { cwd: "/" }))}:/usr/bin:/bin`;
    return connect(root, {
      env: { HOME: home.root, SHELL: which(shell, { cwd: "/" }), PATH, LANG: "C", SSH_AUTH_SOCK: undefined },
    });
  }
  const SET_UP =
    'echo Welcome; export PATH="$HOME/tools:$PATH" SSH_AUTH_SOCK=/agent MY_TOKEN=abcdefgh1234 LANG=other\n';

  test.for([
    ["bash", { ".profile": ". ~/.bashrc", ".bashrc": `case $- in *i*) ;; *) return;; esac\n${SET_UP}` }],
    ["bash", { ".profile": `${SET_UP}case $- in *i*) exec false;; esac` }],
    ["zsh", { ".zshrc": SET_UP }],
    ["sh", { ".profile": SET_UP }],
  ])("commands find what %s finds with %j", async ([shell, files], { skip }) => {
    skip(!which(shell, { cwd: "/" }), `${shell} is not installed`);
    const { call } = await startedBy(shell, files);
    expect((await call("shell.run", { command: "only-here" })).data.text).toMatch(/^found \/agent \[masked.*\] C\n$/);
    expect((await call("cli.mine")).data.text).toContain("found");
  });

  test("a setting turns that off", async () => {
    const { call } = await startedBy("sh", { ".profile": SET_UP }, "[shell]\nlogin = false\n");
    expect((await call("shell.run", { command: "only-here" })).data.exitCode).toBe(127);
  });
});

test("a linter that is not installed is a warning of the review, and no finding", async () => {
  const { start } = await withTasks('[review]\ncommands = ["./lint", "true"]\n');
  expect(await (await start("A")).ok("review.run")).toMatchObject({
    introduced: [],
    existing: [],
    linters: ["true"],
    warnings: [expect.stringContaining("./lint could not run")],
  });
});
