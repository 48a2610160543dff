import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJustfile } from "./justfile.js";
import { parseMakefile } from "./makefile.js";

const summary = ({ targets }) => targets.map(({ name, about }) => `${name}: ${about}`);

test("a Makefile gives the targets that a person would type", () => {
  const makefile = [
    "CC := gcc",
    "URL = http://example.com",
    "export A ::= b",
    "# Build it all",
    ".PHONY: all docs.html \\",
    "  clean",
    "all: app ## Everything",
    "all: CFLAGS = -O2",
    "# Tidy up",
    "clean distclean::",
    "\trm: -rf",
    "docs.html:",
    "\t@pandoc a.md",
    "main.o %.o $(OUT) _hidden/x: main.c",
    "##@ Section",
    "release db\\:up: $(SRC:.c=.o)",
    "define TEMPLATE",
    "inner:",
    "endef",
    "ifeq ($(A),b:c)",
    "$(info see: this)",
    "endif",
  ];
  expect(summary(parseMakefile(makefile.join("\n")))).toEqual([
    "all: Everything",
    "clean: Tidy up",
    "distclean: Tidy up",
    "docs.html: pandoc a.md",
    "release: ",
    "db:up: ",
  ]);
});

test("a justfile gives its public recipes", () => {
  const justfile = [
    'set shell := ["bash", "-c"]',
    "alias b := build",
    'import "more.just"',
    'text := """',
    "fake:",
    '"""',
    "# Build it",
    "[group('dev')]",
    "@build target='a:b' *rest: dep",
    "    inner: x",
    "[private]",
    "hidden:",
    "_helper:",
    "[doc('Ship it')]",
    "deploy:",
    "dep:",
    "    echo dep",
  ];
  const parsed = parseJustfile(justfile.join("\n"));
  expect(summary(parsed)).toEqual(["build: Build it (args: target='a:b' *rest)", "deploy: Ship it", "dep: echo dep"]);
  expect(parsed.includes).toEqual(["more.just"]);
});

test("whatever the text, no name could be taken for an option or a variable", () => {
  const text = fc
    .array(fc.constantFrom("a", "-", ":", "=", " ", "\t", "\n", "\\", "#", "$(", ")", '"', "@", "["))
    .map((parts) => `first:\n${parts.join("")}`);
  fc.assert(
    fc.property(text, fc.constantFrom(parseMakefile, parseJustfile), (source, parse) => {
      expect(
        parse(source)
          .targets.map(({ name }) => name)
          .join(" "),
      ).toMatch(/^first( \w[\w:-]*)*$/);
    }),
  );
});
