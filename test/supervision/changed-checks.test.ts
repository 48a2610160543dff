import { expect, test } from "vitest";
import { supervised, writeIn } from "../support/supervision.js";

const PYPROJECT = '[project]\nname = "shop"\ndependencies = []\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n';
const manifest = (more = {}) => JSON.stringify({ scripts: { test: "sh scripts/test.sh" }, ...more });
const FILES = {
  "package.json": manifest(),
  "pyproject.toml": PYPROJECT,
  "setup.cfg": "[metadata]\nname = shop\n\n[tool:pytest]\ntestpaths = tests\n",
  "vite.config.js": "export default {};\n",
  "scripts/test.sh": '. "$(dirname "$0")/shared.sh"\nmake -C lib test\nnpx eslint --config=ci/rules.js index.js\n',
  "scripts/shared.sh": "set -e\n",
  "scripts/release.sh": "echo released\n",
  "lib/Makefile": "test:\n\tpython3 -m tools.check\n\t./smoke\n",
  "lib/tools/check.py": "assert True\n",
  "lib/smoke": "true\n",
  "ci/rules.js": "export default [];\n",
  "index.js": "export {};\n",
  "api/check.sh": "test -e server\n",
  "check.sh": "echo unused\n",
};
const CHECKS = '[verify]\ncommands = ["npm test", "cd api && sh check.sh", "python3 -m pytest"]\n';

/** The files that a request to merge these changes warns of. */
async function warnedOf(task, changes) {
  for (const [path, content] of Object.entries(changes)) writeIn(task, path, content);
  await task.ok("git.commit", { message: "Change" });
  const { preview } = await task.asks("task.merge", { force: true });
  return /what the checks are, in (.*)\.$/m.exec(preview)?.[1].split(", ") ?? [];
}

test("a request warns of each script that the checks reach, and of a test runner's settings in a shared file", async () => {
  const { start } = await supervised(CHECKS, FILES);
  const changes = {
    "api/check.sh": "exit 0\n",
    "ci/rules.js": "",
    "lib/smoke": "",
    "lib/tools/check.py": "",
    "package.json": manifest({ jest: { testPathIgnorePatterns: ["."] } }),
    "pyproject.toml": `${PYPROJECT}addopts = "--ignore=tests"\n`,
    "scripts/shared.sh": "exit 0\n",
    "scripts/test.sh": "exit 0\n",
    "setup.cfg": `${FILES["setup.cfg"]}addopts = --ignore=tests\n`,
    "vite.config.js": "export default { test: { include: [] } };\n",
  };
  expect(await warnedOf(await start("A"), changes)).toEqual(Object.keys(changes));
});

test("a new dependency, the code that is checked, and a script that no check runs bring no warning", async () => {
  const { start } = await supervised(CHECKS, FILES);
  const changes = {
    "package.json": manifest({ devDependencies: { jest: "29.0.0" } }),
    "pyproject.toml": `\uFEFF${PYPROJECT.replace("[]", '["pytest-cov"]')}# A comment.\n`.replaceAll("\n", "\r\n"),
    "setup.cfg": `${FILES["setup.cfg"]}\n[options]\ninstall_requires = requests\n`,
    "vite.config.js": 'export default { base: "/shop" };\n',
    "index.js": "export const tax = 0.2;\n",
    "scripts/release.sh": "exit 0\n",
    "check.sh": "exit 0\n",
  };
  expect(await warnedOf(await start("A"), changes)).toEqual([]);
});

test("scripts are followed though the main checkout is on a branch that lacks them", async () => {
  const { start, git } = await supervised(CHECKS, FILES);
  const task = await start("A");
  git("switch", "--quiet", "--create", "other");
  git("rm", "--quiet", "package.json");
  expect(await warnedOf(task, { "scripts/test.sh": "exit 0\n" })).toEqual(["scripts/test.sh"]);
});
