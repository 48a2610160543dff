import { describe, expect, test, vi } from "vitest";
import { isInstalled, isRunning } from "../support/command.js";
import { pathWith } from "../support/machine.js";
import { moduleTool, script } from "../support/tools.js";
import { openTrusted } from "../support/workspace.js";

const ECHO = {
  "echo.cjs":
    'console.log(JSON.stringify({ argv: process.argv.slice(2), stdin: JSON.parse(require("fs").readFileSync(0, "utf8")) }));',
};

describe("a YAML tool", () => {
  const FIELDS = `effect: read
input:
  properties:
    to: {type: string}
    count: {type: integer, default: 3}
    force: {type: boolean}
    files: {type: array, items: {type: string}}
run: [node, echo.cjs, 1.10, [--to, "{to}"], "--count={count}", [--force, "{force?}"], {files}]`;

  test.each([
    [{}, ["1.10", "--count=3"]],
    [{ to: "", count: "0", force: false, files: [] }, ["1.10", "--to", "", "--count=0"]],
    [
      { to: "$(touch x); {count} $&", force: true, files: ["a b", "*"] },
      ["1.10", "--to", "$(touch x); {count} $&", "--count=3", "--force", "a b", "*"],
    ],
  ])("with %j gets its arguments as text, and its input on stdin", async (input, argv) => {
    const { ok } = await openTrusted({ ...ECHO, ...script("t", FIELDS) });
    expect(await ok("t", input)).toEqual({ argv, stdin: { ...input, count: Number(input.count ?? 3) } });
  });

  test("is validated, previewed and bounded like any other", async () => {
    const { fails, ok } = await openTrusted({
      ...ECHO,
      ...script("t", FIELDS),
      ...script("slow", "effect: read\ntimeout: 0.3\nrun: [sleep, 600]"),
    });
    expect((await fails("VALIDATION_ERROR", "t", { too: "x" })).message).toContain('Did you mean "to"');
    expect((await ok("t", { to: "a b" }, { dryRun: true })).preview).toContain("node echo.cjs 1.10 --to 'a b'");
    await fails("TIMEOUT", "slow");
  });

  test.each([
    ["echo '[1]'", { status: "ok", data: { text: "[1]\n" } }],
    ["echo '{oops'", { status: "ok", data: { text: "{oops\n" } }],
    [`echo '{"id": 9007199254740993, "n": 1}'`, { data: { id: "9007199254740993", n: 1 } }],
    ["echo no >&2; exit 4", { error: { code: "COMMAND_FAILED" }, stderr: "no\n", data: { exitCode: 4 } }],
  ])("that runs %s", async (code, envelope) => {
    const { call } = await openTrusted(script("t", `effect: read\nrun: [sh, -c, ${JSON.stringify(code)}]`));
    expect(await call("t")).toMatchObject(envelope);
  });

  test.each([
    ["efect: read\nrun: [ls]", 3, 'Did you mean "effect"'],
    ["effect: reed\nrun: [ls]", 3, 'Did you mean "read"'],
    ["run: ls -l | wc", 3, "list of arguments"],
    ['input: {properties: {name: {type: string}}}\nrun: [ls, "{nmae}"]', 4, 'Did you mean "name"'],
    ['input: {properties: {x: {type: string}}}\nrun: [bash, -ec, "echo {x}"]', 4, "would run as code"],
    ['input: {properties: {x: {type: string}}}\nrun: ["{x}"]', 4, "name of a program"],
    ["run: [ls]\ninput:\n  properties:\n    x:\n      type: strng", 7, 'Did you mean "string"'],
    ["run: [ls]\ninput:\n  properties:\n    x: {type: string, required: true}", 6, "list of names"],
    ["run: [ls]\ninput:\n  x: {type: string}", 4, "JSON Schema of an object"],
    ["run: [ls]\ninput: {properties: {x: {$ref: '#/$defs/gone'}}}", 4, "points to nothing"],
    ['input: {properties: {x: {type: string}}}\nrun: [bash, -o, errexit, -c, -e, "echo {x}"]', 4, "would run as code"],
    ['input: {properties: {to: {type: string}}}\nrun: [migrate, --to, "{to}", --dry-run]', 4, "next argument"],
    ['run: [deploy, "--env={environment}"]', 3, "does not declare"],
    ["run: [ls]\ninput: {properties: {v: {type: string, enum: [1.10]}}}", 4, "needs quotes"],
    ["run: [ls]\ntimeout: 5m", 4, "seconds"],
    ["run: [ls\n", 3, "not valid YAML"],
  ])("written as %j is reported at its line, and costs no other tool", async (fields, line, said) => {
    const { fails, ok, workspace } = await openTrusted({
      ...script("bad", fields),
      ...script("good", "effect: read\nrun: [echo, fine]"),
    });
    expect(await workspace.getSteering()).toMatch(new RegExp(`.toolcrib/tools/bad.yaml:${line}: .*${said}`));
    expect((await fails("CONFIG_ERROR", "bad")).message).toContain(said);
    expect((await ok("good")).text).toBe("fine\n");
  });

  test("reads the same with a BOM, CRLF and other letter case, and takes its name from its file", async () => {
    const { ok } = await openTrusted({
      ".toolcrib/tools/db/Say.YML":
        "\uFEFF# hi\r\nDescription: Says.\r\nEffect: Read\r\nRun:\r\n  - echo\r\n  - no\r\n",
    });
    expect((await ok("Say")).text).toBe("no\n");
  });
});

