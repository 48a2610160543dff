import { type AndOr, type Command, forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";
import { type Analysis, addDoubt, descend, markOpaque } from "./analysis.js";
import { type FoldersAfter, regardlessOfExit, union } from "./folders.js";
import { addRedirection } from "./redirections.js";
import { addCommand } from "./simple-command.js";
import { noteAssignment } from "./variables.js";
import { literal, readWord, type Word } from "./word.js";
import { isHarmlessAssignment } from "./wrappers.js";

const DOUBTS: Partial<Record<SyntaxNode["type"], string>> = {
  CommandExpansion: "has a command substitution",
  ArithmeticCommandExpansion: "has a command substitution",
  ProcessSubstitution: "has a process substitution",
  ArithmeticExpansion: "has an arithmetic substitution",
  ArithmeticCommand: "evaluates arithmetic",
  ArithmeticFor: "evaluates arithmetic",
  Function: "defines a function",
  Coproc: "starts a coprocess",
  For: "sets a variable",
  Select: "sets a variable",
  // Without extglob, which is off by default, bash reads `!(x)` as a subshell.
  ExtendedGlob: "has an extended glob",
};

/** Operators of `[[ ]]` that evaluate their operands as arithmetic, which can assign variables and run commands. */
const EVALUATING_TESTS = /^-(eq|ne|lt|le|gt|ge|v|R)$/;
const SUBSTITUTION_COST = 1000;
const LOOPS = new Set(["While", "For", "ArithmeticFor", "Select"]);

export function addScript(analysis: Analysis, script: string, folders: string[]): void {
  // Thousands of nested substitutions take the parser seconds, so count them against the budget before parsing.
  const substitutions = script.match(/[$<>][({]/g)?.length ?? 0;
  descend(analysis, script.length + substitutions * SUBSTITUTION_COST, () => visit(analysis, parse(script), folders));
}

function visit(analysis: Analysis, node: SyntaxNode, folders: string[]): FoldersAfter {
  // The parser reads the text of a substitution again at each level of nesting.
  const reread = /Expansion$|Substitution$/.test(node.type) ? node.end - node.pos : 0;
  return descend(analysis, folders.length + reread, () => {
    noteDoubts(analysis, node);
    switch (node.type) {
      case "Command":
        return visitCommand(analysis, node, folders);
      case "AndOr":
        return visitAndOr(analysis, node, folders);
      case "Statement": {
        const after = visit(analysis, node.command, folders);
        return node.background ? regardlessOfExit(folders) : after;
      }
      case "Redirected":
        return redirecting(analysis, node.redirects, folders, () => visit(analysis, node.command, folders));
      case "Subshell":
        visitChildren(analysis, node, folders);
        return regardlessOfExit(folders);
      default:
        return regardlessOfExit(visitChildren(analysis, node, folders));
    }
  });
}

function noteDoubts(analysis: Analysis, node: SyntaxNode): void {
  const reason = DOUBTS[node.type];
  if (reason) addDoubt(analysis, reason);
  if (node.type === "For" || node.type === "Select") noteAssignment(readWord(node.name), analysis.variables);
  if (node.type === "Script" && node.errors?.length) markOpaque(analysis, "does not parse");
  // The parser leaves out a script that is nested too deeply for it.
  if ("script" in node && !node.script) markOpaque(analysis, "does not parse");
  if ((node.type === "TestUnary" || node.type === "TestBinary") && EVALUATING_TESTS.test(node.operator)) {
    addDoubt(analysis, "evaluates arithmetic");
  }
  if (node.type === "ParameterExpansion" && (node.operation || node.index || node.prefix === "!")) {
    addDoubt(analysis, "has an expansion that may assign or evaluate");
  }
}

/**
 * Visits a node's children, and returns the folders that the shell may end in. Any child may or may not run, so each
 * may start in any folder that an earlier one ended in.
 */
function visitChildren(analysis: Analysis, node: SyntaxNode, start: string[]): string[] {
  let folders = start;
  forEachChild(node, (child) => {
    if (child.type === "Word" && readWord(child).computed && /^(Test|Case)/.test(node.type)) {
      addDoubt(analysis, "tests a computed value");
    }
    const { succeeded, failed } = visit(analysis, child, folders);
    folders = union(folders, succeeded, failed);
  });
  if (LOOPS.has(node.type) && folders.length > start.length) addDoubt(analysis, "changes folder in a loop");
  return folders;
}

function visitAndOr(analysis: Analysis, node: AndOr, folders: string[]): FoldersAfter {
  let after: FoldersAfter = { succeeded: folders, failed: [] };
  for (const [index, command] of node.commands.entries()) {
    const onFailure = node.operators[index - 1] === "||";
    const next = visit(analysis, command, onFailure ? after.failed : after.succeeded);
    after = onFailure
      ? { succeeded: union(after.succeeded, next.succeeded), failed: next.failed }
      : { succeeded: next.succeeded, failed: union(after.failed, next.failed) };
  }
  return after;
}

function visitCommand(analysis: Analysis, node: Command, folders: string[]): FoldersAfter {
  const assignments = node.prefix.filter((item) => item.type === "Assignment").map(toWord);
  for (const assignment of node.name ? [] : assignments) {
    addDoubt(analysis, "sets a variable");
    noteAssignment(assignment, analysis.variables);
  }
  const after = redirecting(analysis, node.redirects, folders, () =>
    addCommand(analysis, {
      // A redirection with no command, such as `> file`, acts like `: > file`. It needs a part to be recorded on.
      words: node.name ? [node.name, ...node.args].map(toWord) : node.redirects.length > 0 ? [literal(":")] : [],
      folders,
      altered: !assignments.every(isHarmlessAssignment),
    }),
  );
  for (const item of [...node.prefix, node.name, ...node.suffix]) {
    if (item?.type === "Word" || item?.type === "Assignment") visit(analysis, item, folders);
  }
  return after;
}

function toWord(item: Command["args"][number]): Word {
  if (item.type === "Word") return readWord(item);
  if (item.value.type !== "Word" || item.index || item.append) return { ...literal(item.text), computed: true };
  const value = readWord(item.value);
  return { ...value, text: `${item.name}=${value.text}` };
}

/** Calls `run`, and records the redirections on the parts that it adds. */
function redirecting(
  analysis: Analysis,
  redirections: readonly Redirection[],
  folders: string[],
  run: () => FoldersAfter,
): FoldersAfter {
  const { parts } = analysis.line;
  const start = parts.length;
  const after = run();
  if (redirections.length === 0) return after;
  // The shell opens redirected files before any `cd` or `git -C` in the command takes effect. If every part has changed
  // folder, add a `:` part in the original folder to carry the files.
  const unmoved = (part: (typeof parts)[number]) => part.folders.join("\0") === folders.join("\0");
  if (!parts.slice(start).some(unmoved) && redirections.some(namesFile)) {
    addCommand(analysis, { words: [literal(":")], folders, altered: false });
  }
  const inside = parts.slice(start);
  for (const redirection of redirections) addRedirection(analysis, redirection, inside);
  for (const redirection of redirections) visit(analysis, redirection, folders);
  return after;
}

function namesFile(redirection: Redirection): boolean {
  return redirection.type === "Redirect" && !/^(\/dev\/null|\d)$/.test(redirection.target?.value ?? "");
}
