import { deepStrictEqual, ok, strictEqual } from "node:assert";
import { editorFor } from "../../src/apps/setup/editors/editors.js";
import { UneditableFile } from "../../src/apps/setup/editors/uneditable-file.js";
import { ToolError } from "../../src/base/errors.js";
import { applyHunks } from "../../src/base/files/editing/patch/apply.js";
import { parsePatch } from "../../src/base/files/editing/patch/parse.js";
import { splitMessages } from "../../src/base/formats/json-lines.js";
import { readSettings } from "../../src/base/settings/settings.js";
import { BadDeclaration } from "../../src/catalog/bad-declaration.js";
import { parseTools } from "../../src/catalog/discovery/parse.js";
import { parseJustfile } from "../../src/catalog/project-scripts/justfile.js";
import { parseMakefile } from "../../src/catalog/project-scripts/makefile.js";
import { readSkills } from "../../src/catalog/skills.js";
import { analyseScript } from "../../src/policy/commands/analyse.js";
import { maskBroadly } from "../../src/policy/secrets/secrets.js";
import { readConfig } from "../../src/sources/config.js";
import { CONFIG_FILE } from "../../src/sources/manifest-files.js";
import { checkTemplate, expandTemplate } from "../../src/sources/scripts/argument-template.js";
import { readScriptFile } from "../../src/sources/scripts/yaml-file.js";
import { makeFolder } from "./repository.js";

const SHARED_PIECES = [
  "\n",
  "\r\n",
  " ",
  "\t",
  "\0",
  "\\",
  '"',
  "'",
  "#",
  ":",
  ",",
  "a",
  "1",
  "é",
  "\ud83d",
  "\u00a0",
  "\u2028",
];
const ODD_VALUES = ["null", "[]", "{}", "1e999", "__proto__", "constructor", "toString", "```\n"];
const YAML = [
  ...ODD_VALUES,
  "- ",
  ": ",
  "&x ",
  "*x",
  "<<: ",
  "---\n",
  "|",
  "? ",
  "!t ",
  "[",
  "]",
  "{",
  "}",
  "a:\n",
  "  ",
];
const JSONC = [...ODD_VALUES, "{", "}", "[", "]", "//", "/*", "*/", '"a":', '{"toString":1}', '"__proto__":{},'];
const TOML = [
  ...ODD_VALUES,
  "[",
  "]",
  "{",
  "}",
  "=",
  ".",
  '"""',
  "1979-05-27",
  "99999999999999999999",
  "[a]\n",
  "a=1\n",
];

function inFile(file, read) {
  const { root, write } = makeFolder();
  return (text) => {
    write(file, text);
    return read(root);
  };
}

/** Returns a check of a config editor: added content is found, is not added twice, and is gone after removal. */
function editing(content, file) {
  const editor = editorFor(content, file, { hasClaudeMd: false });
  return (text) => {
    const had = editor.has(text);
    const before = JSON.stringify(editor.containers?.(text) ?? []);
    const added = editor.add(text);
    if (had) return;
    try {
      ok(editor.has(added));
      strictEqual(editor.add(added), added);
      const removed = editor.remove(added, (path) => path.length === 0 || before.includes(JSON.stringify(path)));
      ok(!editor.has(removed));
      if (content.kind === "instructions") strictEqual(removed, text);
    } catch (cause) {
      throw new Error("An editor failed on what it wrote itself.", { cause });
    }
  };
}

function splitting(text) {
  const lines = [];
  const bytes = Buffer.from(`${text}\n`);
  const take = splitMessages(
    64,
    (line) => lines.push(line),
    () => lines.push("dropped"),
  );
  for (let at = 0, step = 1 + (bytes.length % 97); at < bytes.length; at += step) take(bytes.subarray(at, at + step));
  const whole = bytes.toString().match(/[^\n]*\n/g);
  deepStrictEqual(
    lines,
    whole.map((line) => (Buffer.byteLength(line) > 64 ? "dropped" : line)),
  );
}

function templating(text) {
  const template = ["run", ...text.split(",").map((word) => (word.includes(" ") ? word.split(" ") : word))];
  checkTemplate(template, ["to", "all"], []);
  // Placeholders inside a substituted value must not be expanded.
  ok(!expandTemplate(template, { to: "<{all}>", all: true }, ["to", "all"]).join().includes("<true>"));
}

const patching = (text) => {
  for (const { hunks } of parsePatch(text)) applyHunks({ text: "def f():\n  a\n  b\nc\n", eol: "\n" }, hunks, "f");
};
const PATCH = [
  "@@",
  "@@\n",
  "@@ -1 +1 @@\n",
  "+a\n",
  "-",
  "+",
  " a\n",
  "--- ",
  "+++ ",
  "*** ",
  "\\ x\n",
  "/dev/null",
  ".",
];
const SERVER = {
  kind: "server",
  path: ["servers", "toolcrib"],
  entry: { command: "toolcrib", args: ["serve"], env_vars: [] },
};
const HOOK = { kind: "hook", path: ["hooks", "Start"], item: { hooks: [{ command: "toolcrib hook claude" }] } };
const HOST_JSON =
  '{\n  // Ours.\n  "servers": { "a": { "args": ["b"] }, },\n  "hooks": { "Start": [{ "hooks": [] }] }\n}\n';

