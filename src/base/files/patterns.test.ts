import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { makeRepository } from "../../../test/support/repository.js";
import { matchPatterns } from "./patterns.js";

test("patterns choose the files that git would", () => {
  const paths = ["a.env", ".env", "a/.env", "a/b/.env.local", "b/a/x.ts", "b/x.ts", "x.ts", "a/b/x.ts"];
  const { root, git } = makeRepository(Object.fromEntries(paths.map((path) => [path, ""])));
  const pieces = fc.array(fc.constantFrom("a", "b", "*", ".env*", "*.ts", "x.ts"), { minLength: 1, maxLength: 3 });
  const line = fc.tuple(fc.constantFrom("", "/", "**/"), pieces).map(([start, names]) => start + names.join("/"));
  expect(git("ls-files").split("\n")).toHaveLength(paths.length);
  fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 2 }), (lines) => {
      const args = ["ls-files", "--cached", "--ignored", ...lines.map((each) => `--exclude=${each}`)];
      const byGit = execFileSync("git", args, { cwd: root, encoding: "utf8" }).split("\n").filter(Boolean);
      expect(paths.filter(matchPatterns(lines)).sort()).toEqual(byGit.sort());
    }),
    { numRuns: 100 },
  );
});

test.each([
  [["api/", "!*.md"], "api/a.py", true],
  [["api/", "!*.md"], "api/a.md", false],
  [["!docs"], "src/a.ts", true],
  [["./app/[id]"], "app/[id]/page.tsx", true],
  [["services\\api"], "services/api/a.py", true],
  [["app/(shop)/*.tsx"], "app/(shop)/page.tsx", true],
  [["routes/+page.*"], "routes/+page.ts", true],
  [["."], "a/b", true],
])("%j and %s: %s", (lines, path, matches) => {
  expect(matchPatterns(lines)(path)).toBe(matches);
});
