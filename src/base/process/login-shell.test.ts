import fc from "fast-check";
import { expect, test } from "vitest";
import { mergePaths } from "./login-shell.js";

test.each([
  ["/usr/bin:/bin", "/nvm/20:/usr/local/bin:/usr/bin:/bin:/late", "/nvm/20:/usr/local/bin:/usr/bin:/bin:/late"],
  ["/venv:/nvm/18:/usr/bin", "/nvm/20:/usr/bin", "/venv:/nvm/18:/nvm/20:/usr/bin"],
  [undefined, "/a:/b", "/a:/b"],
])("PATH %s and the login shell's %s give %s", (own, login, merged) => {
  expect(mergePaths(own, login)).toBe(merged);
});

test("a merged PATH has every folder once, and the process's own in their order", () => {
  const folders = fc.uniqueArray(fc.constantFrom(..."abcdefg"));
  fc.assert(
    fc.property(folders, folders, (own, login) => {
      const merged = mergePaths(own.join(":"), login.join(":")).split(":").filter(Boolean);
      expect(merged.toSorted()).toEqual([...new Set([...own, ...login])].sort());
      expect(merged.filter((folder) => own.includes(folder))).toEqual(own);
    }),
  );
});
