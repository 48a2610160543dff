import { type Analysis, markOpaque } from "./analysis.js";
import type { CommandLine, DeclaredReads } from "./command.js";
import { addScript } from "./script.js";
import { addCommand } from "./simple-command.js";
import { literal } from "./word.js";

const MAX_BYTES = 128 * 1024;
const START = ["."];

/** Works out what a bash command line would run. It reads no files and never throws. */
export function analyseScript(script: string, declared: DeclaredReads): CommandLine {
  return analyse(script, declared, (analysis) => analysis.addScript(script, START));
}

/** Works out what an argument list would run without a shell. It reads no files and never throws. */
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
    variables: new Map(),
    pushed: [],
    depth: 0,
    budget: 8 * MAX_BYTES,
    addScript: (script, folders) => addScript(analysis, script, folders),
  };
  // Bash drops a NUL character or stops at it, so it would run different words from those analysed here.
  if (text.includes("\0")) markOpaque(analysis, "does not parse");
  try {
    if (Buffer.byteLength(text) > MAX_BYTES) markOpaque(analysis, "is too long to analyse");
    else run(analysis);
  } catch {
    // This also catches a stack overflow in the parser. The parts found so far are kept, so `deny` rules still apply.
    markOpaque(analysis, "is too involved to analyse");
  }
  return analysis.line;
}
