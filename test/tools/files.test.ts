import { execFileSync } from "node:child_process";
import { chmodSync, lstatSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { connect } from "../support/mcp.js";
import { makeFolder, makeRepository } from "../support/repository.js";
import { open, openRepository } from "../support/workspace.js";

const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
const latin1 = (text) => Buffer.from(text, "latin1");

describe("fs.read", () => {
  test("pages by line", async () => {
    const { ok, fails } = await openRepository({ a: "one\r\ntwo\r\nthree", empty: "" });
    expect(await ok("fs.read", { path: "a", limit: 2 })).toEqual({
      text: "1\tone\n2\ttwo",
      totalLines: 3,
      nextOffset: 3,
    });
    expect(await ok("fs.read", { path: "a", offset: 3 })).toEqual({ text: "3\tthree", totalLines: 3 });
    expect(await ok("fs.read", { path: "empty" })).toEqual({ text: "", totalLines: 0 });
    expect((await fails("VALIDATION_ERROR", "fs.read", { path: "a", offset: 4 })).message).toContain("3 lines");
  });

  test("a page fits the result, so it is never cut again", async () => {
    const { call } = await openRepository({ a: `${"x".repeat(99)}\n`.repeat(1000) });
    const { data, truncated } = await call("fs.read", { path: "a" });
    expect(truncated).toBeUndefined();
    expect(data.nextOffset).toBe(data.text.split("\n").length + 1);
  });

  test.each([1023, 8191, 65535, 2 ** 20 - 1])("a character that starts at byte %i is not split", async (before) => {
    const { ok } = await openRepository({ a: `${"x".repeat(before - 4)}\nxxx界\n` });
    expect((await ok("fs.read", { path: "a", offset: 2, limit: 1 })).text).toBe("2\txxx界");
  });

  test.each([
    ["UTF-8 with a BOM", "\uFEFFcafé\n"],
    ["UTF-16LE", utf16("café\r\n")],
    ["UTF-16BE", utf16("café\n").swap16()],
    ["Latin-1", latin1("café\n")],
  ])("%s reads as its text", async (_encoding, content) => {
    const { ok } = await openRepository({ a: content });
    expect((await ok("fs.read", { path: "a" })).text).toBe("1\tcafé");
  });

  test("what is not a text file gets a clear answer", async () => {
    const { ok, fails, path } = await openRepository({ "src/index.ts": "", "a.pdf": "%PDF-1.7\n\0" });
    execFileSync("mkfifo", [path("pipe")]);
    expect(await ok("fs.read", { path: "a.pdf" })).toMatchObject({
      binary: true,
      text: expect.stringContaining("a PDF document"),
    });
    expect((await fails("VALIDATION_ERROR", "fs.read", { path: "src" })).next).toContain("fs.list");
    await fails("VALIDATION_ERROR", "fs.read", { path: "pipe" });
    expect((await fails("NOT_FOUND", "fs.read", { path: "src/indx.ts" })).next).toContain("src/index.ts");
  });
});

describe("fs.edit and fs.write", () => {
  test.each([
    ["dollar patterns are literal", "a b", "b", "$& $$ $' $1", "a $& $$ $' $1"],
    [
      "LF text matches CRLF, and other lines keep their bytes",
      "a\nb\r\nc\r\nd\r\n",
      "b\nc",
      "B\nB2\nC",
      "a\nB\r\nB2\r\nC\r\nd\r\n",
    ],
    ["a BOM and é survive", "\uFEFFcafé = 1\n", "1", "2", "\uFEFFcafé = 2\n"],
    ["a lone byte E9 is kept", latin1("caf\xe9 = 1\n"), "1", "2", latin1("caf\xe9 = 2\n")],
    ["Latin-1 takes its own letters", latin1("café\n"), "é", "è", latin1("cafè\n")],
    ["a stray byte in UTF-8 is kept", latin1("\xc3\xa9 \xe9 1"), "1", "é", latin1("\xc3\xa9 \xe9 \xc3\xa9")],
    ["a stray byte is matched as it is shown", latin1("\xc3\xa9 caf\xe9!"), "café", "tea", "é tea!"],
    ["UTF-16 stays UTF-16", utf16("a\r\nb\r\n"), "a\n", "界\n", utf16("界\r\nb\r\n")],
    ["tabs stay", "all:\n\tcc a.c\n", "a.c", "b.c", "all:\n\tcc b.c\n"],
  ])("%s", async (_name, before, old, fresh, after) => {
    const { ok, bytes } = await openRepository({ a: before });
    await ok("fs.edit", { path: "a", old, new: fresh });
    expect(bytes("a")).toEqual(Buffer.from(after));
  });

  test.each([
    ["CONFLICT", "\tcc", /2 places.*\n2\t\tcc a.c\n4\t\tcc b.c/],
    ["NOT_FOUND", "all:\n    cc a.c", /The file has tabs where your text has spaces.*\n1\tall:/],
    ["NOT_FOUND", "3\tother:", /line numbers/],
    ["NOT_FOUND", "othre:\n\tcc b.c", /nearest lines.*3\tother:/s],
  ])("%s for %j changes nothing and shows why", async (code, old, why) => {
    const makefile = "all:\n\tcc a.c\nother:\n\tcc b.c\n";
    const { fails, read } = await openRepository({ Makefile: makefile });
    expect((await fails(code, "fs.edit", { path: "Makefile", old, new: "x" })).message).toMatch(why);
    expect(read("Makefile")).toBe(makefile);
  });

  test("a character that the encoding lacks, or a binary file, is refused", async () => {
    const { fails, bytes } = await openRepository({ a: latin1("café"), b: "x\0y" });
    await fails("CONFLICT", "fs.edit", { path: "a", old: "caf", new: "界" });
    await fails("VALIDATION_ERROR", "fs.edit", { path: "b", old: "x", new: "z" });
    expect(bytes("a")).toEqual(latin1("café"));
  });

  test("a write replaces the file in one step, and keeps its mode, BOM and line endings", async () => {
    const { ok, read, path } = await openRepository({ "d/run.sh": "\uFEFFa\r\n" });
    chmodSync(path("d/run.sh"), 0o751);
    const { ino } = statSync(path("d/run.sh"));
    await ok("fs.write", { path: "d/run.sh", content: "b\nc\n" });
    expect(read("d/run.sh")).toBe("\uFEFFb\r\nc\r\n");
    expect(statSync(path("d/run.sh")).mode & 0o777).toBe(0o751);
    expect(statSync(path("d/run.sh")).ino).not.toBe(ino);
    expect(readdirSync(path("d"))).toEqual(["run.sh"]);
  });

  test("line endings change only through eol, and an edit that tries says so", async () => {
    const { ok, fails, read } = await openRepository({ a: "1\r\n2\r\n" });
    expect((await fails("CONFLICT", "fs.edit", { path: "a", old: "\r\n", new: "\n", all: true })).next).toContain(
      "eol",
    );
    await ok("fs.write", { path: "a", content: "1\r\n2\n", eol: "lf" });
    expect(read("a")).toBe("1\n2\n");
  });

  test("edits to one file from four processes at once all land", async () => {
    const slots = Array.from({ length: 80 }, (_, index) => `slot ${index};`);
    const repository = makeRepository({ a: slots.join("\n") });
    const portals = await Promise.all([1, 2, 3, 4].map(() => connect(repository.root)));
    await Promise.all(
      slots.map((old, index) => portals[index % 4].call("fs.edit", { path: "a", old, new: `${old} done` })),
    );
    expect(repository.read("a")).toBe(slots.map((slot) => `${slot} done`).join("\n"));
  });
});

describe("paths", () => {
  test("nothing leads out of the checkout", async () => {
    const outside = makeFolder({ secret: "hidden" });
    const { fails, ok, path } = await openRepository({ a: "" });
    symlinkSync(outside.root, path("door"));
    symlinkSync(outside.path("secret"), path("link"));
    symlinkSync(outside.path("unborn"), path("dangling"));
    for (const way of ["link", "door/secret", "door/new/file", "dangling", "../x", "~/x", outside.path("secret")]) {
      await fails("OUTSIDE_WORKSPACE", "fs.read", { path: way });
      await fails("OUTSIDE_WORKSPACE", "fs.write", { path: way, content: "x" });
      await fails("OUTSIDE_WORKSPACE", "fs.list", { path: way });
      await fails("OUTSIDE_WORKSPACE", "fs.search", { path: way, pattern: "." });
      await fails("OUTSIDE_WORKSPACE", "artifact.save", { path: way, name: "n" });
      await fails("OUTSIDE_WORKSPACE", "shell.run", { cwd: way, command: "true" });
      await fails("OUTSIDE_WORKSPACE", "fs.patch", {
        patch: `*** Begin Patch\n*** Add File: ${way}\n+x\n*** End Patch`,
      });
    }
    await fails("OUTSIDE_WORKSPACE", "fs.move", { from: "a", to: "door/a" });
    await fails("OUTSIDE_WORKSPACE", "fs.trash", { path: "door/secret" });
    expect((await ok("fs.search", { pattern: "hidden" })).text).toBe("");
    await ok("fs.trash", { path: "door" });
    expect([readdirSync(outside.root), outside.read("secret")]).toEqual([["secret"], "hidden"]);
  });

  test("nothing writes into .git", async () => {
    const { fails, path, exists } = await openRepository({ a: "" });
    symlinkSync(".git", path("alias"));
    for (const way of [".git/hooks/pre-commit", ".GIT/x", "alias/x", "sub/.git", "sub/../.git/x"]) {
      await fails("DENIED", "fs.write", { path: way, content: "x" });
      await fails("DENIED", "fs.move", { from: "a", to: way });
    }
    await fails("DENIED", "fs.trash", { path: ".git" });
    await fails("DENIED", "fs.trash", { path: "." });
    await fails("DENIED", "fs.read", { path: ".git/toolcrib/store.db" });
    expect(exists(".git/x")).toBe(false);
  });

  test("a root reached through a link works in both spellings", async () => {
    const repository = makeRepository({ a: "one" });
    const link = makeFolder().path("link");
    symlinkSync(repository.root, link);
    const { ok } = await open(link);
    for (const path of ["a", `${link}/a`, repository.path("a")])
      expect((await ok("fs.read", { path })).text).toBe("1\tone");
    expect((await ok("fs.write", { path: `${link}/new/b`, content: "" })).path).toBe("new/b");
  });

  test("a link inside the checkout is written through, and stays a link", async () => {
    const { ok, read, path } = await openRepository({ "AGENTS.md": "old" });
    symlinkSync("AGENTS.md", path("CLAUDE.md"));
    await ok("fs.edit", { path: "CLAUDE.md", old: "old", new: "new" });
    expect([read("AGENTS.md"), lstatSync(path("CLAUDE.md")).isSymbolicLink()]).toEqual(["new", true]);
  });

  test("outside git, files work and no state lands in the folder", async () => {
    const folder = makeFolder({ ".gitignore": "b\n", b: "x" });
    const { ok, fails } = await open(folder.root);
    await ok("fs.write", { path: "a", content: "x" });
    expect((await ok("fs.search", { pattern: "x" })).text).toBe("a:1:x");
    for (const tool of ["git.status", "git.diff", "git.log"]) await fails("UNAVAILABLE", tool);
    expect(readdirSync(folder.root)).toEqual([".gitignore", "a", "b"]);
  });
});

describe("fs.list and fs.search", () => {
  const FILES = {
    ".gitignore": "node_modules/\n*.gen.ts\n",
    ".github/ci.yml": "needle\n",
    "node_modules/p/index.ts": "needle\n",
    "src/a.ts": "one\nNeedle(1)\r\nthree\n",
    "src/a.gen.ts": "needle\n",
    "src/deep/b: c.ts": "--needle\n",
    "blob.bin": "needle\0",
  };

  test.each([
    [{}, [".github/ci.yml", ".gitignore", "blob.bin", "empty/ (empty)", "link (link)", "src/a.ts", "src/deep/b: c.ts"]],
    [{ path: "src", depth: 1 }, ["src/a.ts", "src/deep/ (1 file)"]],
    [{ glob: "*.ts" }, ["src/a.ts", "src/deep/b: c.ts"]],
    [{ glob: "*.{yml,bin}" }, [".github/ci.yml", "blob.bin"]],
    [{ glob: "*.yml, *.bin" }, [".github/ci.yml", "blob.bin"]],
    [{ path: "src", glob: "!deep" }, ["src/a.ts"]],
    [{ glob: "src/*" }, ["src/a.ts"]],
    [{ path: "src", glob: "deep/**" }, ["src/deep/b: c.ts"]],
    [{ path: "src", glob: "!a.*" }, ["src/deep/b: c.ts"]],
    [{ path: "src", glob: "a*", ignored: true }, ["src/a.gen.ts", "src/a.ts"]],
  ])("fs.list %j", async (input, lines) => {
    const { ok, path } = await openRepository(FILES);
    mkdirSync(path("empty"));
    symlinkSync("src", path("link"));
    expect((await ok("fs.list", input)).text.split("\n")).toEqual(lines);
  });

  test.each([
    [{ pattern: "needle" }, [".github/ci.yml:1:needle", "src/deep/b: c.ts:1:--needle"]],
    [{ pattern: "needle", glob: "*", path: "src" }, ["src/deep/b: c.ts:1:--needle"]],
    [{ pattern: "--needle" }, ["src/deep/b: c.ts:1:--needle"]],
    [
      { pattern: "needle(", literal: true, ignoreCase: true, context: 1 },
      ["src/a.ts-1-one", "src/a.ts:2:Needle(1)", "src/a.ts-3-three"],
    ],
    [{ pattern: "(?<=N)eedle.*\\)$", path: "src/a.ts" }, ["src/a.ts:2:Needle(1)"]],
    [{ pattern: "one\\nNeedle" }, ["src/a.ts:1:one", "src/a.ts:2:Needle(1)"]],
    [{ pattern: "needle", filesOnly: true, ignored: true, glob: "index.ts" }, ["node_modules/p/index.ts"]],
    [{ pattern: "needle", path: "blob.bin" }, ["blob.bin:1:needle\0"]],
    [{ pattern: "refs/heads" }, [""]],
  ])("fs.search %j", async (input, lines) => {
    const { ok } = await openRepository(FILES);
    expect((await ok("fs.search", input)).text.split("\n")).toEqual(lines);
  });

  test("a glob may have parentheses and brackets in it, or be absolute", async () => {
    const { ok, root } = await openRepository({ "app/(auth)/[id]/page.tsx": "", "app/auth/x/page.tsx": "" });
    for (const glob of ["app/(auth)/**/*.tsx", `${root}/app/*/[id]/*`])
      expect((await ok("fs.list", { glob })).text).toBe("app/(auth)/[id]/page.tsx");
  });

  test("a broken pattern says how to mend it, and an endless result stops", async () => {
    const { fails, ok } = await openRepository({ a: "x\n".repeat(50_000) });
    expect((await fails("VALIDATION_ERROR", "fs.search", { pattern: "call(" })).next).toContain("literal");
    expect(await ok("fs.search", { pattern: "x" })).toMatchObject({ matches: 10_000, incomplete: true });
  });
});

describe("fs.move, fs.trash and fs.restore", () => {
  test("a move makes folders, and never overwrites", async () => {
    const { ok, fails, read } = await openRepository({ "d/a": "1", b: "2" });
    await fails("CONFLICT", "fs.move", { from: "b", to: "d/a" });
    await fails("CONFLICT", "fs.move", { from: "d", to: "d/inner" });
    await ok("fs.move", { from: "d", to: "x/y" });
    await ok("fs.move", { from: "b", to: "x/" });
    expect([read("x/y/a"), read("x/b")]).toEqual(["1", "2"]);
  });

  test("what is trashed comes back, by path or by id, and never over something", async () => {
    const { ok, fails, read, write, exists } = await openRepository({ "d/a": "first" });
    const { id } = await ok("fs.trash", { path: "d" });
    expect(exists("d")).toBe(false);
    write("d/a", "second");
    await ok("fs.trash", { path: "d" });
    await ok("fs.restore", { path: "d" });
    await fails("CONFLICT", "fs.restore", { id });
    await ok("fs.restore", { id, to: "old" });
    expect([read("d/a"), read("old/a")]).toEqual(["second", "first"]);
    await fails("NOT_FOUND", "fs.restore", { id });
  });
});