describe("a TypeScript tool", () => {
  test("runs with no build and no local toolcrib, and follows a change in what it imports", async () => {
    const fields =
      'effect: "read", input: z.object({ n: z.number().default(2), [field]: z.string().refine((text) => text !== "x", "Not x").optional() })';
    const { ok, fails, write, call, root } = await openTrusted({
      "lib/shared.ts": 'export enum Unit { Metre = "m" }\nexport const field: string = "old";',
      ".toolcrib/tools/plain.js": 'throw new Error("a script that must not be imported");',
      ...moduleTool("double", 'console.log("noise"); return { size: input.n * 2 + Unit.Metre, root: context.root };', {
        before: 'import { Unit, field } from "../../lib/shared.js";',
        fields,
      }),
    });
    expect(await call("double")).toMatchObject({ status: "ok", data: { size: "4m", root }, stderr: "noise\n" });
    expect((await fails("VALIDATION_ERROR", "double", { old: "x" })).message).toContain("Not x");
    await fails("VALIDATION_ERROR", "double", { fresh: "y" });
    write("lib/shared.ts", 'export enum Unit { Metre = "km" }\nexport const field = "fresh";');
    expect((await ok("double", { n: "5", fresh: "y" })).size).toBe("10km");
  });

  test.each([
    [
      'throw new ToolError("NOT_FOUND", "No such row.", { next: "List them." });',
      { error: { code: "NOT_FOUND", next: "List them." } },
    ],
    [
      'throw new Error("boom");',
      { error: { code: "COMMAND_FAILED", message: expect.stringMatching(/boom \(.toolcrib\/tools\/t.ts:7\)/) } },
    ],
    ["process.exit(0);", { error: { code: "COMMAND_FAILED" } }],
    [
      'setTimeout(() => { throw new Error("late"); }); await new Promise(() => {});',
      { error: { code: "COMMAND_FAILED" }, stderr: expect.stringContaining("late") },
    ],
    ["return { big: 1n };", { error: { message: expect.stringContaining("BigInt") } }],
    [
      'setInterval(() => {}, 1000); process.stdout.write("{\\"jsonrpc\\""); return "text";',
      { status: "ok", data: { text: "text" } },
    ],
    ['return { text: "x".repeat(3e6) };', { status: "ok", truncated: { totalBytes: 3e6 } }],
  ])("that does %s answers, and the portal lives on", async (code, envelope) => {
    const { call, ok } = await openTrusted(moduleTool("t", code));
    expect(await call("t")).toMatchObject(envelope);
    await ok("git.status");
  });

  test("that spins for ever is ended, and blocks no other call", async () => {
    const before = 'import { writeFileSync } from "node:fs";';
    const { workspace, ok, read } = await openTrusted(
      moduleTool("t", 'writeFileSync("pid", String(process.pid)); for (;;);', { before }),
    );
    const cancel = new AbortController();
    const calling = workspace.call({ tool: "t" }, { signal: cancel.signal });
    await vi.waitFor(() => expect(read("pid")).not.toBe(""), { timeout: 20_000 });
    await ok("git.status");
    cancel.abort();
    expect([(await calling).error.code, isRunning(read("pid"))]).toEqual(["CANCELLED", false]);
  });

  test("that breaks, exits or hangs while loading is reported, and the others work", async () => {
    const { ok, workspace } = await openTrusted({
      ...moduleTool("a-syntax", "", { before: "\nconst = 1;" }),
      ...moduleTool("b-throws", "", { before: 'throw new Error("at load");' }),
      ...moduleTool("c-exits", "", { before: "process.exit(3);" }),
      // This blocks its thread as a loop does, and leaves the core to other tests until the time is up.
      ...moduleTool("d-hangs", "", { before: "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);" }),
      ...moduleTool("e-effect", "", { fields: 'effect: "wrte", input: z.object({})' }),
      ...moduleTool("f-good", "return { fine: true };"),
    });
    const steering = workspace.getSteering();
    expect(await Promise.race([steering, ok("git.status")])).toMatchObject({ branch: "main" });
    for (const said of [
      /a-syntax.ts:3: /,
      /b-throws.ts:2: .*at load/,
      /c-exits.ts:1: .*code 3/,
      /d-hangs.ts:1: .*did not finish/,
      /e-effect.ts:6: .*"write"/,
    ]) {
      expect(await steering).toMatch(said);
    }
    expect(await ok("f-good")).toEqual({ fine: true });
  });

  test("follows a native module that it imports through the project's tsconfig paths", async () => {
    const { ok, fails, write } = await openTrusted({
      "tsconfig.json": '{"compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["src/*"]}}}',
      "src/stages.mjs": 'export const stages = ["dev"];',
      ...moduleTool("t", "return input;", {
        before: 'import { stages } from "@/stages.mjs";',
        fields: 'effect: "read", input: z.object({ stage: z.enum(stages) })',
      }),
    });
    await fails("VALIDATION_ERROR", "t", { stage: "prod" });
    write("src/stages.mjs", 'export const stages = ["dev", "prod"];');
    expect(await ok("t", { stage: "prod" })).toEqual({ stage: "prod" });
    write("lib/stages.mjs", 'export const stages = ["test"];');
    write("tsconfig.json", '{"compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["lib/*"]}}}');
    expect(await ok("t", { stage: "test" })).toEqual({ stage: "test" });
  });

  test("follows an import that is edited while it loads", async () => {
    const { ok } = await openTrusted({
      "stages.mjs": 'export const stages = ["dev"];',
      ...moduleTool("t", "return input;", {
        before: `import { writeFileSync } from "node:fs";
          import { stages } from "../../stages.mjs";
          if (stages.length === 1) writeFileSync("stages.mjs", 'export const stages = ["dev", "prod"];');`,
        fields: 'effect: "read", input: z.object({ stage: z.enum(stages) })',
      }),
    });
    await ok("tools.list");
    expect(await ok("t", { stage: "prod" })).toEqual({ stage: "prod" });
  });

  test("that is declared twice, or not exported, gives its fault to a call by its name", async () => {
    const tool = (name) => `defineTool({ name: "${name}", description: "D.", run() {} })`;
    const start = 'import { defineTool } from "toolcrib";\n';
    const { fails } = await openTrusted({
      ".toolcrib/tools/a.ts": `${start}export default [${tool("x.twin")}, ${tool("x.twin")}];`,
      ".toolcrib/tools/b.ts": start + tool("x.lost"),
    });
    expect((await fails("CONFIG_ERROR", "x.twin")).message).toContain("defined twice");
    expect((await fails("CONFIG_ERROR", "x.lost")).message).toContain("default export");
  });

  test("gives its own preview for a dry run, and does not run", async () => {
    const { ok } = await openTrusted(
      moduleTool("t", 'throw new Error("ran");', {
        fields: 'effect: "write", input: z.object({}), preview: () => "Would do it."',
      }),
    );
    expect((await ok("t", {}, { dryRun: true })).preview).toBe("Would do it.");
  });
});

