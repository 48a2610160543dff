import { resolve } from "node:path";
import { runProcess } from "../../base/process/process.js";
import { which } from "../../base/process/which.js";
import { analyseScript } from "../../policy/commands/analyse.js";
import { type Body, justBodies, makeBodies } from "../../policy/scripts/bodies.js";

const BUILT_IN = /^(cd|pushd|popd|export|unset|set|shopt|source|exit|exec|eval|trap|read|wait|umask|ulimit|shift)$/;
/** Such a line may do without its programs, as in `command -v ruff || echo skipped`, or finds them somewhere else. */
const IS_CONDITIONAL = /\|\||\b(if|case|command|source|activate|PATH)\b|(^|\s)\.\s+\S+\s*(&&|;)|\(\)/;
const MAX_BODIES = 200;

interface Use {
  words: string[];
  cwd: string;
}

/** The programs that a command runs, followed into make's and just's recipes. Variables of make's are left unknown. */
function programsOf(command: string, root: string): Use[] {
  const bodies: Body[] = [{ text: command, cwd: root }];
  const uses: Use[] = [];
  for (const { text, cwd: start } of bodies) {
    if (IS_CONDITIONAL.test(text) || bodies.length > MAX_BODIES) continue;
    for (const { words, folders } of analyseScript(text.replace(/\$\(.*\)/, "$UNKNOWN"), new Map()).parts) {
      const cwd = resolve(start, folders[0] ?? ".");
      const recipes = (words[0] === "make" ? makeBodies : words[0] === "just" ? justBodies : undefined)?.(
        words,
        cwd,
        root,
      );
      uses.push({ words, cwd });
      // A recipe that starts with "#!" may be in any language.
      if (recipes && !recipes.some((recipe) => recipe.text.startsWith("#!"))) bodies.push(...recipes);
    }
  }
  return uses;
}

/** Whether Python can find a module. It runs outside the repository, so that none of the repository's code is loaded. */
async function hasModule(python: string, name: string): Promise<boolean> {
  const find = "import importlib.util, sys; sys.exit(0 if importlib.util.find_spec(sys.argv[1]) else 3)";
  return (await runProcess([python, "-c", find, name], { cwd: "/" })).exitCode !== 3;
}

/**
 * Names a program that `command` needs and this machine lacks, without running the command. In doubt it names none: a
 * package script's programs, and any with a path, may come from setup.
 */
export async function missingProgram(command: string, root: string): Promise<string | undefined> {
  const uses = programsOf(command, root);
  const installs = uses.map(({ words }) => words.join(" ")).filter((line) => /\binstall\b/.test(line));
  const isExpected = (name: string) =>
    /^\w[\w+-]*$/.test(name) && !installs.some((line) => line.includes(` ${name}`) || line.includes(`/${name}`));
  for (const { words, cwd } of uses) {
    const [program = "", flag, module = ""] = words;
    if (BUILT_IN.test(program) || !isExpected(program)) continue;
    if (!which(program, { cwd })) return program;
    const isTool = /^python3?$/.test(program) && flag === "-m" && /^(pytest|mypy|ruff)$/.test(module);
    if (isTool && isExpected(module) && !(await hasModule(program, module))) return module;
  }
  return undefined;
}
