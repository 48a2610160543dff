import { type Analysis, markOpaque } from "./analysis.js";
import type { CommandLine, DeclaredReads } from "./command.js";
import { addScript } from "./script.js";
import { addCommand } from "./simple-command.js";
import { literal } from "./word.js";

const MAX_BYTES = 128 * 1024;
const START = ["."];

/** What a bash command line would run. It looks at no file and never throws. */
export function analyseScript(script: string, declared: DeclaredReads): CommandLine {
  return analyse(script, declared, (analysis) => analysis.addScript(script, START));
}

/** What an argument list would run when it meets no shell. It looks at no file and never throws. */
export function analyseArgv(argv: string[], declared: DeclaredReads): CommandLine {
  return analyse(argv.join(" "), declared, (analysis) => {
    if (argv.length === 0) markOpaque(analysis, "names no program");
    addCommand(analysis, { words: argv.map(literal), folders: START, altered: false });
  });
}

function analyse(text: string, declared: DeclaredReads, run: (analysis: Analysis) => void): CommandLine {
  const analysis: Analysis = {
    line: { parts: [], doubts: [], opaque: false },
    declared,
    depth: 0,
    budget: 8 * MAX_BYTES,
    addScript: (script, folders) => addScript(analysis, script, folders),
  };
  // Bash drops a NUL or stops at it, so it would run other words than those seen here.
  if (text.includes("\0")) markOpaque(analysis, "does not parse");
  try {
    if (Buffer.byteLength(text) > MAX_BYTES) markOpaque(analysis, "is too long to analyse");
    else run(analysis);
  } catch {
    // Also a stack overflow in the parser. The parts found so far stay, for rules that deny.
    markOpaque(analysis, "is too involved to analyse");
  }
  return analysis.line;
}
