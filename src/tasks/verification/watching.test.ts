import { mkdirSync, renameSync, rmSync, watch, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { makeFolder } from "../../../test/support/repository.js";
import { watchFiles } from "./watching.js";

test("a name that came and went is listed, unless a test runner makes it for itself", async () => {
  const { root, path } = makeFolder({ "a.py": "" });
  const stop = watchFiles(root, ["a.py"]);
  const seen = new Set();
  const watcher = watch(root, (_event, name) => seen.add(name));
  mkdirSync(path("pytest-cache-files-x1_y"));
  renameSync(path("pytest-cache-files-x1_y"), path(".pytest_cache"));
  for (const name of ["vite.config.ts.timestamp-1700000000000-a1b2.mjs", "conftest.py"]) {
    writeFileSync(path(name), "");
    rmSync(path(name));
  }
  await expect.poll(() => seen.has("conftest.py")).toBe(true);
  watcher.close();
  expect(stop()).toEqual(["conftest.py"]);
});
