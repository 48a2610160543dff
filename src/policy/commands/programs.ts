import { BASICS } from "./basics.js";
import { type Classification, type Classifier, possibleFiles, read, UNFAMILIAR } from "./classification.js";
import type { DeclaredReads } from "./command.js";
import { fd, find } from "./find.js";
import { forge } from "./forges.js";
import { git } from "./git.js";
import { grep, rg } from "./grep.js";
import { list } from "./options.js";
import { sed } from "./sed.js";
import { SERVICES } from "./services.js";
import { mayBecomeOption, type Word } from "./word.js";

const CLASSIFIERS = new Map<string, Classifier>(
  Object.entries({
    ...BASICS,
    ...SERVICES,
    grep,
    egrep: grep,
    fgrep: grep,
    rg,
    find,
    fd,
    fdfind: fd,
    sed,
    git,
    gh: forge,
    glab: forge,
  }),
);

/**
 * Programs whose `--version` is a read. yarn, pnpm, cargo, rustc and go are omitted, because a file in the repository
 * can choose which program they run.
 */
const PRINTS_VERSION = list(`
  node npm deno bun tsc python python3 pip pip3 uv ruby perl php java javac gcc g++ clang make cmake bash zsh git gh
  glab docker podman curl wget jq rg fd grep sed find tar sqlite3 psql toolcrib`);
const SHORT_VERSIONS = ["node -v", "npm -v", "python -V", "python3 -V", "java -version"];

function asksVersion(program: string, args: Word[]): boolean {
  const only = args.length === 1 ? args[0]?.text : undefined;
  return only === "--version" ? PRINTS_VERSION.includes(program) : SHORT_VERSIONS.includes(`${program} ${only}`);
}

export function classifyProgram(program: string, args: Word[], declared: DeclaredReads): Classification {
  if (asksVersion(program, args)) return read();
  const classification = CLASSIFIERS.get(program)?.(args) ?? UNFAMILIAR;
  if (!classification.unfamiliar || args.some(mayBecomeOption)) return classification;
  const leading = declared
    .get(program)
    ?.find((words) => words.length > 0 && words.every((text, index) => args[index]?.text === text));
  return leading ? { ...read(possibleFiles(args.slice(leading.length))), network: true } : classification;
}
