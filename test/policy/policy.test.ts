import { symlinkSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { isInstalled } from "../support/command.js";
import { guarded, rule } from "../support/guarded.js";
import { pathWith } from "../support/machine.js";
import { moduleTool, script } from "../support/tools.js";

const TOOLS = {
  ...Object.assign(
    {},
    ...["read", "write", "execute", "publish", "destructive"].map((effect) =>
      script(`my.${effect}`, `effect: ${effect}\nrun: [echo]`),
    ),
  ),
  ...moduleTool("my.module", "return {};", { fields: 'effect: "publish", input: z.object({})' }),
  "package.json": '{"scripts": {"test": "echo"}}',
  Makefile: "lint:\n\techo\n",
  "agent-tools.yaml": "db: {command: touch, read_only: [--version, show tables]}\nvcs: {command: git}\n",
};
const SECRETS = {
  ".env": "KEY=hidden-value\n",
  ".env.example": "KEY=\n",
  "certs/server.key": "hidden-value\n",
  "src/a.ts": "KEY\n",
};
const sh = (command, more = {}) => ["shell.run", { command, ...more }];
const write = (path) => ["fs.write", { path, content: "x" }];

/** Each row: the settings, then calls with what must be decided for them. Nothing runs, so they share a portal. */
function table(name, files, rows, options = {}) {
  describe(name, () => {
    for (const [settings, calls] of rows) {
      test(settings ? JSON.stringify(settings) : "by default", async () => {
        // A tool is decided only if its program is there.
        if (!isInstalled("make")) vi.stubEnv("PATH", `${process.env.PATH}:${pathWith("make").env.PATH}`);
        const { decision } = await guarded(settings, files, options);
        for (const [expected, call] of calls) expect.soft(await decision(...call), JSON.stringify(call)).toBe(expected);
      });
    }
  });
}

table("effects, for every binding", TOOLS, [
  [
    "",
    [
      ["allow", ["my.read"]],
      ["allow", ["my.write"]],
      ["ask", ["my.execute"]],
      ["ask", ["my.publish"]],
      ["ask", ["my.destructive"]],
      ["ask", ["my.module"]],
      ["allow", ["run.test", { args: ["--watch"] }]],
      ["allow", ["run.lint"]],
      ["ask", ["run.lint", { args: ["SHELL=other"] }]],
      ["ask", ["cli.db", { args: ["drop"] }]],
      ["allow", ["cli.db", { args: ["show", "tables"] }]],
      ["allow", sh("touch show tables")],
      ["allow", write("a")],
    ],
  ],
  [
    '[policy]\nwrite = "ask"\nexecute = "deny"\npublish = "allow"',
    [
      ["ask", write("a")],
      ["deny", sh("make")],
      ["allow", sh("ls")],
      ["allow", ["my.publish"]],
    ],
  ],
  [
    rule("allow", "", "my.*") + rule("deny", "", "my.publish") + rule("ask", "", "*.read"),
    [
      ["allow", ["my.execute"]],
      ["deny", ["my.publish"]],
      ["ask", ["my.read"]],
      ["ask", ["fs.read", { path: "Makefile" }]],
    ],
  ],
]);

table("commands", TOOLS, [
  [
    rule("deny", "git push --force") + rule("deny", "rm -rf") + rule("deny", "npm publish:*"),
    [
      ["deny", sh("git push origin main -f")],
      ["deny", sh("rm -fr a")],
      ["ask", sh("rm -r a")],
      ["deny", sh("npm publish")],
    ],
  ],
  [
    "",
    [
      ["allow", sh("ls -la && git log --oneline | head -5")],
      ["allow", sh("gh pr view 1")],
      ["ask", sh("git log --output=x")],
      ["ask", sh("find . -delete")],
      ["ask", sh("ls; rm a")],
      ["ask", sh("ls > a")],
      ["ask", sh("ls $(pwd)")],
      ["ask", sh("ls 'open")],
      ["deny", sh("toolcrib approve")],
    ],
  ],
  [
    rule("allow", "npm test") + rule("allow", "git push"),
    [
      ["allow", sh("npm test -- a && ls")],
      ["ask", sh("npm testing")],
      ["ask", sh("npm test; rm a")],
      ["ask", sh("npm test > out")],
      ["ask", sh("npm test `id`")],
      ["ask", sh("NODE_OPTIONS=x npm test")],
      ["allow", sh("git push")],
      ["ask", sh("git push --force")],
    ],
  ],
  [
    `[policy]\nexecute = "allow"\npublish = "allow"\n${rule("deny", "git push")}`,
    [
      ["allow", sh("make > out")],
      ["deny", sh("ls && /usr/bin/git -C . push")],
      ["deny", sh("echo $(sh -c 'git push')")],
      ["deny", ["cli.vcs", { args: ["push"] }]],
      ["ask", sh("$GIT push")],
    ],
  ],
]);

table(
  "what governs the agent",
  {
    ...TOOLS,
    ".github/hooks/a.json": "{}",
    ".toolcrib/manifests/manifest.config.json": '{"sources": ["builtin", {"kind": "scripts", "path": "ops"}]}',
    "ops/a.txt": "",
  },
  [
    [
      `[sandbox]\nmode = "off"\n${rule("allow", "", "*")}`,
      [
        ...[
          "ai-workspace.toml",
          "AI-Workspace.local.toml",
          "agent-tools.yaml",
          ".toolcrib/tools/x.yaml",
          ".toolcrib/manifests/tool.manifest.json",
          "ops/x.yaml",
          ".husky/pre-commit",
          ".mcp.json",
          ".claude/settings.json",
          ".codex/config.toml",
          "src/../opencode.json",
        ].map((path) => ["ask", write(path)]),
        ["ask", ["fs.trash", { path: ".github" }]],
        ["ask", ["fs.move", { from: "Makefile", to: ".gemini/" }]],
        [
          "ask",
          [
            "fs.patch",
            { patch: "*** Begin Patch\n*** Add File: a\n+1\n*** Add File: .cursor/mcp.json\n+1\n*** End Patch" },
          ],
        ],
        ["ask", sh("echo x >> ai-workspace.toml")],
        ["ask", sh("cp a .git/hooks/pre-commit")],
        ["allow", sh("cat ai-workspace.toml")],
        ["allow", write(".github/workflows/ci.yml")],
      ],
    ],
  ],
);

table("secret files", SECRETS, [
  [
    "",
    [
      ["ask", ["fs.read", { path: ".env" }]],
      ["ask", ["fs.read", { path: "certs/server.key" }]],
      ["allow", ["fs.read", { path: ".env.example" }]],
      ["ask", ["fs.edit", { path: ".env", old: "a", new: "b" }]],
      ["ask", ["fs.move", { from: ".env", to: "plain" }]],
      ["ask", ["artifact.save", { name: "n", path: ".env" }]],
      ["ask", ["fs.search", { pattern: ".", path: ".env" }]],
      ...[
        "cat .env",
        "cat .e*",
        "cd certs && head server.key",
        "sort < .env",
        "git show HEAD:.env",
        "cat ~/.ssh/id_rsa",
        "cat ~/.npmrc",
      ].map((command) => ["ask", sh(command)]),
      ["allow", sh("grep -r KEY src")],
      ["allow", sh("ls -l .env")],
    ],
  ],
  ['[sandbox]\nmode = "off"', [["ask", sh("grep -r KEY")]]],
]);

table(
  "an untrusted repository can only tighten",
  TOOLS,
  [
    [
      `[policy]\nexecute = "allow"\n${rule("allow", "make")}`,
      [
        ["ask", sh("make")],
        ["ask", ["my.read"]],
        ["ask", ["run.test"]],
        ["ask", sh("touch show tables")],
        ["UNAVAILABLE", ["my.module"]],
      ],
    ],
    [
      `[policy]\nwrite = "ask"\n${rule("deny", "ls")}`,
      [
        ["ask", write("a")],
        ["deny", sh("ls")],
      ],
    ],
  ],
  { trusted: false },
);

test.each([
  ["[policy\n", 1],
  ['[policy]\nexecute = "never"\n', 2],
  ['[policy]\n\nexceute = "deny"\n', 3],
  ['[policies]\npublish = "deny"\n', 1],
  ['[[policy.rules]]\ncommand = ["git push", "npm publish"]\ndecision = "deny"\n', 1],
  ['[polcy]\nexecute = "deny"\n', 1],
  [`${rule("ask", "a")}\n[[policy.rules]]\ntool = "shell.run"\ncomand = "ls"\ndecision = "allow"\n`, 6],
  ['[sandbox]\nmode = "requierd"\n', 2],
])("with the settings %j, reads go on and all else fails with the line", async (settings, line) => {
  const { ok, fails } = await guarded(settings);
  await ok("shell.run", { command: "ls" });
  for (const call of [write("a"), sh("touch a")])
    expect((await fails("CONFIG_ERROR", ...call)).message).toContain(`ai-workspace.toml:${line}:`);
});

test("a link to a guarded file is guarded, and so is git's own hooks path", async () => {
  const { decision, path, git } = await guarded("", { ...SECRETS, "conf/real.json": "{}" });
  symlinkSync(".env", path("innocent"));
  symlinkSync("conf/real.json", path(".mcp.json"));
  git("config", "core.hooksPath", "tools/hooks");
  for (const call of [
    ["fs.read", { path: "innocent" }],
    sh("cat innocent"),
    write("conf/real.json"),
    write("tools/hooks/pre-push"),
  ])
    expect(await decision(...call)).toBe("ask");
});

test.for(["--local", "--global"])("a hooks folder that git's %s settings come to name is guarded", async (scope) => {
  const { decision, git } = await guarded("");
  expect(await decision(...write("checks/pre-commit"))).toBe("allow");
  git("config", scope, "core.hooksPath", "checks");
  onTestFinished(() => git("config", scope, "--unset", "core.hooksPath"));
  expect(await decision(...write("checks/pre-commit"))).toBe("ask");
});

test("search, diffs, previews and misses do not show a secret file", async () => {
  const { call, write: put } = await guarded("", SECRETS);
  put(".env", "KEY=hidden-value\nMORE=1\n");
  const replies = [
    await call("fs.search", { pattern: "KEY|hidden", ignored: true }),
    await call("git.diff"),
    await call("shell.run", { command: "git diff; git show" }),
    await call("git.diff", { ref: "HEAD^!" }),
    await call("git.commit", { message: "m" }, { dryRun: true }),
    await call("fs.write", { path: ".env", content: "" }, { dryRun: true }),
    await call("fs.edit", { path: ".env", old: "KEY=", new: "A=" }),
  ];
  expect([replies[0].data.text, replies[1].data.text]).toEqual([
    ".env.example:1:KEY=\nsrc/a.ts:1:KEY",
    expect.stringContaining("A secret file"),
  ]);
  expect(JSON.stringify(replies)).not.toContain("hidden-value");
});

test("policy explain says what would be decided and by which rule, and runs nothing", async () => {
  const { cli, exists } = await guarded(rule("allow", "touch"));
  expect((await cli("policy", "explain", "shell.run", '{"command": "touch a && git push"}')).stdout).toMatch(
    /^ask: .*publish.*\n +allow +touch a: the rule .*command = "touch".*\n +ask +git push: .*publish = "ask"/,
  );
  expect(JSON.parse((await cli("policy", "explain", "fs_write", "--json")).stdout)).toMatchObject({
    tool: "fs.write",
    decision: "allow",
  });
  expect((await cli("policy", "explain", "task.merge")).stdout).toMatch(/^ask: .*publish/);
  expect([exists("a"), (await cli("approvals")).stdout]).toEqual([false, "No request waits for a decision.\n"]);
});
