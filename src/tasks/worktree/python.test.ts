import { expect, test } from "vitest";
import { makeFolder, makeRepository } from "../../../test/support/repository.js";
import { pythonLinters, pythonTests, pythonVariables } from "./python.js";

const VENV = { "setup.cfg": "[mypy]", ".venv/bin/python": "" };
const PYTHON = `"\${TOOLCRIB_PYTHON:-python3}"`;

test.each([
  [{ "setup.py": "", "test_a.py": "def test_a(): pass" }, ["python3 -m pytest"]],
  [{ "setup.py": "", "tests/test_a.py": "class A(TestCase): pass" }, ["python3 -m unittest discover -s tests"]],
  [{ ...VENV, "tests/a_test.py": "" }, [`${PYTHON} -m pytest`]],
  [{ "test_data.py": "" }, []],
])("with %j the tests are %j", (files, commands) => {
  expect(pythonTests(makeFolder(files).root)).toEqual(commands);
});

test("a linter that the virtual environment lacks is left out, in a worktree too", () => {
  const main = makeRepository({ ...VENV, ".gitignore": ".venv" });
  const worktree = makeFolder();
  main.git("worktree", "add", "--quiet", "--detach", worktree.root);
  expect([main.root, worktree.root].flatMap(pythonLinters)).toEqual([]);
  expect(pythonLinters(makeFolder({ ...VENV, ".venv/bin/mypy": "" }).root)).toEqual([`${PYTHON} -m mypy .`]);
});

test("a worktree borrows the main checkout's virtual environment until it has its own", () => {
  const main = makeFolder(VENV);
  const worktree = makeFolder();
  expect(pythonVariables(main.root, worktree.root).TOOLCRIB_PYTHON).toBe(main.path(".venv/bin/python"));
  worktree.write("venv/bin/python", "");
  expect(pythonVariables(main.root, worktree.root).TOOLCRIB_PYTHON).toBe(worktree.path("venv/bin/python"));
});
