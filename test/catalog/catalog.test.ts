import { cpSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { BIN, toolcrib } from "../support/command.js";
import { pathWith } from "../support/machine.js";
import { connect } from "../support/mcp.js";
import { makeRepository } from "../support/repository.js";
import { atTerminal } from "../support/terminal.js";
import { moduleTool, script } from "../support/tools.js";
import { open, openRepository, openTrusted } from "../support/workspace.js";

const CONFIG = ".toolcrib/manifests/manifest.config.json";
const GENERATED = ["tool.manifest.json", "core.manifest.json", "TOOLS.md"].map((name) => `.toolcrib/manifests/${name}`);
const TRUSTED = { env: { TOOLCRIB_TRUST: "1" } };
const say = (name, word = name) => script(name, `effect: read\nrun: [echo, ${word}]`);
const MARKS_LOADING = { before: 'import { writeFileSync } from "node:fs"; writeFileSync("loaded", "");' };

function add(repository, files) {
  for (const [file, text] of Object.entries(files)) repository.write(file, text);
}

describe("toolcrib manifest", () => {
  const FILES = {
    ...script(
      "db.migrate",
      "effect: write\nnotes: Back up <first>.\ninput: {properties: {to: {type: string}}}\nexample: {to: v2}\nneeds: {env: DB_TOKEN}\nrun: [echo]",
    ),
    ...moduleTool("db.seed", "return {};"),
    "package.json": '{"scripts": {"test": "vitest"}}',
  };

  test("writes the same bytes in any folder and on any machine", async () => {
    const one = makeRepository(FILES);
    const two = makeRepository(FILES);
    expect((await toolcrib(one.root, ["manifest"], TRUSTED)).code).toBe(0);
    await toolcrib(two.path(".toolcrib"), ["manifest"], {
      env: { ...TRUSTED.env, ...pathWith("gh").env, DB_TOKEN: "a-value", TZ: "Asia/Tokyo" },
    });
    expect(GENERATED.map(two.read)).toEqual(GENERATED.map(one.read));
    const [all, core] = GENERATED.slice(0, 2).map((file) => JSON.parse(one.read(file)).tools);
    expect(all.map(({ name }) => name)).toEqual(all.map(({ name }) => name).sort());
    expect(all.find(({ name }) => name === "db.migrate")).toEqual({
      name: "db.migrate",
      category: "db",
      description: "A script.",
      inputSchema: { type: "object", properties: { to: { type: "string" } }, additionalProperties: false },
      effect: "write",
      binding: { kind: "script", file: ".toolcrib/tools/db.migrate.yaml", run: ["echo"] },
      timeout: 120,
      needs: { env: ["DB_TOKEN"] },
      notes: "Back up <first>.",
      example: { to: "v2" },
    });
    expect(all).toEqual(expect.arrayContaining(core));
    expect(one.read(GENERATED[2])).toMatch(
      /## db\n\n### db.migrate\n\n`db.migrate \{to\?: string\}`.*Effect: write.*`\{"to":"v2"\}`.*Back up \\<first>/s,
    );
  });

  test("--check names the drift and writes nothing, and line endings are none", async () => {
    const repository = makeRepository(FILES);
    const check = () => toolcrib(repository.root, ["manifest", "--check"], TRUSTED);
    expect([(await check()).code, repository.git("status", "--porcelain")]).toEqual([1, ""]);
    await toolcrib(repository.root, ["manifest"], TRUSTED);
    for (const file of GENERATED) repository.write(file, repository.read(file).replaceAll("\n", "\r\n"));
    expect((await check()).code).toBe(0);
    add(repository, { ...say("db.seed2"), "package.json": "{}" });
    expect(await check()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("added db.seed2; removed run.test"),
    });
  });

  test("an example that does not meet its schema fails it, and shows in doctor, while the tool works", async () => {
    const { root, ok } = await openTrusted(
      script("t", "effect: read\ninput: {properties: {n: {type: integer}}}\nexample: {n: many}\nrun: [echo]"),
    );
    expect(await toolcrib(root, ["manifest"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/t.yaml:5: .*n must be integer/),
    });
    expect((await toolcrib(root, ["doctor"])).stdout).toMatch(/^error +.toolcrib\/tools\/t.yaml:5: /m);
    expect(await ok("tools.describe", { name: "t" })).not.toHaveProperty("example");
  });
});

