import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { namesIn } from "../../base/files/paths.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { locateRepository } from "../../base/git/repository.js";
import { inheritedEnvironment } from "../../base/process/environment.js";

const PROJECT_FILES = ["pyproject.toml", "setup.py", "setup.cfg"];
const CONFIG_FILES = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
const INTERPRETERS = [".venv", "venv"].flatMap((venv) => [`${venv}/bin/python`, `${venv}/Scripts/python.exe`]);
const TEST_FOLDERS = [".", "tests", "test"];
const MAX_SAMPLED = 5;

const read = (root: string, file: string) => readSmallText(root, file, []) ?? "";
const has = (root: string, files: string[]) => files.some((file) => existsSync(join(root, file)));
const interpreterIn = (root: string) => INTERPRETERS.map((file) => join(root, file)).find((path) => existsSync(path));
const mentions = (root: string, tool: string) => CONFIG_FILES.some((file) => read(root, file).includes(tool));

/** The Python of the folder's virtual environment. A worktree's root that has none borrows the main checkout's. */
function interpreterFor(folder: string): string | undefined {
  const { root, main } = locateRepository(folder);
  return interpreterIn(folder) ?? (folder === root ? interpreterIn(main) : undefined);
}

/** Whether the virtual environment has `tool`. Undefined if there is no virtual environment. */
function isInstalled(root: string, tool: string): boolean | undefined {
  const interpreter = interpreterFor(root);
  return interpreter ? has(dirname(interpreter), [tool, `${tool}.exe`]) : undefined;
}

function packageRunner(root: string): string | undefined {
  if (has(root, ["uv.lock"])) return "uv run";
  return has(root, ["poetry.lock"]) ? "poetry run" : undefined;
}

/** The Python command. It uses a variable, not a path, so that it works in every worktree and on other machines. */
const pythonFor = (root: string) => (interpreterFor(root) ? `"\${TOOLCRIB_PYTHON:-python3}"` : "python3");

const toolCommand = (root: string, command: string) => `${packageRunner(root) ?? `${pythonFor(root)} -m`} ${command}`;

function testFiles(root: string): string[] {
  if (!has(root, [...PROJECT_FILES, ...CONFIG_FILES])) return [];
  return TEST_FOLDERS.flatMap((folder) =>
    namesIn(join(root, folder))
      .filter((name) => /^test_.*\.py$|_test\.py$/.test(name))
      .sort()
      .map((name) => `${folder}/${name}`),
  );
}

export function pythonTests(root: string): string[] {
  const pytest = () => [toolCommand(root, "pytest")];
  if (has(root, ["pytest.ini", "conftest.py", "tests/conftest.py"]) || mentions(root, "pytest")) return pytest();
  const files = testFiles(root).slice(0, MAX_SAMPLED);
  const [first] = files;
  if (!first) return [];
  const usesUnittest = (file: string) => /\/test_/.test(file) && /\bTestCase\b/.test(read(root, file));
  if (isInstalled(root, "pytest") || !files.every(usesUnittest)) return pytest();
  const runner = packageRunner(root);
  return [`${runner ? `${runner} python` : pythonFor(root)} -m unittest discover -s ${dirname(first)}`];
}

/** Whether mypy's configuration says what to check. A path on the command line would override that. */
function mypyListsFiles(root: string): boolean {
  const sections = ["mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"].flatMap((file) =>
    read(root, file).split(/^\[/m),
  );
  const own = sections.find((section) => /^(tool\.)?mypy\]/.test(section));
  return /^\s*(files|packages|modules)\s*[=:]/m.test(own ?? "");
}

export function pythonLinters(root: string): string[] {
  const linters = [
    { tool: "ruff", args: "check --no-fix --output-format=concise", marks: ["ruff.toml", ".ruff.toml"] },
    { tool: "mypy", args: mypyListsFiles(root) ? "" : ".", marks: ["mypy.ini", ".mypy.ini"] },
  ];
  // A config file may mention a linter that is no longer used, so skip one that the virtual environment lacks.
  return linters
    .filter(({ tool, marks }) => has(root, marks) || mentions(root, tool))
    .filter(({ tool }) => packageRunner(root) || isInstalled(root, tool) !== false)
    .map(({ tool, args }) => toolCommand(root, `${tool} ${args}`.trim()));
}

/**
 * The Python variables for commands in `root`. A worktree without a virtual environment borrows the main checkout's. An
 * editable install there points at the main checkout, so PYTHONPATH must put the worktree's own code first.
 */
export function pythonVariables(main: string, root: string): NodeJS.ProcessEnv {
  const interpreter = interpreterIn(root) ?? (root === main ? undefined : interpreterIn(main));
  const ownCode = root !== main && has(root, PROJECT_FILES);
  return {
    ...(interpreter && { TOOLCRIB_PYTHON: interpreter }),
    ...(ownCode && {
      PYTHONPATH: [join(root, "src"), root, inheritedEnvironment().PYTHONPATH].filter(Boolean).join(delimiter),
    }),
  };
}
