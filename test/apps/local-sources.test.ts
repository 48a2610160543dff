import { chmodSync, statSync, symlinkSync } from "node:fs";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { toolcrib } from "../support/command.js";
import { guarded } from "../support/guarded.js";
import { makeFolder } from "../support/repository.js";
import { CONFIG, LOCAL_CONFIG, unruly, variable } from "../support/upstream.js";

const json = JSON.stringify;
const DATABASE = { command: "db", args: ["-u", "app", "-p", "hunter2"] };
const hostFile = (servers) => json({ mcpServers: servers });
const own = (entry, more = {}) => json({ sources: [{ kind: "mcp", name: "mine", ...entry }], ...more });
const untrusted = (files = {}) => guarded("", files, { trusted: false });
const serversIn = ({ read }, file) => parse(read(file)).sources.filter(({ kind }) => kind === "mcp");

test.each([
  ["ignored", { ".gitignore": ".mcp.json\n" }, () => {}],
  ["not yet added", {}, () => {}],
  ["marked skip-worktree", { ".mcp.json": "{}" }, ({ git }) => git("update-index", "--skip-worktree", ".mcp.json")],
  ["marked as unchanged", { ".mcp.json": "{}" }, ({ git }) => git("update-index", "--assume-unchanged", ".mcp.json")],
  ["in a repository that un-ignores the manifests", { ".gitignore": ".mcp.json\n!.toolcrib/**\n" }, () => {}],
  [
    "a tracked link to a file outside",
    {},
    ({ path, git }) => {
      symlinkSync(makeFolder({ "mcp.json": "{}" }).path("mcp.json"), path(".mcp.json"));
      git("add", ".mcp.json");
    },
  ],
])("a server from a file that is %s goes to a private file that git ignores", async (_how, files, prepare) => {
  const repository = await untrusted(files);
  const { cli, write, read, git, exists, path } = repository;
  prepare(repository);
  write(".mcp.json", hostFile({ db: DATABASE }));
  expect([(await cli("import", "--dry-run")).stdout, exists(LOCAL_CONFIG)]).toEqual([
    expect.stringContaining(`would change: ${LOCAL_CONFIG}`),
    false,
  ]);
  const { code, stdout } = await cli("import");
  expect([code, exists(CONFIG), statSync(path(LOCAL_CONFIG)).mode & 0o777]).toEqual([0, false, 0o600]);
  expect(parse(read(LOCAL_CONFIG)).sources).toEqual([{ kind: "mcp", name: "db", from: ".mcp.json", ...DATABASE }]);
  expect(stdout + git("status", "--short", "--untracked-files=all")).not.toMatch(/hunter2|\?\? .*local\.json/);
  const before = read(LOCAL_CONFIG);
  await cli("import");
  expect(read(LOCAL_CONFIG)).toBe(before);
});

test("a server that a tracked file has too comes from that file", async () => {
  const repository = await untrusted({ ".cursor/mcp.json": hostFile({ db: { command: "db" } }) });
  repository.write(".mcp.json", hostFile({ db: DATABASE, notes: { command: "notes" } }));
  await repository.cli("import", "--move");
  expect(serversIn(repository, CONFIG)).toEqual([{ kind: "mcp", name: "db", command: "db", from: ".cursor/mcp.json" }]);
  expect(serversIn(repository, LOCAL_CONFIG)).toMatchObject([{ name: "notes" }]);
  expect(parse(repository.read(".mcp.json")).mcpServers).toEqual({ db: DATABASE });
});

test("--move leaves the team's entry for a server that only this person has imported", async () => {
  const files = { ".mcp.json": hostFile({ mine: DATABASE }) };
  const { cli, write, read } = await untrusted(files);
  write(LOCAL_CONFIG, own(DATABASE));
  expect((await cli("import", "--move")).stdout).toContain("To share it");
  expect(read(".mcp.json")).toBe(files[".mcp.json"]);
});

test("import writes nothing to a local file that git tracks", async () => {
  const { cli, write, read } = await untrusted({ [LOCAL_CONFIG]: "{}" });
  write(".mcp.json", hostFile({ db: DATABASE }));
  expect([(await cli("import")).stderr, read(LOCAL_CONFIG)]).toEqual([expect.stringContaining("git rm"), "{}"]);
});

