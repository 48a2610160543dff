import { chmodSync, readdirSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { openRepository } from "../support/workspace.js";

const begin = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n");

test("a patch that git wrote gives the tree that git had", async () => {
  const { ok, git, write, path } = await openRepository({
    "with space.txt": "a\n",
    'quo"té': "a\n",
    "gone.txt": "bye\n",
    "moved.txt": "1\n2\n3\n4\n5\n6\n",
    "run.sh": "echo\n",
    "crlf.txt": "\uFEFFa\r\nb\r\n",
    "schema.sql": "-- old\nx\n",
  });
  write("with space.txt", "a\nb");
  write('quo"té', "b\n");
  write("new/empty", "");
  write("new/tool", "#!/bin/sh\r\n", 0o755);
  write("crlf.txt", "\uFEFFA\r\nb\r\nc\r\n");
  write("schema.sql", "++ new\nx\n");
  git("rm", "--quiet", "gone.txt");
  git("mv", "moved.txt", "new/place.txt");
  write("new/place.txt", "1\n2\n3\n4\n5\nsix\n");
  chmodSync(path("run.sh"), 0o755);
  git("add", "--all");
  const tree = git("write-tree");
  const patch = `${git("diff", "--cached")}\n`;
  git("reset", "--hard", "--quiet");

  await ok("fs.patch", { patch });
  git("add", "--all");
  expect(git("write-tree")).toBe(tree);
});

test("the Begin Patch format adds, updates, moves and deletes", async () => {
  const { ok, read, exists, path } = await openRepository({
    "a.py": "def f():\n    pass\n\ndef g():\n    pass\n",
    old: "x\n",
    gone: "bye\n",
  });
  chmodSync(path("old"), 0o700);
  const patch = begin(
    ...["*** Add File: d/new", "+one", "+two"],
    ...["*** Update File: a.py", "@@ def g():", "-    pass", "+    return 1"],
    ...["*** Update File: old", "*** Move to: renamed", "@@", "-x", "+y", "*** End of File"],
    "*** Delete File: gone",
  );
  await ok("fs.patch", { patch });
  expect([read("d/new"), read("a.py"), read("renamed")]).toEqual([
    "one\ntwo\n",
    "def f():\n    pass\n\ndef g():\n    return 1\n",
    "y\n",
  ]);
  expect([exists("old"), exists("gone"), statSync(path("renamed")).mode & 0o777]).toEqual([false, false, 0o700]);
  await ok("fs.restore", { path: "gone" });
  expect(read("gone")).toBe("bye\n");
});

test.each([
  ["wrong numbers and counts", "--- a/a\n+++ b/a\n@@ -40,9 +40,1 @@\n one\n\n-two\n+2\n"],
  ["no numbers and no prefixes", "--- a\n+++ a\n@@\n-two\n+2"],
  ["a code fence", "```diff\n--- a/a\n+++ b/a\n@@ -3 +3 @@\n-two\n+2\n```\n"],
  ["CRLF and a BOM", "\uFEFF--- a/a\r\n+++ b/a\r\n@@ -3 +3 @@\r\n-two\r\n+2\r\n"],
  ["a shell wrapper", `apply_patch <<'EOF'\n${begin("*** Update File: a", " one", "", "-two", "+2", "")}\nEOF`],
])("a patch with %s applies", async (_what, patch) => {
  const { ok, read } = await openRepository({ a: "one\n\ntwo\n" });
  await ok("fs.patch", { patch });
  expect(read("a")).toBe("one\n\n2\n");
});

test("a patch that deletes one file and fails on the next changes nothing, and names the hunk", async () => {
  const { fails, git } = await openRepository({ one: "1\n", two: "alpha\nbeta\ngamma\n" });
  const patch =
    "--- a/one\n+++ /dev/null\n@@ -1 +0,0 @@\n-1\n--- a/two\n+++ b/two\n@@ -1 +1 @@\n-alpha\n+a\n@@ -3 +3 @@\n-gama\n+g\n";
  expect((await fails("CONFLICT", "fs.patch", { patch })).message).toMatch(/hunk 2 of two \(@@ -3 \+3 @@\).*3\tgamma/s);
  expect(git("status", "--porcelain")).toBe("");
});

test("a fault while writing undoes what was already written", async () => {
  const { fails, git, root } = await openRepository({ one: "1\n", two: "2\n", file: "" });
  const patch = begin(
    "*** Delete File: one",
    "*** Update File: two",
    "-2",
    "+3",
    "*** Add File: d/e/new",
    "+x",
    "*** Add File: file/under",
    "+x",
  );
  await fails("CONFLICT", "fs.patch", { patch });
  expect([git("status", "--porcelain"), readdirSync(root)]).toEqual(["", [".git", "file", "one", "two"]]);
});

test.each([
  ["CONFLICT", begin("*** Update File: a", "-x", "+y"), "fits 2 places"],
  ["CONFLICT", begin("*** Add File: a", "+y"), "already exists"],
  ["CONFLICT", "--- a/a\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n", "has more lines"],
  ["NOT_FOUND", begin("*** Delete File: b"), "does not exist"],
  ["VALIDATION_ERROR", "*** Begin Patch\n*** Update File: a\n-x", "End Patch"],
  ["VALIDATION_ERROR", "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-x\ny\n", "Line 5"],
  ["VALIDATION_ERROR", "please change x to y", "names no file"],
])("%s for %j", async (code, patch, why) => {
  const { fails, git } = await openRepository({ a: "x\nx\n" });
  expect((await fails(code, "fs.patch", { patch })).message).toContain(why);
  expect(git("status", "--porcelain")).toBe("");
});

const CLASSES = [
  "class A:",
  "  def run_all():",
  "    return 0",
  "  def run():",
  "    x = 1",
  "    return 0",
  "class AB:",
  "  def run():",
  "    return 0",
  "",
];
const update = (...lines) => begin("*** Update File: a", ...lines);

test.each([
  ["an anchor is a whole word", update("@@ class A", "@@ def run", "-    return 0", "+changed"), [5]],
  [
    "a second hunk may repeat its block",
    update("@@ class A:", "-    x = 1", "+changed", "@@ class A:", "-    return 0", "+changed"),
    [4, 5],
  ],
  [
    "equal hunks go in order",
    update("@@ def run():", "-    return 0", "+changed", "@@ def run(): @@", "-    return 0", "+changed"),
    [5, 8],
  ],
  [
    "a unified diff's heading outweighs a wrong number",
    "--- a/a\n+++ b/a\n@@ -3 +3 @@ class AB:\n-    return 0\n+changed\n",
    [8],
  ],
  ["numbers choose in the Begin Patch format too", update("@@ -6,1 +6,1 @@", "-    return 0", "+changed"), [5]],
])("%s", async (_name, patch, changed) => {
  const { ok, read } = await openRepository({ a: CLASSES.join("\n") });
  await ok("fs.patch", { patch });
  expect(read("a").split("\n")).toEqual(CLASSES.map((line, index) => (changed.includes(index) ? "changed" : line)));
});

test.each([
  [update("@@ def run():", "-    return 0", "+changed"), "fits 2 places"],
  [update("@@ class AB:", "@@ def run_all():", "-    return 0", "+changed"), "each within the one before"],
  ["--- a/a\n+++ b/a\n@@ -1 +1 @@\n-class A:\r\n+class A:\n", "line endings"],
])("%j is refused rather than guessed", async (patch, why) => {
  const { fails } = await openRepository({ a: CLASSES.join("\n") });
  expect((await fails("CONFLICT", "fs.patch", { patch })).message).toContain(why);
});

test.each([
  `${update("-1", "+2")}\n*** Add File: b\n+1\n*** Delete File: c\n*** End Patch`,
  "--- a/a\n+++ b/a\n@@\n-1\n+2\n--- a/c\n+++ /dev/null\n--- a/b\n+++ b/b\n@@ -0,0 +1 @@\n+1\n",
  "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+2\ndiff --git a/a b/b\ncopy from a\ncopy to b\ndiff --git a/c b/c\ndeleted file mode 100644\n",
])("every file of %j is patched", async (patch) => {
  const { ok, read, exists } = await openRepository({ a: "1\n", c: "" });
  await ok("fs.patch", { patch });
  expect([read("a"), read("b"), exists("c")]).toEqual(["2\n", "1\n", false]);
});
