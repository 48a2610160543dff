import { expect, test, vi } from "vitest";
import { isInstalled, toolcrib } from "../../../test/support/command.js";
import { pathWith } from "../../../test/support/machine.js";
import { makeRepository } from "../../../test/support/repository.js";
import { atTerminal } from "../../../test/support/terminal.js";
import { locateRepository } from "../../base/git/repository.js";
import { proposeSettings } from "./proposals.js";

const workflow = (...steps: string[]) => ({
  ".github/workflows/ci.yml": `on: [pull_request]\njobs:\n  a:\n    steps:\n${steps.map((step) => `      - ${step}\n`).join("")}`,
});
const scripts = (...names: string[]) => ({
  "package.json": JSON.stringify({ scripts: Object.fromEntries(names.map((name) => [name, "from-node-modules"])) }),
});
const python = (config: string) => ({ "uv.lock": "", "pyproject.toml": config });
const GO = {
  "go.mod": "module a\n",
  Makefile: "lint:\n\t$(info linting)\n\tgolangci-lint run -v\ntest:\n\tgo test $(FLAGS) ./...\n",
};

test.each([
  ["mypy's own list of files", python('[tool.mypy]\nfiles = ["src"]\n'), { quick: ["uv run mypy"] }],
  [
    "another tool's list of files",
    python('[tool.mypy]\n[tool.other]\nfiles = ["src"]\n'),
    { quick: ["uv run mypy ."] },
  ],
  [
    "a ruff that would fix",
    python("[tool.ruff]\nfix = true\n"),
    { quick: ["uv run ruff check --no-fix --output-format=concise"] },
  ],
  [
    "CI's arguments",
    { ...python("[tool.mypy]"), ...workflow("run: pip install mypy x", "run: mypy -p a") },
    { quick: ["uv run mypy -p a"] },
  ],
  [
    "steps that do not work elsewhere",
    {
      ...python("[tool.pytest]"),
      ...workflow("run: pytest --cov=a", "run: pytest $ARGS", "{ run: pytest b, working-directory: b }"),
    },
    { commands: ["uv run pytest"] },
  ],
  [
    "CI's scripts",
    {
      ...scripts("test", "test:ci", "lint", "format:check", "deploy"),
      ...workflow("run: npm run test:ci", "run: npm run format:check", "run: npm run deploy"),
    },
    { commands: ["npm run test:ci"], quick: ["npm run format:check", "npm run lint"] },
  ],
  [
    "GitLab's scripts",
    { ...scripts("test:unit"), ".gitlab-ci.yml": "a:\n  script:\n    - npm run test:unit\n" },
    { commands: ["npm run test:unit"] },
  ],
  ["a linter that is not installed", GO, { commands: ["make test"], quick: ["go vet ./..."] }],
  [
    "a linter that make installs",
    { Makefile: "lint: tools\n\tlinter\ntools:\n\tgo install a.example/linter@v1\n" },
    { quick: ["make lint"] },
  ],
  ["a linter that is optional", { Makefile: "lint:\n\tlinter || true\n" }, { quick: ["make lint"] }],
])("the proposed checks heed %s", async (_name, files, expected) => {
  const { root } = makeRepository(files);
  vi.stubEnv("PATH", pathWith("uv", "npm", "go", "make").env.PATH);
  expect((await proposeSettings(locateRepository(root))).proposals.verify).toEqual(expected);
});

test("init says what it left out, and doctor warns if that is configured", async () => {
  const { root, read, write } = makeRepository(GO);
  const { env } = pathWith("go", "make", "toolcrib");
  const note = "make lint is left out of quick, because golangci-lint is not installed.";
  expect((await toolcrib(root, ["init", "--host", "vscode"], { env })).stdout).toContain(note);
  expect(read("ai-workspace.toml")).toContain(`# ${note}`);
  write("ai-workspace.toml", '[verify]\nquick = ["make lint"]\n');
  expect((await toolcrib(root, ["doctor"], { env })).stdout).toMatch(/warning +checks: make lint needs golangci-lint/);
});

test.runIf(isInstalled("make"))(
  "init offers to try the checks, the quick ones too, even without a sandbox",
  async () => {
    const { root, git } = makeRepository({ Makefile: "test:\n\ttrue\nlint:\n\tfalse\n" });
    const { output } = await atTerminal(root, ["init", "--host", "vscode"], { answers: [["Try them now?", "y"]] });
    expect(output).toMatch(/Verification passed\.\nThe quick checks failed: .*make lint/);
    expect(git("branch")).toBe("* main");
  },
);
