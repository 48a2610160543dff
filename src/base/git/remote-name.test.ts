import fc from "fast-check";
import { expect, test } from "vitest";
import { nameOfRemote } from "./remote-name.js";

test("every spelling of a remote gives one name, without its credentials", () => {
  const starts = [
    "https://Git.example/",
    "https://user:p@ss@git.example:8443/",
    "ssh://git@git.example:22/",
    "git@git.example:",
    "git.example:/",
    "git://git.example/",
  ];
  const paths = fc.array(fc.stringMatching(/^[a-zA-Z][\w-]{0,8}$/), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(fc.constantFrom(...starts), paths, fc.constantFrom("", ".git", "/", ".git/"), (start, parts, end) => {
      expect(nameOfRemote(start + parts.join("/") + end, "/")).toBe(`git.example/${parts.join("/").toLowerCase()}`);
    }),
  );
});

test("a folder is named by its whole path", () => {
  const names = ["../remote.git", "/srv/remote.git/", "file:///srv/remote.git"].map((path) =>
    nameOfRemote(path, "/srv/clone"),
  );
  expect(new Set(names)).toEqual(new Set(["/srv/remote"]));
});