describe("project scripts", () => {
  test.runIf(isInstalled("make"))("a Makefile's include is followed into a folder that is made later", async () => {
    const { ok, fails, write } = await openTrusted({ Makefile: "include mk/*.mk\n" });
    await fails("UNKNOWN_TOOL", "run.lint");
    write("mk/lint.mk", "lint:\n\t@echo linted\n");
    expect((await ok("run.lint")).text).toBe("linted\n");
  });

  test.runIf(isInstalled("make"))(
    "package.json and the Makefile become run tools, and a clash keeps both",
    async () => {
      const { ok, exists } = await openTrusted({
        "package.json":
          '\uFEFF{"scripts": {"//": "note", "pretest": "echo before", "test": "echo npm", "deploy:dev": "API_KEY=literal-value echo"}}',
        Makefile: "X := $(shell touch evaluated)\ninclude more.mk\ntest: ## Run the tests\n\t@echo make\n",
        "more.mk": "lint:\n\t@echo linted\n",
      });
      const { text } = await ok("tools.list", { category: "run" });
      expect(text.match(/^\S+/gm)).toEqual(["run.deploy:dev", "run.lint", "run.make.test", "run.test"]);
      expect([text.includes("Run the tests"), text.includes("literal-value"), exists("evaluated")]).toEqual([
        true,
        false,
        false,
      ]);
      expect((await ok("run.test", { args: ["--watch", "$HOME; b"] })).text).toMatch(
        /before\n.*\nnpm --watch \$HOME; b\n$/s,
      );
      expect((await ok("run.make.test")).text).toBe("make\n");
    },
  );

  test.each([
    [{ "pnpm-lock.yaml": "" }, "", "pnpm run build -x"],
    [{ "yarn.lock": "" }, "", "yarn run build -x"],
    [{ "bun.lock": "" }, "", "bun run build -x"],
    [{ "package-lock.json": "" }, '"packageManager": "yarn@4.1.0",', "yarn run build -x"],
    [{}, "", "npm run build -- -x"],
  ])("with %j %s the command is %s", async (files, pin, command) => {
    const { ok } = await openTrusted({ ...files, "package.json": `{${pin} "scripts": {"build": "tsc"}}` });
    vi.stubEnv("PATH", pathWith("npm", "pnpm", "yarn", "bun").env.PATH);
    expect((await ok("run.build", { args: ["-x"] }, { dryRun: true })).preview).toContain(command);
  });

  test("a justfile's recipe runs with its arguments", async ({ skip }) => {
    const { call, ok } = await openTrusted({
      justfile: "# Greets someone\ngreet name='you':\n    @echo hello {{name}}\n",
    });
    const { available, description } = await ok("tools.describe", { name: "run.greet" });
    expect(description).toContain("Greets someone (args: name='you')");
    skip(!available, "just is not installed");
    expect((await call("run.greet", { args: ["me"] })).data.text).toBe("hello me\n");
  });
});

