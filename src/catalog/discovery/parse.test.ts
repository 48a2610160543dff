import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeAnyText } from "../../base/formats/small-text.js";
import { parseTools } from "./parse.js";

function parse(text) {
  const problems = [];
  return { tools: parseTools(text, problems), problems };
}

test.each([
  ["when_to_use: [one, two]", { whenToUse: "- one\n- two" }],
  ["when_to_use:\n  - Use when: tests fail\n  - 2\n  -", { whenToUse: "- Use when: tests fail\n- 2" }],
  ["name:\n  description: ~\n  instructions: null", { name: "t", description: "", instructions: "" }],
  ["name: 1.10\n  description: no", { name: "1.10", description: "no" }],
  [
    "Name: N\n  when-to-use: a\n  readOnly: pr view, status",
    { name: "N", whenToUse: "a", readOnly: ["pr view", "status"] },
  ],
  ["<<: {name: Base, command: other}", { name: "Base", command: "git" }],
])("%j reads as meant", (fields, meant) => {
  expect(parse(`t:\n  command: git\n  ${fields}\n`)).toMatchObject({ tools: [meant], problems: [] });
});

test.each([
  ["bad:\n  command: git\n  description: Use for: things", 5, "in quotes"],
  ["bad:\n\tcommand: git", 4, "not tabs"],
  ['bad:\n  command: "git', 4, "quotes"],
  ["bad:\n  command: [git", 4, "quotes"],
  ["bad:\n  command: git\n   name: deeper", 4, "indentation"],
  ["bad:\n  command: *git", 4, "in quotes"],
  ["bad: git", 3, "command: git"],
  ["bad:\n  name: No command", 3, "command: PROGRAM"],
  ["bad:\n  command: [git, status]", 3, "program alone"],
  ["  bad:\n    command: git", 3, "left margin"],
])("the broken entry %j costs only itself", (entry, line, fix) => {
  const { tools, problems } = parse(`first:\n  command: &git2 git\n${entry}\nlast:\n  command: *git2\n`);
  expect(tools.map(({ id }) => id)).toEqual(["first", "last"]);
  expect(problems).toMatchObject([
    { file: "agent-tools.yaml", line, fix: expect.stringContaining(fix), severity: "error" },
  ]);
});

test("a misspelt key is reported, and a foreign one is not", () => {
  expect(parse("t:\n  command: git\n  homepage: x\n  descripton: y\n").problems).toMatchObject([
    { line: 4, fix: 'Did you mean "description"?' },
  ]);
});

test("aliases that multiply are refused", () => {
  const levels = Array.from(
    { length: 9 },
    (_, level) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`)}]`,
  );
  expect(parse(`l0: &l0 x\n${levels.join("\n")}`).problems[0].message).toContain("aliases");
});

test("a file reads the same with a BOM, CRLF, in UTF-16, or pasted from a web page", () => {
  const clean = "café:\n  command: git\n  when_to_use: |\n    - a\n    - b\n";
  const windows = `\uFEFF${clean.replaceAll("\n", "\r\n")}`;
  for (const bytes of [
    Buffer.from(windows),
    Buffer.from(windows, "utf16le"),
    Buffer.from(clean, "latin1"),
    Buffer.from(`\`\`\`yaml\n${clean.replaceAll(" ", "\u00a0")}\`\`\`\n`),
  ]) {
    expect(parse(decodeAnyText(bytes))).toEqual({
      tools: [{ ...parse(clean).tools[0], line: expect.any(Number) }],
      problems: [],
    });
  }
});

test("whatever one entry holds, it never throws and the first entry survives", () => {
  const junk = fc.array(
    fc.constantFrom(
      "a",
      ": ",
      ":",
      "\n  ",
      "\n    ",
      "- ",
      '"',
      "'",
      "[",
      "{",
      "]",
      "#",
      "|",
      "*",
      "&",
      "\t",
      "? ",
      "!",
    ),
    { maxLength: 12 },
  );
  fc.assert(
    fc.property(junk, (parts) => {
      expect(parse(`good:\n  command: git\nodd:\n  ${parts.join("")}\n`).tools[0].id).toBe("good");
    }),
  );
});

test.each([
  "description: Use for issue #123",
  "when_to_use:\n  - Fix PR #12 quickly",
  "instructions: !important use -r",
])("%j, which YAML cuts, is reported", (field) => {
  expect(parse(`t:\n  command: git # a real comment\n  ${field}\n`).problems).toMatchObject([
    { severity: "warning", fix: "Put the value in quotes." },
  ]);
});

test("good entries outlast any number of broken ones, also in an indented file", () => {
  const broken = Array.from({ length: 30 }, (_, index) => `  b${index}:\n    name: a: b\n`);
  const { tools, problems } = parse(`${broken.join("")}  good:\n    command: git\n`);
  expect([tools.map(({ id }) => id), problems.length, problems[29].line]).toEqual([["good"], 30, 60]);
});