test("import in a worktree writes the main checkout's local file, and outside git it leaves a .gitignore", async () => {
  const { git, exists } = await untrusted();
  const worktree = makeFolder();
  git("worktree", "add", "--quiet", worktree.root);
  const plain = makeFolder();
  for (const folder of [worktree, plain]) {
    folder.write(".mcp.json", hostFile({ db: DATABASE }));
    await toolcrib(folder.root, ["import"]);
  }
  expect([exists(LOCAL_CONFIG), worktree.exists(LOCAL_CONFIG), git("status", "--short")]).toEqual([true, false, ""]);
  plain.git("init", "--quiet");
  expect(plain.git("check-ignore", LOCAL_CONFIG)).toBe(LOCAL_CONFIG);
});

test("a running portal follows the local file, and a fault in it costs only that source", async () => {
  const { write, ok, fails, workspace } = await guarded();
  await fails("UNKNOWN_TOOL", "mine.echo");
  write(LOCAL_CONFIG, `\uFEFF// Mine\r\n${own(unruly().entry).replace("]}", "],\r\n}")}\r\n`);
  expect((await ok("mine.echo", { message: "hi" })).text).toBe("hi");
  write(CONFIG, json({ sources: [{ kind: "builtin" }, { kind: "mcp", name: "mine", ...unruly().entry }] }));
  write(LOCAL_CONFIG, `{"sources": [\n"hunter2",\n${json({ kind: "mcp", name: "mine", command: "db" })}]}`);
  const steering = await workspace.getSteering();
  expect(steering).toMatch(/local\.json:2: A source's kind.*local\.json:3: Two MCP servers/s);
  expect(steering).not.toContain("hunter2");
  await ok("mine.echo");
});

test("local sources change no committed file, and never fail manifest --check", async () => {
  const { cli, write, git, ok } = await guarded("", { ".gitignore": "*.local.json\nprivate\n" });
  const generate = async () => [(await cli("init", "--host", "codex,gemini")).code, (await cli("manifest")).code];
  await generate();
  git("add", "--all");
  git("commit", "--quiet", "--message=Set up");
  write("private/greet.yaml", "description: Greet.\neffect: read\nrun: [echo, hi]\n");
  const sources = [
    { kind: "scripts", path: "private" },
    { kind: "mcp", name: "mine", ...unruly("", { MINE: variable("MY_VARIABLE:-x") }).entry },
    { kind: "mcp", name: "gone", command: "no-such-server" },
    { kind: "nonsense" },
  ];
  write(LOCAL_CONFIG, json({ sources, core: { includeNames: ["greet"], excludeNames: ["fs.read"] } }));
  await ok("mine.echo");
  const core = json(await ok("tools.list", { core: true }));
  expect([core.includes("greet"), core.includes("fs.read")]).toEqual([true, false]);
  expect([await generate(), (await cli("manifest", "--check")).code]).toEqual([[0, 0], 0]);
  expect(git("status", "--short")).toBe("");
});

test("a local server's changed tool asks until toolcrib manifest records it", async () => {
  const server = unruly();
  const { cli, write, ok, asks, read } = await guarded();
  write(LOCAL_CONFIG, own(server.entry));
  await ok("mine.echo");
  server.offer([{ name: "fresh", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }]);
  await ok("mine.announce");
  await asks("mine.fresh");
  expect((await cli("manifest")).stdout).toContain("mine for you alone");
  await ok("mine.fresh");
  expect(read(".toolcrib/manifests/tool.manifest.json")).not.toContain("mine.fresh");
});

test("doctor starts local servers, and warns while others could see the file", async () => {
  const { cli, write, path } = await guarded();
  write(LOCAL_CONFIG, own(unruly().entry));
  chmodSync(path(LOCAL_CONFIG), 0o644);
  const { stdout } = await cli("doctor");
  expect(stdout).toMatch(/Git does not ignore it.*Other users may read it/s);
  expect(stdout).toMatch(/server mine.*It lists its tools/);
  write(".gitignore", "*.local.json\n");
  chmodSync(path(LOCAL_CONFIG), 0o600);
  expect((await cli("doctor")).stdout).not.toContain("local.json");
});
