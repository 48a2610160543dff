import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { which } from "../../src/base/process/which.js";
import { PROJECT, toolcrib } from "../support/command.js";
import { pathWith } from "../support/machine.js";
import { makeFolder, makeRepository } from "../support/repository.js";
import { openRepository } from "../support/workspace.js";

const GOLDENS = process.env.DISCOVERY_GOLDENS ?? join(PROJECT, "../shared/discovery");

test("the output matches ai-workspace-template's, byte for byte", async ({ skip }) => {
  skip(!existsSync(GOLDENS), "needs that project's inputs and outputs; set DISCOVERY_GOLDENS to their folder");
  const cases = readdirSync(GOLDENS).filter((name) => existsSync(join(GOLDENS, name, "expected.xml")));
  expect(cases.length).toBeGreaterThan(0);
  for (const name of cases) {
    const { root } = makeRepository();
    for (const file of readdirSync(join(GOLDENS, name))) cpSync(join(GOLDENS, name, file), join(root, file));
    const { stdout } = await toolcrib(root, ["discover"], pathWith("gh", "glab", "acli"));
    expect(stdout, name).toBe(readFileSync(join(root, "expected.xml"), "utf8"));
  }
});

test("a command is looked up, never run, and must be an executable file", async () => {
  const machine = pathWith("real");
  machine.bin.write("plain", "");
  mkdirSync(machine.bin.path("folder"));
  const repository = makeRepository({
    "sub/keep": "",
    "ai-workspace.toml": "\uFEFF[tools]\r\nshow_unavailable = true\r\n",
    "agent-tools.yaml":
      "a: {command: real, instructions: Use it}\nb: {command: plain, instructions: Hidden}\nc: {command: folder}\nd: {command: ./own}\n",
  });
  repository.write("own", "", 0o755);
  expect(
    (await toolcrib(repository.path("sub"), ["discover"], machine)).stdout.replace(
      /\s*<description><\/description>/g,
      "",
    ),
  ).toBe(`<available-tools>
  <tool id="a">
    <name>a</name>
    <instructions>
      Use it
    </instructions>
  </tool>
  <tool id="b" available="false">
    <name>b</name>
  </tool>
  <tool id="c" available="false">
    <name>c</name>
  </tool>
  <tool id="d">
    <name>d</name>
  </tool>
</available-tools>
`);
  expect(machine.bin.exists("ran")).toBe(false);
});

test("on Windows, PATHEXT decides what is a program", () => {
  const bin = makeFolder({ "gh.cmd": "", "glab.txt": "", acli: "" });
  const find = (command) =>
    which(command, { cwd: "/", platform: "win32", env: { Path: `/none;${bin.root}`, PATHEXT: ".EXE;.CMD" } });
  expect(["gh", "gh.cmd", "glab", "acli"].map(find)).toEqual([
    bin.path("gh.cmd"),
    bin.path("gh.cmd"),
    undefined,
    undefined,
  ]);
});

test("without the file the defaults apply, and with an empty one nothing does", async () => {
  const repository = makeRepository();
  const machine = pathWith("gh", "acli");
  expect(
    JSON.parse((await toolcrib(repository.root, ["discover", "--json"], machine)).stdout).tools.map(({ id }) => id),
  ).toEqual(["atlassian", "github"]);
  repository.write("agent-tools.yaml", "# none\n");
  expect(await toolcrib(repository.root, ["discover"], machine)).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("problems go to stderr, and the good entries still appear", async () => {
  const { root } = makeRepository({
    "agent-tools.yaml": "a:\n  comand: git\nb:\n  command: git\n",
    "ai-workspace.toml": "[tools]\nshow_unavailable = True\n",
  });
  const { code, stdout, stderr } = await toolcrib(root, ["discover"]);
  expect([code, stdout.match(/id="\w"/g)]).toEqual([0, ['id="b"']]);
  expect(stderr).toMatch(/ai-workspace.toml:2: .*lower case.*agent-tools.yaml:2: .*Did you mean "command"/s);
});

test("the tools found appear in steering", async () => {
  vi.stubEnv("PATH", pathWith("jq").env.PATH);
  const { workspace } = await openRepository({
    "agent-tools.yaml": "jq: {command: jq, description: Filters JSON.}\nnope: {command: nope}\n",
  });
  const steering = await workspace.getSteering();
  vi.unstubAllEnvs();
  expect(steering).toContain("- jq: jq. Filters JSON.");
  expect(steering).not.toContain("nope");
});

describe("the hook", () => {
  const nested = (stdout) => {
    expect(JSON.parse(stdout)).toEqual({
      hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: expect.any(String) },
    });
    return JSON.parse(stdout).hookSpecificOutput.additionalContext;
  };
  const only = (key) => (stdout) => {
    expect(Object.keys(JSON.parse(stdout))).toEqual([key]);
    return JSON.parse(stdout)[key];
  };
  const TEXT_OF = {
    claude: nested,
    codex: nested,
    gemini: nested,
    copilot: only("additionalContext"),
    cursor: only("additional_context"),
    opencode: (stdout) => stdout.trimEnd(),
  };

  test.each(Object.entries(TEXT_OF))(
    "for %s prints the block and one pointer, and names a fault in the same shape",
    async (host, textOf) => {
      const repository = makeRepository({
        "agent-tools.yaml": 'vcs: {command: git, description: "a <b> & \\"c\\""}\n',
      });
      const hook = async (...before) => {
        const { code, stdout, stderr } = await toolcrib(repository.root, [...before, "hook", host]);
        expect([code, stderr]).toEqual([0, ""]);
        return textOf(stdout);
      };
      const block = (await toolcrib(repository.root, ["discover"])).stdout;
      const text = await hook();
      expect([text.slice(0, block.length), text.slice(block.length)]).toEqual([
        block,
        expect.stringMatching(/^[^\n]*get_steering[^\n]*$/),
      ]);
      expect(await hook()).toBe(text);
      repository.write("agent-tools.yaml", "vcs: [unclosed\n");
      expect(await hook()).toMatch(/get_steering.*\n.*agent-tools.yaml:1: This is not valid YAML/);
      expect(await hook("-C", "nowhere")).toContain("nowhere is not a folder");
    },
  );

  test("an unknown host is named, and blocks nothing", async () => {
    expect(await toolcrib(makeFolder().root, ["hook", "emacs"])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('no hook for "emacs"'),
    });
  });

  test("past a host's cap it shortens, and says how to get the rest", async () => {
    const entries = Array.from(
      { length: 20 },
      (_, index) => `t${index}: {command: git, description: Whole., instructions: ${"word ".repeat(500)}}`,
    );
    const { root } = makeRepository({ "agent-tools.yaml": entries.join("\n") });
    const text = nested((await toolcrib(root, ["hook", "claude"])).stdout);
    expect(text.length).toBeLessThanOrEqual(10_000);
    expect(text.match(/<description>Whole.</g)).toHaveLength(20);
    expect(text).toMatch(/word.*…\n.*<\/available-tools>\n.*toolcrib discover.*\n.*get_steering/s);
    expect((await toolcrib(root, ["hook", "opencode"])).stdout).not.toContain("…");
  });

  test("Claude's hook is silent in Cursor, where Cursor's own runs too", async () => {
    const { root } = makeRepository();
    const inCursor = { env: { CURSOR_PROJECT_DIR: root } };
    expect((await toolcrib(root, ["hook", "claude"], inCursor)).stdout).toContain("get_steering");
    await toolcrib(root, ["init", "--host", "cursor"]);
    expect((await toolcrib(root, ["hook", "claude"], inCursor)).stdout).toBe("{}\n");
  });
});
