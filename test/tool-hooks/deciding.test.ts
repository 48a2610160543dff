import { existsSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { rule } from "../support/guarded.js";
import { makeFolder } from "../support/repository.js";
import { FORMATS, hooked, hostSession, NO_OPINION, refused } from "../support/tool-hooks.js";

const NOT_IN_HOST = "[approvals]\nin_host = false\n";

describe.each(Object.keys(FORMATS))("the hooks of %s", (host) => {
  test("deny what a rule denies, give no opinion on ordinary work, and trace both", async () => {
    const { agent, path, traces } = await hooked(host, rule("deny", "git push"));
    expect(await agent.propose("true && git push")).toEqual(refused(/rule/));
    expect(await agent.write(path("a.txt"))).toEqual(NO_OPINION);
    const caller = `host:${host}`;
    expect(await traces()).toMatchObject([
      { tool: "shell.run", caller, errorCode: "DENIED" },
      { tool: host === "codex" ? "fs.patch" : "fs.write", caller, status: "ok" },
    ]);
  });

  test("hold a push until a person has approved it, and then let it run once", async () => {
    const { agent, approvals, answer } = await hooked(host);
    const first = await agent.propose("git push origin main");
    expect(first.decision).toBe(["claude", "copilot"].includes(host) ? "ask" : "deny");
    const [{ id, preview }] = await approvals();
    expect(first.reason).toContain(id);
    expect(preview).toContain("git push origin main");
    await answer({ approvalId: id });
    expect([undefined, "allow"]).toContain((await agent.propose("git push origin main")).decision);
    expect((await agent.propose("git push origin main")).decision).toBe(first.decision);
  });
});

test("a yes in the host's own prompt is recorded, and leaves no request waiting", async () => {
  const { agent, approvals, ok, traces } = await hooked("claude");
  const push = agent.format.shell("git push");
  await agent.use(push);
  await agent.fire("after", push);
  expect(await approvals()).toEqual([]);
  const [{ id, status }] = await traces();
  expect(status).toBe("ok");
  expect(JSON.stringify(await ok("trace.get", { id }))).toMatch(/apr_\w+/);
  expect((await agent.use(push)).decision).toBe("ask");
});

test("a no in the host's own prompt leaves the queue with the next prompt, but a request that nobody saw stays", async () => {
  const { agent, approvals } = await hooked("claude");
  await agent.propose("git push");
  await agent.fire("prompt");
  expect(await approvals()).toEqual([]);
  expect((await agent.propose("git push")).decision).toBe("ask");
  await agent.fire("stop");
  await agent.fire("prompt");
  expect(await approvals()).toHaveLength(1);
});

test("with in_host = false, the queue decides, and the host's prompt is skipped after a yes", async () => {
  const { agent, approvals, answer } = await hooked("claude", NOT_IN_HOST);
  const push = agent.format.shell("git push");
  expect(await agent.use(push)).toEqual(refused(/apr_\w+.*repeat/s));
  await answer({ approvalId: (await approvals())[0].id });
  await agent.fire("before", push);
  expect(await agent.fire("PermissionRequest", push)).toMatchObject({
    hookSpecificOutput: { decision: { behavior: "allow" } },
  });
  expect(await agent.fire("PermissionRequest", agent.format.shell("make"))).toEqual({});
});

test("a search asks only if it would read a secret file", async () => {
  const { agent } = await hooked("claude", "", { ".envrc": "use flake\n", "py/.env.py": "", "go/a.go": "" });
  for (const command of ["grep -rn a --include='*.go' go .envrc", "grep -r a go .", "grep -r --include='*.py' a"])
    expect((await agent.propose(command)).decision, command).toBe("ask");
  expect(await agent.propose("rg a")).toEqual({});
  expect(await (await hooked("claude", "", { ".envrc": "" })).agent.propose("grep -rn a --include='*.go' .")).toEqual(
    {},
  );
});

test("a person's no is final", async () => {
  const { agent, approvals, cli } = await hooked("claude");
  await agent.propose("git push");
  await cli("deny", (await approvals())[0].id);
  expect(await agent.propose("git push")).toEqual(refused(/denied/));
});

test("secret files and what governs agents need approval, by any tool and through a link", async () => {
  const { agent, path, write, approvals } = await hooked("claude", NOT_IN_HOST, { ".gitignore": ".env\n" });
  write(".env", "API_TOKEN=a-long-secret-value\n");
  symlinkSync(".env", path("notes"));
  const { read, write: writing, shell } = agent.format;
  for (const tool of [
    read(path(".env")),
    read(path("notes")),
    shell("cat .env"),
    writing(path("ai-workspace.toml"), "[policy]\n"),
    writing(path(".claude/settings.json"), "{}"),
    writing(path(".git/hooks/pre-commit"), "true"),
    writing(`${process.env.XDG_CONFIG_HOME}/toolcrib/settings.toml`, ""),
    shell("echo '' > ai-workspace.toml"),
    shell(`echo '[policy]' >> ${process.env.XDG_CONFIG_HOME}/toolcrib/settings.toml`),
    shell("cp a ~/.claude/settings.json"),
    shell("rm -r .git/toolcrib"),
  ])
    expect(await agent.use(tool), JSON.stringify(tool)).toEqual(refused(/approval/));
  const previews = (await approvals()).map(({ preview }) => preview).join("\n");
  expect(previews).toContain("-in_host = false");
  expect(previews).not.toContain("a-long-secret-value");
});

test("a secret in a command reaches no trace", async () => {
  const { agent, write, traces } = await hooked("claude", "", { ".gitignore": ".env\n" });
  write(".env", "API_TOKEN=a-long-secret-value\n");
  await agent.propose("echo a-long-secret-value");
  const [{ input }] = await traces();
  expect(input).toMatch(/^\{"command":"echo (?!a-long)/);
});

test.each([
  "toolcrib approve apr_1",
  "npx toolcrib trust",
  "cd / && toolcrib token create a",
  "sh -c 'toolcrib console'",
])("%s is refused", async (command) => {
  const { agent } = await hooked("claude");
  expect(await agent.propose(command)).toEqual(refused(/only a person/));
});

test("unknown tools, toolcrib's own, and ordinary paths elsewhere get no opinion", async () => {
  const { agent, traces } = await hooked("claude", rule("deny", undefined, "fs.*"));
  expect(await agent.use(["WebFetch", { url: "http://localhost/" }])).toEqual(NO_OPINION);
  expect(await agent.use(["mcp__toolcrib__call", { tool: "fs.read" }])).toEqual(NO_OPINION);
  expect(await traces()).toEqual([]);
  expect(await agent.write(makeFolder().path("a.txt"))).toEqual(NO_OPINION);
});

test.each([
  ["copilot", "COPILOT_PROJECT_DIR"],
  ["cursor", "CURSOR_PROJECT_DIR"],
])("Claude Code's hooks stand back when %s runs them beside its own", async (host, variable) => {
  const { root, cli } = await hooked(host, rule("deny", "git push"));
  const agent = hostSession("claude", root, { env: { [variable]: root } });
  expect(await agent.propose("git push")).toEqual(refused(/rule/));
  await cli("init", "--host", host);
  expect(await agent.propose("git push")).toEqual(NO_OPINION);
});

test("a worktree in the folder of a bare repository has ordinary files", async () => {
  const { root, git } = await hooked("claude");
  const bare = makeFolder().path("project.git");
  git("clone", "--quiet", "--bare", root, bare);
  git("-C", bare, "worktree", "add", "--quiet", "work");
  const agent = hostSession("claude", `${bare}/work`);
  expect(await agent.write(`${bare}/work/a.txt`)).toEqual(NO_OPINION);
  expect(await agent.propose("make")).toEqual(NO_OPINION);
  expect((await agent.write(`${bare}/config`)).decision).toBe("ask");
});

test.each([
  ["claude", "Grep", "path", "glob"],
  ["gemini", "grep_search", "dir_path", "include_pattern"],
  ["copilot", "grep", "paths", "glob"],
  ["opencode", "grep", "path", "include"],
])("a search by %s needs approval only if it is pointed at a secret file", async (host, tool, where, filter) => {
  const { agent, path, write, traces } = await hooked(host, NOT_IN_HOST, { ".gitignore": ".env\n" });
  write(".env", "API_TOKEN=a-long-secret-value\n");
  const search = (args) => agent.use([tool, { pattern: "TOKEN", ...args }]);
  for (const args of [{}, { [where]: "README.md", [filter]: "*.md" }]) expect(await search(args)).toEqual(NO_OPINION);
  expect(await traces()).toEqual([]);
  expect(existsSync(path(".git/toolcrib/unknown-hook-input"))).toBe(false);
  for (const args of [{ [where]: ".env" }, { [where]: ["README.md", path(".env")] }, { [filter]: "**/.env*" }])
    expect(await search(args), JSON.stringify(args)).toEqual(refused(/approval.*secret file \.env/));
});

test("a command that names a path which toolcrib cannot open gets no opinion", async () => {
  const { agent } = await hooked("claude");
  const loop = makeFolder().path("loop");
  symlinkSync(loop, loop);
  expect(await agent.propose(`rm ${loop}`)).toEqual(NO_OPINION);
});

test("changing git's settings or moving a branch asks, and reading the settings or staging a governing file does not", async () => {
  const { agent, start } = await hooked("claude");
  const asked = [
    "git config core.hooksPath /dev/null",
    "git config --global --unset user.name",
    "git remote set-url origin elsewhere",
  ];
  for (const command of asked) expect((await agent.propose(command)).decision, command).toBe("ask");
  const inTask = hostSession("claude", (await start("Own")).path, { session: "two" });
  for (const command of [
    "git update-ref refs/heads/main HEAD",
    "git branch -f other HEAD",
    "git checkout -B main",
    "git switch -C main",
    "git fetch . HEAD:other",
  ])
    expect((await inTask.propose(command)).decision, command).toBe("ask");
  for (const command of ["git fetch origin main", "git checkout -b other"])
    expect(await inTask.propose(command), command).toEqual(NO_OPINION);
  const ordinary = ["git config --get user.name", "git config --global user.name", "git add ai-workspace.toml"];
  for (const command of ordinary) expect(await agent.propose(command), command).toEqual(NO_OPINION);
});
