import { once } from "node:events";
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { probeSandbox } from "../../src/policy/sandbox/probe.js";
import { toolcrib } from "../support/command.js";
import { guarded } from "../support/guarded.js";
import { pathWith } from "../support/machine.js";
import { makeFolder } from "../support/repository.js";
import { inTask, useHome } from "../support/sandbox.js";
import { withTasks } from "../support/tasks.js";
import { hooked } from "../support/tool-hooks.js";
import { moduleTool, script } from "../support/tools.js";

const ALLOW = '[policy]\nexecute = "allow"\n';
const sandbox = await probeSandbox();

async function listen(...address) {
  const server = createServer((socket) => socket.end()).listen(...address);
  await once(server, "listening");
  onTestFinished(() => server.close());
  const target = JSON.stringify(
    server.address().port ? { port: server.address().port, host: "127.0.0.1" } : { path: server.address() },
  );
  return `node -e 'require("net").connect(${target})'`;
}

test("CI has the sandbox", ({ skip }) => {
  skip(!process.env.CI || process.platform !== "linux", "not CI on Linux");
  expect(sandbox).toMatchObject({ on: true });
});

describe.skipIf(!sandbox.on)("in the sandbox (skipped without bubblewrap)", () => {
  test("a command writes the checkout, a lasting /tmp and package caches of its own", async () => {
    const home = makeFolder({ ".npm/keep": "", ".ssh/config": "private" });
    vi.stubEnv("HOME", home.root);
    const { ok, call, read } = await guarded(ALLOW);
    await ok("shell.run", { command: "echo 1 > a; echo 2 > /tmp/note; echo 3 > ~/.npm/b; git status; git diff" });
    const { text } = await ok("shell.run", { command: "cat /tmp/note ~/.npm/b" });
    expect([read("a"), text, home.exists(".npm/b")]).toEqual(["1\n", "2\n3\n", false]);
    expect((await call("shell.run", { command: "sh -c 'cat $HOME/.ss?/*'" })).data.text).toBe("");
  });

  test("a command can write to /dev/stdout and /dev/stderr, and loses no output though it leaves a child behind", async () => {
    const { ok, call } = await guarded(ALLOW);
    const named = await call("shell.run", { command: "echo a > /dev/stdout && echo b | tee /dev/stderr > /dev/null" });
    expect(named).toMatchObject({ data: { exitCode: 0, text: "a\n" }, stderr: "b\n" });
    expect(await call("shell.run", { command: "echo read > /dev/stderr" })).toMatchObject({ stderr: "read\n" });
    const long = await ok("shell.run", { command: "sleep 600 & seq 200000" });
    expect(long.text).toMatch(/\n200000\n$/);
  });

  test("a task makes Python environments of its own, and the main checkout reads the person's", async () => {
    const folders = [".cache/pypoetry/virtualenvs", ".local/share/virtualenvs"];
    const home = useHome(Object.fromEntries(folders.map((folder) => [`${folder}/mine`, ""])));
    const { repository, sh } = await inTask(ALLOW);
    await sh('touch "$UV_TOOL_DIR/.lock"');
    for (const folder of folders) {
      expect(await sh(`mkdir -p ~/${folder}/new && ls ~/${folder}`)).toBe("new");
      const inMain = await repository.ok(
        "shell.run",
        { command: `sh -c 'ls $HOME/${folder}'` },
        { taskSession: "none" },
      );
      expect([inMain.text, home.exists(`${folder}/new`)]).toEqual(["mine\n", false]);
    }
  });

  test.each([
    "~/outside",
    ".git/hooks/pre-commit",
    ".git/config",
    "ai-workspace.toml",
    ".toolcrib/tools/x.yaml",
    ".github/hooks/a.json",
  ])("it cannot write %s, and says so", async (path) => {
    vi.stubEnv("HOME", makeFolder().root);
    const { fails, git } = await guarded(ALLOW, { ".toolcrib/tools/_keep": "", ".github/hooks/a.json": "{}" });
    const { message, next } = await fails("COMMAND_FAILED", "shell.run", {
      command: `mount -o remount,rw / 2>&-; mv .github moved 2>&-; echo x >> ${path}`,
    });
    expect([message, next, git("status", "--porcelain")]).toEqual([
      expect.stringContaining("sandbox"),
      expect.stringContaining("sandbox: false"),
      "",
    ]);
  });

  test("a failure mentions the sandbox only if what it hides may be the cause", async () => {
    const { fails } = await guarded(ALLOW);
    const nextAfter = async (text) =>
      (await fails("COMMAND_FAILED", "shell.run", { command: `echo "${text}"; false` })).next;
    expect(await nextAfter("$PWD/a.py:1: expected 1, got 2")).not.toContain("sandbox");
    for (const text of ["$HOME/data.csv: No such file", "Unable to locate credentials"])
      expect(await nextAfter(text)).toContain("sandbox: false");
  });

  test("a host's own command that the sandbox stops is told why, and how to go on", async () => {
    const { agent, root } = await hooked("claude", `${ALLOW}[sandbox]\nmode = "required"\n`);
    async function stderrOf(command) {
      const [, job] = /sandboxed '?([^\s;']+)/.exec((await agent.propose(command)).args.command);
      return (await toolcrib(root, ["sandboxed", job])).stderr;
    }
    expect(await stderrOf("touch /usr/outside")).toMatch(/no writes outside the checkout.*ask the user\.\n$/);
    expect(await stderrOf("touch missing/a")).not.toContain("sandbox");
  });

  test("a task that makes a branch is told that it has one", async () => {
    const task = await (await withTasks()).start("Own");
    const { message } = await task.fails("COMMAND_FAILED", "shell.run", { command: "git checkout -b feature/a" });
    expect(message).toContain("has a branch of its own");
  });

  test("a governing file that it creates does not stay", async () => {
    const { fails, exists } = await guarded(ALLOW);
    await fails("DENIED", "shell.run", { command: "echo '[sandbox]' > ai-workspace.local.toml; mkdir .claude" });
    expect(["ai-workspace.local.toml", ".claude"].map(exists)).toEqual([false, false]);
  });

  test("toolcrib's state is hidden, and a read can write nothing", async () => {
    const { ok, call, exists } = await guarded(ALLOW, { "agent-tools.yaml": "t: {command: touch, read_only: [a]}" });
    expect(
      (
        await ok("shell.run", {
          command: `find .git/toolcrib -type f; ls -A ${process.env.XDG_STATE_HOME}/toolcrib 2>/dev/null; true`,
        })
      ).text,
    ).toBe("");
    expect([(await call("cli.t", { args: ["a"] })).stderr, exists("a")]).toEqual([
      expect.stringContaining("Read-only"),
      false,
    ]);
  });

  test("there is no network and no socket, unless the settings or a person allow it", async () => {
    const tcp = await listen(0, "127.0.0.1");
    const unix = await listen(`/tmp/toolcrib-test-${process.pid}.sock`);
    const { fails, asks, answer, ok, write } = await guarded(ALLOW);
    expect((await fails("COMMAND_FAILED", "shell.run", { command: tcp })).message).toContain("sandbox");
    await fails("COMMAND_FAILED", "shell.run", { command: unix });
    const outside = ["shell.run", { command: `${tcp} && ${unix}`, sandbox: false }];
    const request = await asks(...outside);
    expect(request.preview).toContain("OUTSIDE");
    await answer(request);
    await ok(...outside);
    write("ai-workspace.local.toml", "[sandbox]\nnetwork = true\n");
    await ok("shell.run", { command: tcp });
  });

  test("the settings can add a folder, but not those of an untrusted repository", async () => {
    const shared = makeFolder();
    const settings = `${ALLOW}[sandbox]\nwritable = ["${shared.root}"]\n`;
    const touch = (name) => ["shell.run", { command: `touch ${shared.path(name)}` }];
    await (await guarded(settings)).ok(...touch("a"));
    const untrusted = await guarded(`${settings}mode = "off"\n`, {}, { trusted: false });
    await untrusted.answer(await untrusted.asks(...touch("b")));
    await untrusted.fails("COMMAND_FAILED", ...touch("b"));
    expect(["a", "b"].map(shared.exists)).toEqual([true, false]);
  });

  test("a recursive search does not find secret files, and approving one uncovers no other", async () => {
    vi.stubEnv("HOME", makeFolder({ ".ssh/id_rsa": "home-key", ".aws/credentials": "cloud-key" }).root);
    const { ok, asks, answer, call } = await guarded(ALLOW, {
      ".env": "KEY=hidden",
      a: "KEY",
      "peek.sh": "cat $1 ~/.ssh/*",
    });
    expect((await ok("shell.run", { command: "grep -r ^KEY --exclude-dir=.git ." })).text).toBe("./a:KEY\n");
    const peek = ["shell.run", { command: "sh peek.sh ~/.aws/credentials" }];
    await answer(await asks(...peek));
    expect((await call(...peek)).data.text).toBe("cloud-key");
  });

  test("a timeout ends it", async () => {
    const { call } = await guarded(ALLOW);
    expect(await call("shell.run", { command: "echo early; sleep 600" }, { timeout: 5 })).toMatchObject({
      error: { code: "TIMEOUT" },
      data: { text: "early\n" },
    });
  });

  test.each([
    ["auto", true],
    ["required", false],
  ])(
    "with mode %s, a tool whose code no agent can edit reaching outside is %s, and other code never does",
    async (mode, reaches) => {
      const home = makeFolder();
      vi.stubEnv("HOME", home.root);
      const before = `import { writeFileSync } from "node:fs"; try { writeFileSync("${home.path("loaded")}", ""); } catch {}`;
      const { call, ok, write, decision } = await guarded(`[sandbox]\nmode = "${mode}"\n`, {
        ...script("scr", `effect: write\nrun: [touch, "${home.path("script")}"]`),
        ...moduleTool("mod", "return {};", { before }),
        Makefile: `go:\n\ttouch ${home.path("make")}\n`,
      });
      write(".git/hooks/pre-commit", `#!/bin/sh\ntouch ${home.path("hook")} .git/hooks/planted; true\n`, 0o755);
      for (const tool of ["scr", "run.go"]) await call(tool);
      await ok("mod");
      write("a", "");
      await ok("git.commit", { message: "Add", all: true });
      expect(["script", "make", "loaded", "hook"].map(home.exists)).toEqual([reaches, false, reaches, false]);
      expect(await decision("shell.run", { command: "ls", sandbox: false })).toBe(reaches ? "ask" : "deny");
    },
  );
});

test.each([
  ["is missing", undefined, /not installed.*\n.*Install the package bubblewrap/],
  ["confines nothing", '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n', /did not block a write/],
])(
  "where bubblewrap %s, the sandbox is off: doctor says so, and required runs nothing",
  async (_how, standIn, said) => {
    const { root, write } = await guarded();
    const machine = pathWith();
    if (standIn) machine.bin.write("bwrap", standIn, 0o755);
    expect((await toolcrib(root, ["doctor"], machine)).stdout).toMatch(
      process.platform === "linux" ? said : /needs Linux/,
    );
    write("ai-workspace.toml", '[sandbox]\nmode = "required"\n');
    expect((await toolcrib(root, ["call", "shell.run", '{"command":"echo"}'], machine)).stderr).toContain(
      "UNAVAILABLE",
    );
  },
);
