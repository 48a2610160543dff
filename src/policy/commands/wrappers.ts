import { posix } from "node:path";
import { showCommand } from "../../base/process/process.js";
import { type Grammar, grammar, has, list, parseArguments, valuesOf } from "./options.js";
import { texts, type Word } from "./word.js";

interface Wrapper {
  options: Grammar;
  /** The options with which the wrapper does more than run its command, such as writing a file. */
  altering?: string;
  /** How many positionals come before the command. */
  skips?: number;
  /** The wrapper changes how its command runs (as `sudo` does), so the command never counts as a read. */
  alters?: true;
}

const WRAPPERS = new Map<string, Wrapper>(
  Object.entries({
    timeout: {
      options: grammar("-s= -k= -v --verbose --signal= --kill-after= --foreground --preserve-status"),
      skips: 1,
    },
    time: { options: grammar("-p -f= -o= --format= --output="), altering: "-f -o --format --output" },
    nice: { options: grammar("-# -n= --adjustment=") },
    stdbuf: { options: grammar("-i= -o= -e= --input= --output= --error=") },
    command: { options: grammar("-p -v -V") },
    builtin: { options: new Map() },
    env: { options: grammar("-i -u= -C= -S= --ignore-environment --unset= --chdir= --split-string=") },
    exec: { options: grammar("-c -l -a="), alters: true },
    nohup: { options: new Map(), alters: true },
    setsid: { options: grammar("-f -w"), alters: true },
    sudo: {
      options: grammar(`
        -u= -g= -h= -p= -r= -t= -C= -D= -R= -T= -U= --user= --group= --host= --prompt= --role= --type= --close-from=
        --chdir= --chroot= --command-timeout= --other-user=`),
      alters: true,
    },
    doas: { options: grammar("-u= -C="), alters: true },
  } satisfies Record<string, Wrapper>),
);

/** The options with which `env` splits a string into more arguments for itself. */
const SPLIT = "-S --split-string";

/** For `env -S 'git push'`, the command line that does the same without that option. */
export function splitByEnv(args: Word[]): Word | undefined {
  const parsed = parseArguments(args, WRAPPERS.get("env")?.options ?? new Map(), true);
  const strings = valuesOf(parsed, SPLIT);
  if (strings.length === 0) return undefined;
  const split = texts(strings).join(" ").replaceAll("\\_", " ");
  const text = `env ${split} ${showCommand(texts(parsed.positionals))}`;
  return { text, glob: false, computed: strings.some((word) => word.computed) };
}

const HARMLESS_VARIABLES = list("LC_ALL LANG TZ NO_COLOR CI");

export function isHarmlessAssignment({ text, computed, glob }: Word): boolean {
  return !computed && !glob && HARMLESS_VARIABLES.some((name) => text.startsWith(`${name}=`));
}

export interface Unwrapped {
  command: Word[];
  /** True if the wrapper has no effect on what the command does. */
  transparent: boolean;
  chdirs: Word[];
}

/** If `words` start with a wrapper such as `timeout 5`, returns the command that the wrapper runs. */
export function unwrap([program, ...args]: Word[]): Unwrapped | undefined {
  const name = posix.basename(program?.text ?? "");
  const wrapper = WRAPPERS.get(name);
  if (!wrapper) return undefined;
  const parsed = parseArguments(args, wrapper.options, true);
  if (name === "command" && has(parsed, "-v -V")) return undefined;
  if (name === "env" && has(parsed, SPLIT)) return undefined;

  // `env -` is another way to write `env -i`.
  const rest = parsed.positionals.slice(name === "env" && parsed.positionals[0]?.text === "-" ? 1 : wrapper.skips);
  const start = name === "env" || name === "sudo" ? rest.findIndex(({ text }) => !text.includes("=")) : 0;
  if (start < 0 || rest.length === 0) return undefined;
  const command = rest.slice(start);
  const own = args.slice(0, args.length - command.length);
  const transparent =
    name === program?.text &&
    !wrapper.alters &&
    !(wrapper.altering && has(parsed, wrapper.altering)) &&
    !parsed.unknown &&
    !(name === "env" && texts(own).some((text) => text.startsWith("-"))) &&
    !own.some((word) => word.computed || word.glob) &&
    rest.slice(0, start).every(isHarmlessAssignment);
  return { command, transparent, chdirs: valuesOf(parsed, name === "env" ? "-C --chdir" : "-D --chdir") };
}
