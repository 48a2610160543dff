import { lstatSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { relative } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { parse as parseJson } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { PROJECT, run, toolcrib } from "../support/command.js";
import { pathWith } from "../support/machine.js";
import { makeFolder, makeRepository } from "../support/repository.js";

const ALL = ["--host", "claude,codex,gemini,copilot,opencode,cursor,vscode"];

/** Config as teams have it: comments, trailing commas, a BOM, CRLF, tabs, empty containers, no final line break. */
const LIVED_IN = {
  ".mcp.json":
    '\uFEFF{\r\n\t// ours\r\n\t"mcpServers": {\r\n\t\t"docs": { "url": "https://example.com//mcp" }, // why\r\n\t\t/* more later */\r\n\t},\r\n}',
  ".claude/settings.json":
    '{\n    "hooks": {\n        "SessionStart": [\n            { "hooks": [{ "type": "command", "command": "echo hi" }] }\n        ]\n    }\n}\n',
  ".codex/config.toml":
    '# Team settings\nmodel = "m"  # pinned\n\n[mcp_servers.docs]\nurl = "https://example.com"\n# last words',
  ".gemini/settings.json": '{"mcpServers": {}, "context": {"fileName": "AGENTS.md"}}\n',
  ".vscode/mcp.json": "{}\n",
  ".cursor/mcp.json": "",
  "opencode.jsonc": '{\n  "theme": "dark" // mine\n}\n',
  "AGENTS.md": "# Rules\r\n\r\nBe kind.",
  "CLAUDE.md": "Use pnpm.\n\n",
};

function treeOf({ root }) {
  const entries = readdirSync(root, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = `${entry.parentPath}/${entry.name}`;
    return [relative(root, path), entry.isDirectory() ? "(folder)" : readFileSync(path, "utf8")];
  });
  return Object.fromEntries(entries.filter(([path]) => !/^\.git(\/|$)/.test(path)));
}

const init = (repository, flags = ALL, machine = pathWith("toolcrib")) =>
  toolcrib(repository.root, ["init", ...flags], machine);

test("it wires every host, in files that can be committed", async () => {
  const repository = makeRepository({ "sub/keep": "" });
  const { code, stdout } = await init({ root: repository.path("sub") });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/still needs from you.*Codex +Trust.*VS Code/s)]);
  const json = (file) => JSON.parse(repository.read(file));
  const server = { command: "toolcrib", args: ["serve"] };
  expect(json(".mcp.json").mcpServers.toolcrib).toEqual({ ...server, alwaysLoad: true });
  expect(json(".cursor/mcp.json").mcpServers.toolcrib).toEqual(server);
  expect(json(".vscode/mcp.json").servers.toolcrib).toEqual({ type: "stdio", ...server });
  expect(json(".cursor/hooks.json")).toMatchObject({
    version: 1,
    hooks: { sessionStart: [{ command: expect.stringContaining("toolcrib hook cursor") }] },
  });
  expect(
    Object.keys(treeOf(repository))
      .filter((file) => file.endsWith(".md"))
      .sort(),
  ).toEqual(["AGENTS.md", "GEMINI.md"]);
  expect(JSON.stringify(treeOf(repository))).not.toMatch(new RegExp(`${process.env.TEST_SCRATCH}|${PROJECT}`));

  const { command } = json(".claude/settings.json").hooks.SessionStart[0].hooks[0];
  expect(await run("/bin/sh", ["-c", command], { cwd: repository.root, ...pathWith() })).toEqual({
    code: 0,
    stdout: "",
    stderr: "",
  });
  expect((await run("/bin/sh", ["-c", command], { cwd: repository.root, ...pathWith("toolcrib") })).stdout).toContain(
    "get_steering",
  );
});