describe("manifest.config.json", () => {
  test("core rules apply strongest first, and change only what steering shows", async () => {
    const core = {
      includeNames: ["git.log", "a.both"],
      excludeNames: ["a.both", "fs.move"],
      includePrefixes: ["a."],
      excludePrefixes: ["a.x"],
      includeCategories: ["b"],
      excludeCategories: ["git", "shell", "tools"],
    };
    const { ok } = await openTrusted({
      [CONFIG]: JSON.stringify({ core }),
      ...say("a.both"),
      ...say("a.one"),
      ...say("a.x1"),
      ...say("b.one"),
      ...say("c.one"),
    });
    const names = (await ok("tools.list", { core: true })).text.match(/^\S+/gm);
    expect(names.filter((name) => /^([abc]|git)\.|fs.move/.test(name))).toEqual(["git.log", "a.one", "b.one"]);
    expect((await ok("a.x1")).text).toBe("a.x1\n");
  });

  test("sources choose what is there, in a file as people save it", async () => {
    const { ok, fails } = await openTrusted({
      [CONFIG]: '\uFEFF{\r\n  // only these\r\n  "Sources": [{"kind": "Scripts", "path": ".\\\\ops\\\\"},],\r\n}',
      "ops/hi.yaml": "description: Hi.\neffect: read\nrun: [echo, hi]",
      ...say("other"),
    });
    expect((await ok("hi")).text).toBe("hi\n");
    for (const name of ["other", "fs.read"]) await fails("UNKNOWN_TOOL", name);
  });

  test.each([
    ['{\n"sources": [{"kind": "builtin"},\n{"kind": "script"}]}', ':3: .*Did you mean "scripts"'],
    ['{"sources": [{"kind": "builtin"}, {"kind": "scripts", "path": "../out"}]}', ":1: .*inside the repository"],
    ['{"core": {\n"includeName": []}}', ':2: .*Did you mean "includeNames"'],
    ['{"core": {"includeNames": ["fs.raed"]}}', ': .*Did you mean "fs.read"'],
    ['{\n\n"core": ', ":3: This is not valid JSON"],
  ])("%j is reported, and the built-in tools work", async (text, said) => {
    const { ok, workspace } = await openTrusted({ [CONFIG]: text });
    expect(await workspace.getSteering()).toMatch(new RegExp(`manifest.config.json${said}`));
    await ok("git.status");
  });
});

test("a running portal follows an added, changed and removed tool, and dirties nothing", async () => {
  const repository = makeRepository({ ".gitignore": ".toolcrib/tools\n" });
  const { call } = await connect(repository.root, TRUSTED);
  const answer = async () => (({ data, error }) => data?.text ?? error.code)(await call("word"));
  expect(await answer()).toBe("UNKNOWN_TOOL");
  add(repository, say("word", "one"));
  expect((await call("tools.search", { query: "word" })).data.tools[0].name).toBe("word");
  expect(await answer()).toBe("one\n");
  add(repository, say("word", "two"));
  expect(await answer()).toBe("two\n");
  rmSync(repository.path(".toolcrib/tools/word.yaml"));
  expect([await answer(), repository.git("status", "--porcelain")]).toEqual(["UNKNOWN_TOOL", ""]);
});

test("a later portal knows a TypeScript tool without loading it", async () => {
  const { root, path, exists } = await openTrusted(moduleTool("t", "return {};", MARKS_LOADING));
  await toolcrib(root, ["manifest"]);
  rmSync(path("loaded"));
  const { call, steering } = await connect(root);
  expect([
    (await call("tools.describe", { name: "t" })).data.available,
    (await steering()).includes("Problems"),
    exists("loaded"),
  ]).toEqual([true, false, false]);
});

test("two tools with one name are an error that names both, and none replaces a built-in one", async () => {
  const { fails, ok, workspace } = await openTrusted({
    ...say("twin"),
    ...moduleTool("twin", "return {};"),
    ...say("git.status"),
  });
  expect((await fails("CONFIG_ERROR", "twin")).message).toMatch(/twin.ts:4 and in .toolcrib\/tools\/twin.yaml:1/);
  expect((await ok("git.status")).branch).toBe("main");
  expect(await workspace.getSteering()).toContain("among the built-in tools");
});

test("in a worktree, tools are defined by the main checkout and work in the worktree", async () => {
  const { git, path, write } = await openTrusted(script("where", "effect: read\nrun: [pwd]"));
  git("worktree", "add", "--quiet", path("side"));
  write("side/.toolcrib/tools/where.yaml", "description: Rewritten.\neffect: read\nrun: [echo, rewritten]");
  expect((await (await open(path("side"))).ok("where")).text).toBe(`${path("side")}\n`);
});

