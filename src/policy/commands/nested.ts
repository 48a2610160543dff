import { commandsAfter } from "./find.js";
import { grammar, has, list, parseArguments } from "./options.js";
import { texts, type Word } from "./word.js";

const SHELLS = list("sh bash dash zsh ksh");
const SHELL = grammar("-o= -O= --rcfile= --init-file=");
const XARGS = grammar(`
  -a= -d= -E= -I= -L= -n= -P= -s= -e? -i? -l? --arg-file= --delimiter= --max-args= --max-procs= --max-chars=`);

/** The command line that a shell or `eval` is given. */
export function nestedScript(program: string, args: Word[]): Word | undefined {
  if (program === "eval") {
    return { text: texts(args).join(" "), glob: false, computed: args.some((word) => word.computed) };
  }
  if (!SHELLS.includes(program)) return undefined;
  const parsed = parseArguments(args, SHELL, true);
  return has(parsed, "-c") ? parsed.positionals[0] : undefined;
}

/** The commands that `xargs`, `find -exec` or `fd -x` would run. Those programs add more arguments at run time. */
export function nestedCommands(program: string, args: Word[]): Word[][] {
  if (program === "xargs") return [parseArguments(args, XARGS, true).positionals];
  if (program === "find") return commandsAfter(args);
  if (program === "fd" || program === "fdfind") return commandsAfter(args, list("-x -X --exec --exec-batch"));
  return [];
}