test.each([
  ["an empty repository", {}],
  ["files that are lived in", LIVED_IN],
])("in %s, a dry run and a second run change nothing, and --remove restores every byte", async (_what, files) => {
  const repository = makeRepository(files);
  const before = treeOf(repository);
  expect((await init(repository, [...ALL, "--dry-run"])).stdout).toMatch(
    /\+\+\+ b\/.codex\/config.toml.*\+\[mcp_servers.toolcrib\]/s,
  );
  expect(treeOf(repository)).toEqual(before);
  expect((await init(repository)).code).toBe(0);
  const wired = treeOf(repository);
  for (const flags of [ALL, []]) expect((await init(repository, flags)).stdout).toContain("Nothing to change.");
  expect(treeOf(repository)).toEqual(wired);
  expect((await toolcrib(repository.root, ["doctor"], pathWith("toolcrib"))).stdout).not.toMatch(
    /^(warning|error)(?!.*you have not trusted them yet)/m,
  );
  expect((await init(repository, ["--remove"])).code).toBe(0);
  expect(treeOf(repository)).toEqual(before);
});

test("it keeps comments, other entries and each file's own style", async () => {
  const repository = makeRepository(LIVED_IN);
  await init(repository);
  const servers = repository.read(".mcp.json");
  expect(servers).toMatch(
    /^\uFEFF.*\/\/ ours.*, \/\/ why\r\n\t\t\/\* more later \*\/\r\n\t\t"toolcrib": \{\r\n\t\t\t"command"/s,
  );
  expect(parseJson(servers.slice(1)).mcpServers.docs.url).toBe("https://example.com//mcp");
  expect(JSON.parse(repository.read(".claude/settings.json")).hooks.SessionStart).toHaveLength(2);
  expect(repository.read(".codex/config.toml").startsWith(LIVED_IN[".codex/config.toml"])).toBe(true);
  expect(repository.read("AGENTS.md").match(/get_steering/g)).toHaveLength(1);
  expect([repository.exists("GEMINI.md"), repository.exists("opencode.json")]).toEqual([false, false]);
});

test.each([
  [".mcp.json", '{\n  "mcpServers": {\n    "a" 1\n  }\n}', ".mcp.json:3:"],
  [".mcp.json", '{"mcpServers": []}', "not an object"],
  [".claude/settings.json", '{"hooks": {"SessionStart": {}}}', "not a list"],
  [".codex/config.toml", "a = 1\n[broken", ".codex/config.toml:2:"],
  ["AGENTS.md", "<!-- toolcrib:begin -->\nThe rest of my notes.", "not a pair"],
  [".opencode/plugins/toolcrib.js", "// mine", "did not write it"],
])("%s as %j is left untouched, and the rest is done", async (file, content, why) => {
  const repository = makeRepository({ [file]: content });
  expect(await init(repository)).toMatchObject({ code: 1, stderr: expect.stringContaining(why) });
  expect([repository.read(file), repository.exists(".vscode/mcp.json")]).toEqual([content, true]);
});

test("it follows links inside the repository, and none that leads out", async () => {
  const repository = makeRepository({ "AGENTS.md": "Rules\n" });
  const outside = makeFolder();
  symlinkSync("AGENTS.md", repository.path("CLAUDE.md"));
  symlinkSync(outside.root, repository.path(".cursor"));
  expect((await init(repository)).stderr).toContain("outside the repository");
  expect([lstatSync(repository.path("CLAUDE.md")).isSymbolicLink(), treeOf(outside)]).toEqual([true, {}]);
  expect(repository.read("AGENTS.md").match(/get_steering/g)).toHaveLength(1);
});

test("it never hides a file that a host reads behind a new one", async () => {
  const withAgents = makeRepository({ "AGENTS.md": "Rules\n" });
  await init(withAgents, ["--host", "claude"]);
  expect(withAgents.exists("CLAUDE.md")).toBe(false);
  const withCopilot = makeRepository({ ".github/mcp.json": '{"mcpServers": {}}' });
  await init(withCopilot, ["--host", "copilot"]);
  expect([withCopilot.exists(".mcp.json"), withCopilot.read(".github/mcp.json").includes("toolcrib")]).toEqual([
    false,
    true,
  ]);
  expect((await init(withCopilot, ["--host", "claude"])).stdout).toContain("move your servers");
  const withClaude = makeRepository({ "CLAUDE.md": "Rules\n" });
  await init(withClaude, ["--host", "opencode"]);
  expect(withClaude.exists("AGENTS.md")).toBe(false);
  await init(withClaude, ["--host", "codex"]);
  expect(withClaude.read("AGENTS.md")).toContain("Read CLAUDE.md too");
});

test("hosts are detected from the repository and from PATH, and a missing toolcrib is explained", async () => {
  const repository = makeRepository({ ".cursor/rules/a.mdc": "" });
  const { stdout } = await init(repository, [], pathWith("codex"));
  expect([".cursor/mcp.json", ".codex/hooks.json", ".mcp.json"].map(repository.exists)).toEqual([true, true, false]);
  expect(stdout).toMatch(/not on PATH.*npm install -g/);
  expect((await init(makeRepository(), [])).stdout).toContain("--host");
  expect(await init(repository, ["--host", "cluade"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "claude"'),
  });
});

test("removing one host keeps what another shares, and whatever people have added since", async () => {
  const repository = makeRepository();
  await init(repository, ["--host", "claude", "--host", "copilot"]);
  await init(repository, ["--remove", "--host", "claude"]);
  expect([".claude", ".mcp.json", "AGENTS.md", "agent-tools.yaml"].map(repository.exists)).toEqual([
    false,
    true,
    true,
    true,
  ]);
  repository.write("AGENTS.md", `${repository.read("AGENTS.md")}\nOur rules.\n`);
  repository.write("agent-tools.yaml", `${repository.read("agent-tools.yaml")}mine: {command: sh}\n`);
  await init(repository, ["--remove"]);
  expect(treeOf(repository)).toEqual({
    "AGENTS.md": "Our rules.\n",
    "agent-tools.yaml": expect.stringContaining("mine"),
  });
});

test("an entry that starts toolcrib in the user's own way is neither changed nor removed", async () => {
  const own = '{"mcpServers": {"toolcrib": {"command": "mise", "args": ["x", "--", "toolcrib", "serve"]}}}';
  const repository = makeRepository({ ".mcp.json": own });
  await init(repository);
  await init(repository, ["--remove"]);
  expect(repository.read(".mcp.json")).toBe(own);
});

test("--remove leaves what people wrote by hand, markers in a sentence too", async () => {
  const repository = makeRepository({
    ".claude/settings.json":
      '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "./setup.sh && toolcrib hook claude"}]}]}}',
    ".mcp.json": '{"mcpServers": {"toolcrib": {"command": "toolcrib", "args": ["serve"], "env": {"A": "b"}}}}',
    ".codex/config.toml": 'big = 9007199254740993\n[mcp_servers.toolcrib]\ncommand = "toolcrib"\nargs = ["serve"]\n',
    "AGENTS.md": "Keep off `<!-- toolcrib:begin -->` to `<!-- toolcrib:end -->`.\n",
  });
  const before = treeOf(repository);
  expect((await init(repository)).code).toBe(0);
  await init(repository, ["--remove"]);
  expect(treeOf(repository)).toEqual(before);
});

test("--remove takes Codex's table with what was added to it, and leaves the next one's comment", async () => {
  const repository = makeRepository();
  await init(repository, ["--host", "codex"]);
  const next = '# my profile\n[profiles.fast]\nmodel = "y"\n';
  repository.write(
    ".codex/config.toml",
    `${repository.read(".codex/config.toml")}\n# for CI\nx = 1\n\n[mcp_servers.toolcrib.env]\nA = "b"\n\n${next}`,
  );
  await init(repository, ["--remove"]);
  expect(repository.read(".codex/config.toml")).toBe(next);
});

test("a file that cannot be written, or a misnamed agent-tools.yml, is named while the rest is done", async () => {
  const repository = makeRepository({ ".codex": "a file", "agent-tools.yml": "a: {command: git}" });
  expect(await init(repository)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(".mcp.json"),
    stderr: expect.stringMatching(/Rename it.*config.toml: It could not be written/s),
  });
  expect(repository.exists("agent-tools.yaml")).toBe(false);
});

test("Codex and Gemini are told the names of variables, never their values, and of later ones too", async () => {
  const repository = makeRepository({ ".codex/config.toml": "mcp_servers = { docs = { url = 'u' } } # inline\n" });
  const machine = pathWith("toolcrib");
  await init(repository, ALL, { env: { ...machine.env, GH_TOKEN: "the-value" } });
  repository.write("agent-tools.yaml", "x: {command: x, env: [X_TOKEN]}\n");
  expect((await toolcrib(repository.root, ["doctor"], machine)).stdout).toMatch(
    /config.toml is out of date.\n +Fix: Run toolcrib init --host codex/,
  );
  await init(repository);
  expect(parseToml(repository.read(".codex/config.toml")).mcp_servers).toMatchObject({
    docs: { url: "u" },
    toolcrib: { env_vars: expect.arrayContaining(["GH_TOKEN", "X_TOKEN"]) },
  });
  expect(repository.read(".codex/config.toml")).toContain("# inline");
  expect(JSON.parse(repository.read(".gemini/settings.json")).mcpServers.toolcrib.env).toMatchObject({
    GH_TOKEN: "$GH_TOKEN",
    X_TOKEN: "$X_TOKEN",
  });
  expect(JSON.stringify(treeOf(repository))).not.toContain("the-value");
});

test("a dry run does not print a neighbouring entry's token", async () => {
  const repository = makeRepository({
    ".mcp.json": '{"mcpServers": {"a": {"args": ["--api-key", "literal-value"], "env": {"API_KEY": "literal-value"}}}}',
  });
  expect((await init(repository, [...ALL, "--dry-run"])).stdout).not.toContain("literal-value");
});

test("the starter has the defaults and what is both installed and used, and meets the shipped schema", async () => {
  const repository = makeRepository({
    "infra/main.tf": "",
    "Cargo.toml": "",
    Makefile: "# let go of it\nx:\n\tcurl u | jq .a\n",
  });
  await init(repository, ALL, pathWith("terraform", "jq", "docker", "go"));
  const starter = parseYaml(repository.read("agent-tools.yaml"));
  expect(Object.keys(starter)).toEqual(["github", "gitlab", "atlassian", "terraform", "jq"]);
  expect((await toolcrib(repository.root, ["discover"])).stderr).toBe("");
  const meets = (name, value) =>
    new Validator(JSON.parse(readFileSync(`${PROJECT}dist/schemas/${name}.schema.json`, "utf8"))).validate(value).valid;
  expect([meets("agent-tools", starter), meets("agent-tools", { a: { name: "No command" } })]).toEqual([true, false]);
  expect([
    meets("ai-workspace", { tools: { show_unavailable: true }, other: {} }),
    meets("ai-workspace", { retention: { days: 0 } }),
  ]).toEqual([true, false]);
  expect(repository.exists(/\$schema=(.*)/.exec(repository.read("agent-tools.yaml"))[1])).toBe(true);
});

describe("--local", () => {
  test.each([
    ["nothing", {}],
    ["host config", LIVED_IN],
  ])("where %s is tracked, git status stays clean, and --remove leaves no trace", async (_what, files) => {
    const repository = makeRepository(files);
    const before = [treeOf(repository), repository.read(".git/info/exclude")];
    expect((await init(repository, [...ALL, "--local"])).code).toBe(0);
    expect(repository.git("status", "--porcelain")).toBe("");
    expect(repository.read(".claude/settings.local.json")).toContain("toolcrib hook claude");
    expect((await init(repository, [...ALL, "--local"])).stdout).toContain("Nothing to change.");
    await init(repository, ["--local", "--remove"]);
    expect([treeOf(repository), repository.read(".git/info/exclude")]).toEqual(before);
  });

  test("where a host has only a tracked file to offer, it says what to do by hand", async () => {
    const { stdout } = await init(makeRepository(LIVED_IN), ["--host", "claude", "--local"]);
    expect(stdout).toMatch(/Git tracks .mcp.json.*claude mcp add --scope local/);
  });

  test("it stays clean through a linked folder, a ! line in .gitignore, and a removal in another worktree", async () => {
    const repository = makeRepository({ "cfg/mcp.json": "{}", ".gitignore": ".vscode/*\n!.vscode/mcp.json\n" });
    symlinkSync("cfg", repository.path(".codex"));
    repository.write(".cursor/keep", "");
    symlinkSync("../cfg/mcp.json", repository.path(".cursor/mcp.json"));
    repository.git("add", "--all");
    repository.git("commit", "--quiet", "--message=Links");
    const side = { root: makeFolder().path("side") };
    repository.git("worktree", "add", "--quiet", side.root);
    for (const checkout of [repository, side]) await init(checkout, [...ALL, "--local"]);
    await init(side, ["--local", "--remove"]);
    expect(repository.git("status", "--porcelain")).toBe("");
  });

  test("a later init for everyone lets git see the files", async () => {
    const repository = makeRepository();
    await init(repository, ["--host", "claude", "--local"]);
    await init(repository, ["--host", "claude"]);
    expect(repository.git("status", "--porcelain", "--untracked-files=all")).toMatch(
      /\.claude\/settings.json.*\.mcp.json.*agent-tools.yaml/s,
    );
    expect(repository.git("status", "--porcelain", "--untracked-files=all")).not.toContain("local");
  });
});

describe("doctor", () => {
  async function faults(repository, machine) {
    const { code, stdout } = await toolcrib(repository.root, ["doctor", "--json"], machine);
    const findings = JSON.parse(stdout).findings.filter(({ status }) => status !== "ok");
    expect(code).toBe(findings.some(({ status }) => status === "error") ? 1 : 0);
    return findings.map(({ subject, message, fix }) => `${subject}: ${message} | ${fix}`);
  }

  test("names each fault with its fix", async () => {
    const repository = makeRepository();
    await init(repository, ["--host", "claude,cursor"]);
    repository.write("agent-tools.yaml", "a:\n  command: git status\n  nmae: A\n");
    repository.write(".mcp.json", "{}");
    repository.write(".cursor/mcp.json", "{");
    repository.write(".git/toolcrib/store.db", "this is not a database, and long enough to be looked at");
    expect(await faults(repository, pathWith("gemini"))).toEqual(
      [
        /^PATH: .*npm install -g/,
        /^agent-tools.yaml:3: .*Did you mean "name"/,
        /^agent-tools.yaml:2: .*one name.*Did you mean "git"/,
        /^store: The store .*moving it aside/,
        /^.cursor\/mcp.json:1: It is not valid JSON/,
        /^Claude Code: .mcp.json has no server .*init --host claude/,
        /^Gemini CLI: .*not wired.*init --host gemini/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test("notices wiring that someone has changed", async () => {
    const repository = makeRepository();
    await init(repository, ["--host", "claude,codex,opencode"]);
    const edits = [
      [".mcp.json", '"serve"', '"srve"'],
      [".codex/hooks.json", "hook codex", "hook cursor"],
      ["opencode.json", '"type"', '"enabled": false, "type"'],
    ];
    for (const [file, old, fresh] of edits) repository.write(file, repository.read(file).replace(old, fresh));
    expect((await faults(repository, pathWith("toolcrib"))).join("\n")).toMatch(
      /not run "toolcrib serve".*\n.*not run "toolcrib hook codex".*\n.*switched off/,
    );
  });

  test("really starts the toolcrib that hosts will", async () => {
    const repository = makeRepository();
    await init(repository, ["--host", "claude"]);
    const machine = pathWith();
    machine.bin.write("toolcrib", "#!/bin/sh\necho broken install >&2; exit 9\n", 0o755);
    expect(await faults(repository, machine)).toEqual([
      expect.stringMatching(/^portal: .*broken install/),
      expect.stringMatching(/hook did not refuse.*broken install/),
      expect.stringMatching(/hook exited with 9/),
    ]);
  });
});
