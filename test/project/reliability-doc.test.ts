import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { PROJECT } from "../support/command.js";

const read = (path) => readFileSync(PROJECT + path, "utf8");

test("every test that docs/reliability.md cites exists", () => {
  const page = read("docs/reliability.md");
  const cited = [...page.matchAll(/\(\.\.\/(\S+\.test\.ts)\): (".*") *\|$/gm)].map(([, file, name]) => ({
    file,
    name,
  }));
  expect(cited).toHaveLength(page.match(/\.test\.ts/g).length);
  expect(cited.filter(({ file, name }) => !read(file).includes(name))).toEqual([]);
});
