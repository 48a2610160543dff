// Finds the text of the scripts that a command runs. Where that is uncertain, a script counts: it only adds a question.

import type { Stats } from "node:fs";
import { dirname, join, posix, resolve } from "node:path";
import { entryAt, isWithin, namesIn } from "../../base/files/paths.js";
import { isObject, tryParseJson } from "../../base/formats/json.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { showCommand } from "../../base/process/process.js";
import { subcommandPositions } from "../commands/packages.js";

/** Shell commands, and the folder that they run in. */
export interface Body {
  text: string;
  cwd: string;
}

/** What is at a path that was made from a command's word. Such a word may be too long for a name, or no path at all. */
export function entryForWord(path: string): Stats | undefined {
  try {
    return entryAt(path);
  } catch {
    return undefined;
  }
}

const textOf = (path: string, root: string) =>
  (isWithin(root, path) && entryForWord(path)?.isDirectory() === false && readSmallText("", path, [])) || "";

/** Splits a command's arguments into the value of an option such as `-C`, and the words that are no options. */
function readArguments([, ...args]: string[], option: RegExp) {
  const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const words = own.flatMap((word) => (word.startsWith("--") ? word.split(/=(.*)/s, 2) : word));
  const value = words.find((_word, index) => option.test(words[index - 1] ?? ""));
  return { value, names: words.filter((word) => !word.startsWith("-") && word !== value) };
}

const INSTALL_SCRIPTS = ["install", "prepare"];

/** The options with which a package manager runs a script in other packages of a workspace. */
const IN_WORKSPACE = /^(-r|-F|-w|-ws|--(recursive|filter|workspaces?)(=.*)?)$/;
const MAX_PACKAGES = 500;

function manifestIn(folder: string, root: string) {
  const manifest = tryParseJson(textOf(join(folder, "package.json"), root));
  return isObject(manifest) ? manifest : {};
}

