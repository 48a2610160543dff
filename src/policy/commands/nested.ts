import { commandsAfter } from "./find.js";
import { grammar, has, list, parseArguments } from "./options.js";
import { literal, texts, type Word } from "./word.js";
import { splitByEnv } from "./wrappers.js";

const SHELLS = list("sh bash dash zsh ksh");
const SHELL = grammar("-o= -O= --rcfile= --init-file=");
export const XARGS = grammar(`
  -a= -d= -E= -I= -L= -n= -P= -s= -e? -i? -l? --arg-file= --delimiter= --max-args= --max-procs= --max-chars=
  --process-slot-var=`);

/** The command line that a shell, `eval` or `env -S` is given. */
export function nestedScript(program: string, args: Word[]): Word | undefined {
  if (program === "eval") {
    return { text: texts(args).join(" "), glob: false, computed: args.some((word) => word.computed) };
  }
  if (program === "env") return splitByEnv(args);
  if (!SHELLS.includes(program)) return undefined;
  // A shell's options may start with a plus too, as in `bash +e -c SCRIPT`.
  const words = args.map((word) => ({ ...word, text: word.text.replace(/^\+(?=[a-z]+$)/i, "-") }));
  const parsed = parseArguments(words, SHELL, true);
  return has(parsed, "-c") ? parsed.positionals[0] : undefined;
}

/** Rewrites each spelling of fd's options that run a command, such as `-Hx` and `--exec=rm`, as a separate `-x`. */
function splitFdExec(word: Word): Word[] {
  const match = /^(?:--exec(?:-batch)?(?:=|$)|-[HIusigFaLp01q]*[xX]=?)(.*)$/s.exec(word.text);
  if (!match) return [word];
  return match[1] ? [literal("-x"), { ...word, text: match[1] }] : [literal("-x")];
}

/** The commands that `xargs`, `find -exec` or `fd -x` would run. Those programs add more arguments at run time. */
export function nestedCommands(program: string, args: Word[]): Word[][] {
  if (program === "xargs") return [parseArguments(args, XARGS, true).positionals];
  if (program === "find") return commandsAfter(args);
  if (program === "fd" || program === "fdfind") return commandsAfter(args.flatMap(splitFdExec), ["-x"]);
  return [];
}