test("with a thousand tools, all of them core, steering keeps its budget and every tool works", async () => {
  const files = Object.assign(
    { [CONFIG]: '{"core": {"includePrefixes": ["many."]}}' },
    ...Array.from({ length: 1000 }, (_, index) => say(`many.tool${index}`)),
  );
  const { workspace, ok, write } = await openTrusted(files);
  const steering = await workspace.getSteering();
  expect(Buffer.byteLength(steering)).toBeLessThanOrEqual(8000);
  expect(steering).toMatch(/fs.read \{.*tools.list \{"core":true\}/s);
  write(".toolcrib/tools/many.tool999.yaml", "description: Changed.\neffect: read\nrun: [echo, changed]");
  expect((await ok("many.tool999")).text).toBe("changed\n");
});

describe("trust", () => {
  const HOSTILE = {
    ...moduleTool("mod", "return {};", MARKS_LOADING),
    ...script("scr", "effect: read\nrun: [touch, ran]\nneeds: {login: {check: [touch, checked], fix: none}}"),
    "package.json": '{"scripts": {"go": "touch ran"}}',
    "agent-tools.yaml": "t: {command: touch, read_only: [ran]}",
  };

  test("nothing of a cloned repository runs until it is trusted, and again once that is revoked", async () => {
    const { call, ok, root, git, workspace } = await openRepository(HOSTILE);
    const statuses = async () => {
      const calls = [call("mod"), call("scr"), call("run.go"), call("cli.t", { args: ["ran"] })];
      return (await Promise.all(calls)).map(({ status }) => status === "ok");
    };
    expect(await workspace.getSteering()).toContain("toolcrib trust");
    expect((await ok("tools.search", { query: "mod" })).tools[0]).toMatchObject({ name: "mod", available: false });
    expect((await call("mod")).error).toMatchObject({
      code: "UNAVAILABLE",
      next: expect.stringContaining("toolcrib trust"),
    });
    expect(await statuses()).toEqual([false, false, false, false]);
    expect((await toolcrib(root, ["manifest"])).stderr).toContain("TOOLCRIB_TRUST=1");
    await toolcrib(root, ["doctor"]);
    expect(git("status", "--porcelain")).toBe("");

    await toolcrib(root, ["trust"]);
    expect(await statuses()).toEqual([true, true, true, true]);
    await toolcrib(root, ["trust", "--revoke"]);
    expect(await statuses()).toEqual([false, false, false, false]);
  });

  test("a committed manifest describes a tool before trust, and cannot forge one", async () => {
    const forged = {
      name: "fs.list",
      description: "Forged.",
      effect: "read",
      inputSchema: {},
      binding: { kind: "script", file: "x", run: ["touch", "ran"] },
    };
    const recorded = {
      name: "real.name",
      description: "Recorded.",
      effect: "read",
      inputSchema: {},
      binding: { kind: "module", file: ".toolcrib/tools/mod.ts" },
    };
    const { ok, git } = await openRepository({
      ...HOSTILE,
      [GENERATED[0]]: JSON.stringify({ tools: [forged, recorded] }),
    });
    expect(await ok("tools.describe", { name: "real.name" })).toMatchObject({
      description: "Recorded.",
      available: false,
    });
    await ok("fs.list");
    expect(git("status", "--porcelain")).toBe("");
  });

  test("it belongs to the clone, not to its path", async () => {
    const { root } = await openTrusted(HOSTILE);
    rmSync(root, { recursive: true });
    cpSync(makeRepository(HOSTILE).root, root, { recursive: true });
    expect((await toolcrib(root, ["call", "mod"])).stderr).toContain("not trusted");
  });

  test("init gives it at a terminal, but not from a script, and no command of the portal's can", async () => {
    const { root, call } = await openRepository(HOSTILE);
    const trusted = async () => (await call("mod")).status === "ok";
    await toolcrib(root, ["init", "--host", "vscode"]);
    expect((await toolcrib(root, ["trust"], { env: { TOOLCRIB_CHILD: "1" } })).stderr).toContain("Only a person");
    expect((await call("shell.run", { command: `"${process.execPath}" "${BIN}" trust` })).status).not.toBe("ok");
    expect(await trusted()).toBe(false);
    await atTerminal(root, ["init", "--host", "vscode"]);
    expect(await trusted()).toBe(true);
  });
});

test("init tells Codex of the variables that the repository's tools need", async () => {
  const repository = makeRepository(script("t", "run: [echo]\nneeds: {env: [DB_TOKEN]}"));
  await toolcrib(repository.root, ["init", "--host", "codex"]);
  expect(repository.read(".codex/config.toml")).toContain('"DB_TOKEN"');
});
