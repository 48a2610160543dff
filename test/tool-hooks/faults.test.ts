import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { HOSTS } from "../../src/hosts/hosts.js";
import { toolHookCommand } from "../../src/hosts/tool-hooks.js";
import { openSqliteFile } from "../../src/store/sqlite/sqlite-file.js";
import { run, toolcrib } from "../support/command.js";
import { rule } from "../support/guarded.js";
import { makeFolder, makeRepository } from "../support/repository.js";
import { hooked, hostSession, NO_OPINION, refused } from "../support/tool-hooks.js";

test("with a broken settings file, reads go on and changes are refused with the file's name", async () => {
  const { agent, write, path } = await hooked("claude");
  write("ai-workspace.toml", "[policy\n");
  expect(await agent.use(agent.format.read(path("README.md")))).toEqual(NO_OPINION);
  expect(await agent.propose("git status")).toEqual(NO_OPINION);
  expect(await agent.write(path("a"))).toEqual(refused(/ai-workspace\.toml/));
  expect(await agent.propose("touch a")).toEqual(refused(/ai-workspace\.toml/));
});

test("with a locked store, reads go on and a change is refused in time", async () => {
  const { agent, ok, path } = await hooked("claude");
  await ok("trace.list");
  const store = openSqliteFile(path(".git/toolcrib/store.db"));
  onTestFinished(() => store.close());
  store.exec("begin immediate");
  expect(await agent.propose("ls")).toEqual(NO_OPINION);
  expect(await agent.write(path("a"))).toEqual(refused(/store\.db.*TOOLCRIB_HOOKS=off/s));
});

test("where no settings can be found, as beside a bare repository without a worktree, a change is refused", async () => {
  const top = makeFolder({ ".git": "gitdir: ./.bare\n" });
  top.git("clone", "--quiet", "--bare", makeRepository().root, ".bare");
  const agent = hostSession("claude", top.root);
  expect(await agent.propose("git push")).toEqual(refused(/git worktree add.*TOOLCRIB_HOOKS=off/s));
  const stdin = JSON.stringify({ tool_name: "Read", tool_input: { file_path: top.path(".git") } });
  expect(await toolcrib(top.root, ["hook", "claude", "PreToolUse"], { stdin })).toMatchObject({ code: 0, stdout: "" });
});

test("input that is not known gets no opinion, and doctor says so", async () => {
  const { root, cli } = await hooked("claude");
  await cli("init", "--host", "claude");
  expect((await cli("doctor")).stdout).not.toContain("did not understand");
  for (const stdin of ["", "not JSON", "[]", '{"tool":"Bash"}', '{"tool_name":"Bash","tool_input":{"script":"ls"}}'])
    expect(await toolcrib(root, ["hook", "claude", "PreToolUse"], { stdin })).toEqual({
      code: 0,
      stdout: "",
      stderr: "",
    });
  expect((await cli("doctor")).stdout).toContain("did not understand the arguments of its tool Bash");
});

test("TOOLCRIB_HOOKS=off works from the host's environment, and not from a command", async () => {
  const { agent, root } = await hooked("claude", rule("deny", "git push"));
  expect(await hostSession("claude", root, { env: { TOOLCRIB_HOOKS: "off" } }).propose("git push")).toEqual(NO_OPINION);
  expect(await agent.propose("TOOLCRIB_HOOKS=off git push")).toEqual(refused(/rule/));
});

test("a hook's command succeeds in silence where toolcrib is not installed", async () => {
  const ran = await run("/bin/sh", ["-c", toolHookCommand("gemini", "BeforeTool")], {
    env: { PATH: makeFolder().root },
  });
  expect(ran).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("doctor says that Codex skips hooks which have not been trusted", async () => {
  const { root, cli, path } = await hooked("codex");
  await cli("init", "--host", "codex");
  const home = makeFolder();
  const doctor = async () => (await toolcrib(root, ["doctor"], { env: { CODEX_HOME: home.root } })).stdout;
  expect(await doctor()).toContain("you have not trusted them yet");
  home.write(
    "config.toml",
    `[hooks.state."${path(".codex/hooks.json")}:pre_tool_use:0:0"]\ntrusted_hash = "sha256:0"\n`,
  );
  expect(await doctor()).not.toContain("skips");
});

test.each(HOSTS.filter(({ toolHooks }) => toolHooks).map(({ id }) => id))(
  "init registers every hook of %s, and --remove takes them away",
  async (id) => {
    const { cli, git, path } = await hooked(id);
    await cli("init", "--host", id);
    const written = git("ls-files", "--others")
      .split("\n")
      .map((file) => readFileSync(path(file), "utf8"))
      .join();
    for (const event of Object.keys(HOSTS.find((host) => host.id === id).toolHooks.events))
      expect(written).toContain(event);
    await cli("init", "--remove");
    expect(git("status", "--short")).not.toMatch(/\.(claude|codex|gemini|github|opencode|cursor)/);
  },
);

test("init adds the tool hooks to a repository that has only the start-up hook, and keeps a person's own", async () => {
  const { cli, read, write } = await hooked("claude");
  await cli("init", "--host", "claude");
  const { SessionStart } = JSON.parse(read(".claude/settings.json")).hooks;
  const own = { matcher: "Bash", hooks: [{ type: "command", command: "./lint" }] };
  const before = { hooks: { SessionStart, PreToolUse: [own] } };
  write(".claude/settings.json", JSON.stringify(before));
  expect((await cli("doctor")).stdout).toMatch(/lacks hooks.*toolcrib init/s);
  await cli("init");
  await cli("init");
  expect(JSON.parse(read(".claude/settings.json")).hooks).toMatchObject({
    SessionStart,
    PreToolUse: [own, {}],
    Stop: [{}],
  });
  await cli("init", "--remove");
  expect(JSON.parse(read(".claude/settings.json"))).toEqual({ hooks: { PreToolUse: [own] } });
});
