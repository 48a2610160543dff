import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { toolcrib } from "../support/command.js";
import { open, openRepository } from "../support/workspace.js";

test.each([10, 300_000])("fs.write refuses a file of %i bytes that has changed since it was read", async (size) => {
  const { ok, fails, write, read } = await openRepository({ a: "a".repeat(size) });
  await ok("fs.read", { path: "a" });
  write("a", `${read("a")}\nthe person's line`);
  expect((await fails("CONFLICT", "fs.write", { path: "a", content: "" })).message).toContain("since you read it");
  await ok("fs.edit", { path: "a", old: "a\n", new: "b\n" });
  await fails("CONFLICT", "fs.write", { path: "a", content: "" });
  expect(read("a")).toContain("the person's line");
  await ok("fs.read", { path: "a" });
  expect(await ok("fs.write", { path: "a", content: "" })).not.toHaveProperty("replaced");
});

test("the caller's own writes, and a touch, are no conflict, but another agent's write is", async () => {
  const { ok, fails, path, root } = await openRepository({ a: "one" });
  await ok("fs.read", { path: "a" });
  utimesSync(path("a"), 1, 1);
  await ok("fs.edit", { path: "a", old: "one", new: "two" });
  await ok("fs.write", { path: "a", content: "three" });
  await ok("fs.write", { path: "./a", content: "four" });
  await (await open(root)).ok("fs.write", { path: "a", content: "five" });
  await fails("CONFLICT", "fs.write", { path: "a", content: "six" });
});

test("the command line remembers what it has read", async () => {
  const { root, write } = await openRepository({ a: "one" });
  await toolcrib(root, ["call", "fs.read", '{"path":"a"}']);
  write("a", "two");
  expect((await toolcrib(root, ["call", "fs.write", '{"path":"a","content":""}'])).stderr).toContain("CONFLICT");
});

test("writing over a file that was never read says so, and can be undone", async () => {
  const { ok, call, write, read } = await openRepository();
  write("notes", "only here");
  const { data, traceId } = await call("fs.write", { path: "notes", content: "new" });
  expect(data).toMatchObject({ replaced: true, next: expect.stringContaining(traceId) });
  await ok("fs.write", { path: "later", content: "stays" });
  await ok("checkpoint.restore", JSON.parse(/{.*}/.exec(data.next)[0]));
  expect([read("notes"), read("later")]).toEqual(["only here", "stays"]);
});

test("a read that fails teaches nothing, and a patch that replaces a file is checked as a write is", async () => {
  const { ok, fails, write, read } = await openRepository({ a: "one\n" });
  await ok("fs.read", { path: "a" });
  write("a", "one\nthe person's\n");
  await fails("VALIDATION_ERROR", "fs.read", { path: "a", offset: 99 });
  await fails("CONFLICT", "fs.write", { path: "a", content: "two\n" });
  await fails("CONFLICT", "fs.patch", {
    patch: "*** Begin Patch\n*** Delete File: a\n*** Add File: a\n+two\n*** End Patch",
  });
  expect(read("a")).toContain("the person's");
});
