import { existsSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, relative } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { makeFolder } from "../../../test/support/repository.js";
import { isWithin, locate, relativePath } from "./paths.js";

test("whatever path is accepted for writing is really inside the checkout, and outside .git", () => {
  const folder = makeFolder({ "repo/d/f": "", "repo/.git/HEAD": "", "repo-next-door/f": "" });
  const links = {
    up: "..",
    out: "../repo-next-door",
    in: "d",
    git: ".git",
    unborn: "../new/file",
    loop: "loop",
    "d/back": "../out",
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, folder.path("repo", name));
  const root = folder.path("repo");
  const step = fc.constantFrom(
    "..",
    ".",
    "",
    "d",
    "f",
    "new",
    ".git",
    "repo",
    "repo-next-door",
    "back",
    ...Object.keys(links),
  );
  let accepted = 0;
  fc.assert(
    fc.property(fc.array(step, { maxLength: 5 }), (steps) => {
      let place: { absolute: string };
      try {
        place = locate({ root, gitDirs: [], stateFolder: folder.path("state") }, steps.join("/"), { write: true });
      } catch (error) {
        expect(["OUTSIDE_WORKSPACE", "DENIED", "ELOOP"]).toContain(error.code);
        return;
      }
      accepted++;
      let existing = place.absolute;
      while (!existsSync(existing)) existing = dirname(existing);
      expect(realpathSync(existing)).toBe(existing);
      expect(`${place.absolute}/`.startsWith(`${root}/`)).toBe(true);
      expect(place.absolute.slice(root.length)).not.toMatch(/\/\.git(\/|$)|^\/unborn/);
    }),
    { numRuns: 2000 },
  );
  expect(accepted).toBeGreaterThan(200);
});

test("paths that are compared as text give what path.relative gives", () => {
  const paths = fc
    .array(fc.constantFrom("a", "ab", ".", "..", "", ".a", "..."), { maxLength: 4 })
    .map((names) => `/${names.join("/")}`);
  fc.assert(
    fc.property(paths, paths, (folder, path) => {
      const way = relative(folder, path);
      expect([relativePath(folder, path), isWithin(folder, path)]).toEqual([way, way.split("/")[0] !== ".."]);
    }),
    { numRuns: 2000 },
  );
});