/** The folders of a workspace's packages. A part of a pattern that has a star stands for any one folder. */
function workspacePackages(folder: string, root: string): string[] {
  const { workspaces } = manifestIn(folder, root);
  const listed = isObject(workspaces) ? workspaces.packages : workspaces;
  const inYaml = /^packages:(.*(?:\n[\s#-].*)*)/m.exec(textOf(join(folder, "pnpm-workspace.yaml"), root))?.[1];
  const patterns = [
    ...(Array.isArray(listed) ? listed.map(String) : []),
    ...(inYaml?.match(/[\w.*][\w@./*-]*/g) ?? []),
  ];
  const descend = (parents: string[], name: string) =>
    parents
      .flatMap((parent) => (name.includes("*") ? namesIn(parent) : [name]).map((each) => join(parent, each)))
      .filter((path) => isWithin(root, path) && entryForWord(path)?.isDirectory())
      .slice(0, MAX_PACKAGES);
  return patterns.flatMap((pattern) => pattern.split("/").reduce(descend, [folder]));
}

/** The names of the scripts that a package manager's arguments may run. */
function scriptsNamedBy(args: string[]): string[] {
  const own = args[0] === "workspace" ? args.slice(2) : args;
  const rest = own.filter((word) => !/^(run|run-script|workspaces|foreach)$/.test(word));
  const names = subcommandPositions(rest).map((index) => rest[index] ?? "");
  const installs = names.length === 0 || names.some((name) => /^(install|i|ci|add)$/.test(name));
  return installs ? [...names, ...INSTALL_SCRIPTS] : names;
}

export function packageBodies(words: string[], start: string, root: string): Body[] {
  const { value = ".", names } = readArguments(words, /^(-C|--(prefix|dir|cwd))$/);
  let cwd = resolve(start, value);
  while (isWithin(root, dirname(cwd)) && !entryForWord(join(cwd, "package.json"))) cwd = dirname(cwd);
  const runsAll = /^(run-[sp]|npm-run-all)/.test(posix.basename(words[0] ?? ""));
  const patterns = (runsAll ? names : scriptsNamedBy(words.slice(1))).map(
    (name) => new RegExp(`^(pre|post)?${name.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*")}$`),
  );
  const spreads = words.some((word) => IN_WORKSPACE.test(word)) || /^workspaces?$/.test(names[0] ?? "");
  return [cwd, ...(spreads ? workspacePackages(cwd, root) : [])].flatMap((folder) => {
    const { scripts } = manifestIn(folder, root);
    return Object.entries(isObject(scripts) ? scripts : {}).flatMap(([name, text]) =>
      patterns.some((pattern) => pattern.test(name)) ? { text: String(text), cwd: folder } : [],
    );
  });
}

/** Programs that start the command in their arguments, each with the word that must come before it, if any. */
const WRAPPERS: [program: RegExp, verb?: RegExp][] = [
  [/^(npx|pnpx|bunx|uvx|corepack|cross-env|dotenv|env-cmd)$/],
  [/^(npm|pnpm|yarn|bun)$/, /^(exec|dlx|x)$/],
  [/^(uv|poetry|pdm|pipenv|pipx|hatch)$/, /^run$/],
  [/^python[\d.]*$/, /^-m$/],
];

/** The command that another program starts, as in `npx changeset publish` or `uv run twine upload`. */
export function wrappedBodies([path = "", ...args]: string[], cwd: string): Body[] {
  const program = posix.basename(path);
  if (program === "concurrently")
    return args.map((word) => ({ text: word.replace(/^(p?npm|yarn|bun):/, "$1 run "), cwd }));
  if (program === "node" && args[0] === "--run") return [{ text: showCommand(["npm", "run", ...args.slice(1)]), cwd }];
  const [wrapper, verb] = WRAPPERS.find(([name]) => name.test(program)) ?? [];
  const start = verb ? args.findIndex((word) => verb.test(word)) + 1 : 0;
  if (!wrapper || (verb && start === 0)) return [];
  const rest = args.slice(start).filter((word) => !/^\w+=/.test(word));
  return subcommandPositions(rest).map((index) => {
    const [name = "", ...others] = rest.slice(index);
    return { text: showCommand([name.replace(/(?<=.)@[^/]*$/, ""), ...others]), cwd };
  });
}

/** A Makefile's targets or a justfile's recipes, each with what it depends on and its lines. */
function readRules(text: string, header: RegExp) {
  const rules = new Map<string, { needs: string[]; lines: string[] }>();
  let current: string[] = [];
  for (const line of text.replace(/\\\n/g, " ").split("\n")) {
    const [, names, rest = ""] = (/^\S/.test(line) && header.exec(line)) || [];
    const [needs = "", inline] = rest.replace(/#.*/, "").split(/;(.*)/);
    if (names) current = names.trim().split(/\s+/);
    for (const name of names || /^\s/.test(line) ? current : []) {
      const rule = rules.get(name) ?? { needs: [], lines: [] };
      rules.set(name, rule);
      rule.needs.push(...(needs.match(/[^\s|&()]+/g) ?? []));
      rule.lines.push(((names ? inline : line) ?? "").replace(/^[\s@+-]*/, ""));
    }
  }
  return rules;
}

/** The lines of the rules `wanted`, or else of the first rule, and of all that they depend on. */
function linesOf(rules: ReturnType<typeof readRules>, wanted: string[], cwd: string): Body[] {
  const names = new Set(
    wanted.length > 0 ? wanted : [...rules.keys()].filter((name) => !name.startsWith(".")).slice(0, 1),
  );
  for (const name of names) for (const need of rules.get(name)?.needs ?? []) names.add(need);
  return [...names].flatMap((name) => rules.get(name)?.lines.filter(Boolean) ?? []).map((text) => ({ text, cwd }));
}

/** The text of the first of `files` that exists, followed by the files that it includes. */
function withIncludes(files: string[], include: RegExp, cwd: string, root: string): string {
  const text = files.map((file) => textOf(resolve(cwd, file), root)).find(Boolean) ?? "";
  const included = [...text.matchAll(include)].flatMap(([, names = ""]) => names.trim().split(/\s+/));
  return [text, ...included.map((file) => textOf(resolve(cwd, file), root))].join("\n");
}

/** Fills in the variables that have a plain value, such as `$(GIT)`. */
function withVariables(text: string, reference: RegExp): string {
  const assignments = [...text.matchAll(/^(?:export +)?(\w+) *[:?]{0,2}= *["']?([^"'\n#]*)/gm)];
  const values = new Map([
    ["MAKE", "make"],
    ...assignments.map(([, name = "", value = ""]) => [name, value.trim()] as const),
  ]);
  const fill = (partial: string) =>
    partial.replace(reference, (whole, name: string) => values.get(name)?.slice(0, 500) ?? whole);
  return fill(fill(text));
}

export function makeBodies(words: string[], start: string, root: string): Body[] {
  const folder = readArguments(words, /^(-C|--directory)$/);
  const file = readArguments(words, /^(-f|--file|--makefile)$/).value;
  const cwd = resolve(start, folder.value ?? ".");
  const text = withIncludes(
    file ? [file] : ["GNUmakefile", "makefile", "Makefile"],
    /^-?include +([^#\n]*)/gm,
    cwd,
    root,
  );
  const rules = readRules(withVariables(text, /\$[({](\w+)[)}]/g).replaceAll("$$", "$"), /^([^:=#]+)::?(?!:*=)(.*)/);
  return linesOf(
    rules,
    folder.names.filter((name) => name !== file && !/=|^\d+$/.test(name)),
    cwd,
  );
}

export function justBodies(words: string[], cwd: string, root: string): Body[] {
  const { value, names } = readArguments(words, /^(-f|--justfile)$/);
  const text = withIncludes(
    value ? [value] : ["justfile", "Justfile", "JUSTFILE", ".justfile"],
    /^import\??\s+["']([^"'\n]*)/gm,
    cwd,
    root,
  );
  return linesOf(readRules(withVariables(text, /\{\{ *(\w+) *\}\}/g), /^@?([\w-]+)(?: [^:#]*)?:(?!=)(.*)/), names, cwd);
}

/** The text of a shell script in the checkout, as in `bash scripts/release.sh` or `./release`. */
export function shellFileBodies([program = "", ...args]: string[], cwd: string, root: string): Body[] {
  const isShell = /^((ba|z|da)?sh|source|\.)$/.test(posix.basename(program));
  const file = isShell ? args.find((word) => !word.startsWith("-")) : program.includes("/") && program;
  const text = file ? textOf(resolve(cwd, file), root) : "";
  return text && (isShell || /^#!.*\b(ba|z|da)?sh\b/.test(text) || /\.sh$/.test(program)) ? [{ text, cwd }] : [];
}
