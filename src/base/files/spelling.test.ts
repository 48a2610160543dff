import { readdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { makeFolder } from "../../../test/support/repository.js";
import { openRepository } from "../../../test/support/workspace.js";

test.each([
  ["decomposed", "cafe\u0301/e\u0301.txt", "caf\u00e9/\u00e9.txt"],
  ["composed", "caf\u00e9/\u00e9.txt", "cafe\u0301/e\u0301.txt"],
  ["with a narrow space", "shots/9.41\u202fAM.txt", "shots/9.41 AM.txt"],
])("a file whose name is stored %s is the one that is read, written and committed", async (_how, stored, typed) => {
  const { ok, read, root, git } = await openRepository({ [stored]: "one\n" });
  expect((await ok("fs.read", { path: typed })).text).toContain("one");
  await ok("fs.write", { path: typed, content: "two\n" });
  await ok("git.commit", { message: "Two", paths: [typed] });
  expect([read(stored), git("status", "--short")]).toEqual(["two\n", ""]);
  await ok("fs.write", { path: `${typed.split("/")[0]}/new.txt`, content: "" });
  expect(readdirSync(root).filter((name) => name !== ".git")).toHaveLength(1);
  expect(readdirSync(`${root}/${stored.split("/")[0]}`)).toHaveLength(2);
});

test("a link that is found by its looks still cannot lead outside", async () => {
  const { fails, path } = await openRepository();
  symlinkSync(makeFolder({ a: "" }).root, path("e\u0301"));
  expect((await fails("OUTSIDE_WORKSPACE", "fs.read", { path: "\u00e9/a" })).message).toContain("through a link");
});