test("a CLI is found by when to use it, shows its instructions, and takes arguments without a shell", async () => {
  const { ok } = await openTrusted({
    "agent-tools.yaml":
      "say:\n  command: echo\n  when_to_use: [Announcing a rollout]\n  instructions: Keep it short.\n  read_only: [hello]\n",
  });
  expect((await ok("tools.search", { query: "announce the rollout" })).tools[0]).toMatchObject({
    name: "cli.say",
    available: true,
    signature: expect.stringContaining("cli.say {args?: string[]"),
  });
  expect((await ok("tools.describe", { name: "cli.say" })).notes).toContain("Keep it short.");
  expect((await ok("cli.say", { args: ["hello", "$HOME", "*"] })).text).toBe("hello $HOME *\n");
});

test("a tool that lacks a command, a variable or a login is found, and says what would turn it on", async () => {
  const needs =
    "needs: {command: absent-program, env: [DEMO_KEY], login: {check: [sh, -c, test -e session], fix: demo login}}";
  const { ok, fails, write } = await openTrusted(script("report", `effect: read\nrun: [echo, done]\n${needs}`));
  expect((await ok("tools.search", { query: "report" })).tools[0]).toMatchObject({ name: "report", available: false });
  expect((await fails("UNAVAILABLE", "report")).next).toMatch(/install absent-program.*set DEMO_KEY/);
  vi.stubEnv("PATH", `${pathWith("absent-program").env.PATH}:${process.env.PATH}`);
  vi.stubEnv("DEMO_KEY", "1");
  expect((await fails("UNAVAILABLE", "report")).next).toContain("demo login");
  write("session", "");
  expect((await ok("report")).text).toBe("done\n");
});