/** Lists the project's parsers for fuzzing. Each has a valid sample, fragments of its syntax, and a `read` function. */
export function parsers() {
  const table = {
    "unified diff": [
      'diff --git a/f "b/f"\nindex 1..2 100644\n--- a/f\n+++ b/f\n@@ -2,2 +2,2 @@ def f():\n   a\n-  b\n+  x\n',
      PATCH,
      patching,
    ],
    "Begin Patch": [
      "*** Begin Patch\n*** Update File: f\n@@ def f():\n   a\n-  b\n+  x\n*** End of File\n*** End Patch\n",
      PATCH,
      patching,
    ],
    command: [
      `cd a && A=1 env -i git -C b log "$(cat c)" | sed -n 's/a/b/p' >d; find . -exec sh -c 'gh api x' \\; <<E\na\nE`,
      [
        "$(",
        ")",
        "(",
        "{",
        "}",
        "${",
        "`",
        "[[ ",
        "$((",
        ";",
        "|",
        "&&",
        "<",
        ">",
        "-",
        "/",
        "*",
        "[",
        "cd a;",
        "env ",
        "eval ",
      ],
      (text) => analyseScript(text, new Map()),
    ],
    "argument template": [
      "--to {to},--all{all?},x={to}.{{to}},sh,-c,${to}",
      ["{", "}", "{to}", "{all?}", "$", "-", "c", "-c,", "sh,", "{constructor}"],
      templating,
    ],
    Makefile: [
      "include a.mk\n.PHONY: a\n# About.\na b: c $(D) ## Help\n\t@echo \\\n a\ndefine x\nendef\nE := 1\n",
      ["$(", ")", "=", "\\\n", "\\:", "define ", "export ", ";"],
      parseMakefile,
    ],
    justfile: [
      "import 'a'\n# About.\n[doc('b'), private]\n@a b='c' *d: e\n  echo \\\n a\nx := '''\n'''\n",
      ["[", "]", "=", "`", '"""', "\\\n", "doc(", "doc('"],
      parseJustfile,
    ],
    "JSON lines": ['{"id":1,"method":"ping"}\n{"method":"a","id":"b"}\n', ["{", "}", '"id":', "😀"], splitting],
    "secret masks": [
      "token: a --password b https://a:b@c -----BEGIN PRIVATE KEY-----\nAbcdefghijklmnop",
      ["-", "--", "=", "token", "://", "eyJ", "sk-", "A", "-----BEGIN PRIVATE KEY-----"],
      (text) => maskBroadly(text, "", []),
    ],
    "agent-tools.yaml": [
      "a: &x\n  command: a\n  when_to_use: [b, c]\n  env: A\nb:\n  <<: *x\n  read_only:\n    - pr view\n",
      YAML,
      (text) => parseTools(text, []),
    ],
    "YAML tool": [
      'name: a.b\ndescription: c\neffect: read\ntimeout: 5\nneeds: {env: [A], command: b}\nexample: {to: a}\ninput: {required: [to], properties: {to: {type: string, pattern: a}}}\nrun: [a, [--to, "{to}"]]\n',
      [...YAML, "{toString: 1}", "$ref: "],
      inFile("a.yaml", (root) => readScriptFile(root, "a.yaml")),
    ],
    "SKILL.md": [
      '---\nname: "a"\ndescription: >\n  b\n---\nText.\n',
      YAML,
      inFile(".agents/skills/a/SKILL.md", readSkills),
    ],
    "ai-workspace.toml": [
      '[tasks]\nbranch = "a/{slug}"\nenv = { A = "{port}" }\n[verify]\ncommands = ["a", { run = "b", paths = ["c/*"] }]\n[[policy.rules]]\ncommand = "a b"\ndecision = "ask"\n',
      [...TOML, "*"],
      inFile("ai-workspace.toml", (root) => readSettings(root, true)),
    ],
    "manifest.config.json": [
      '{"version": 1, "sources": [{"kind": "cli", "path": "a"}, {"kind": "mcp", "name": "a", "command": "b c", "scope": "task", "type": "stdio", "idle": 1, "env": {"A": "b"}}], "core": {"includeNames": ["a"]}}',
      [...JSONC, "${", "_", "toolcrib "],
      inFile(CONFIG_FILE, readConfig),
    ],
    "a host's JSON servers": [HOST_JSON, JSONC, editing(SERVER, "a.json")],
    "a host's JSON hooks": [HOST_JSON, JSONC, editing(HOOK, "a.json")],
    "a host's TOML": ['a = 1 # Ours.\n[servers.a]\nargs = [\n  "b",\n]\n', TOML, editing(SERVER, "a.toml")],
    "a host's instructions": [
      "# Title\n\nText.\n",
      ["<!-- toolcrib:begin -->", "<!-- toolcrib:end -->"],
      editing({ kind: "instructions" }, "AGENTS.md"),
    ],
  };
  return Object.entries(table).map(([name, [sample, pieces, read]]) => ({
    name,
    sample,
    pieces: [...SHARED_PIECES, ...pieces],
    /** Passes if the text is parsed, or is rejected with an error meant for users. Any other error is thrown. */
    async read(text) {
      try {
        await read(text);
      } catch (error) {
        if (![ToolError, BadDeclaration, UneditableFile].some((kind) => error instanceof kind)) throw error;
      }
    },
  }));
}

/** Splits `sample` into tokens and applies `edits`. An edit is `[position, tokens to delete, text to insert]`. */
export function mutated(sample, edits) {
  const parts = sample.match(/"\w*"|\w+|[\s\S]/g);
  for (const [place, count, piece] of edits) parts.splice(place % (parts.length + 1), count, piece);
  return parts.join("");
}
