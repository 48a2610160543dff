import { firstCommand, logicalLines, type RunnerFile, type Target } from "./target.js";

const RULE = /^ *([^\s:=#](?:\\:|[^:=#])*)::?(?!:*=)([^#]*)(?:#+\s*(.*))?$/;
const DIRECTIVE = /^ *(export|unexport|override|private|vpath|ifn?eq|ifn?def|else)\s/;
const NAME = /^\w[\w.+/:-]*$/;

/**
 * Finds the targets that a person would type, by parsing a Makefile. Even `make -n` would run any `$(shell …)` in it.
 */
export function parseMakefile(text: string): RunnerFile {
  const lines = logicalLines(text);
  const targets = new Map<string, Target>();
  const phony = new Set<string>();
  const includes: string[] = [];
  let comment = "";
  let defining = 0;
  lines.forEach((line, at) => {
    if (/^ *((export|override) +)?define\s/.test(line)) defining++;
    if (defining > 0) {
      if (/^\s*endef\b/.test(line)) defining--;
      return;
    }
    const [, names = "", rest = "", help] = (!DIRECTIVE.test(line) && RULE.exec(line)) || [];
    if (names.trim() === ".PHONY") {
      for (const name of rest.trim().split(/\s+/)) phony.add(name);
      return;
    }
    // `-include` is skipped, because an optional file is usually specific to one machine.
    const included = /^ *include\s+([^#]*)/.exec(line)?.[1]?.split(/\s+/) ?? [];
    includes.push(...included.filter((file) => /^[\w.*/-]+$/.test(file)));
    // `target: VAR = value` only sets a variable.
    const setsVariable = /^[^;]*=/.test(rest.replace(/\$[({][^)}]{0,500}[)}]/g, ""));
    const words = setsVariable || names.includes("(") ? [] : names.replaceAll("\\:", ":").split(/\s+/);
    for (const name of words.filter((word) => NAME.test(word))) {
      const earlier = targets.get(name);
      targets.set(name, {
        name,
        line: earlier?.line ?? at + 1,
        about: earlier?.about || help || comment || firstCommand(lines, at),
      });
    }
    comment = /^#+(?![#@])/.test(line) ? comment || (/^#+\s*(\w.*)/.exec(line)?.[1] ?? "") : "";
  });
  // A name with a dot or a slash is a file to build, not a task, unless it is listed under `.PHONY`.
  return { targets: [...targets.values()].filter(({ name }) => phony.has(name) || !/[./]/.test(name)), includes };
}
