import { join, posix, resolve } from "node:path";
import { isWithin, relativePath } from "../../base/files/paths.js";
import { analyseArgv, analyseScript } from "../commands/analyse.js";
import type { CommandPart } from "../commands/command.js";
import { list } from "../commands/options.js";
import { entryForWord } from "./bodies.js";

/** Programs that run whatever the project in their folder defines. */
const PROJECT_RUNNERS = list(`
  npm pnpm yarn bun make gmake just task cargo go uv poetry pipenv pdm hatch tox nox pytest mvn gradle rake bundle mix dotnet
  composer cmake ninja bazel turbo nx jest vitest mocha eslint vite next playwright`);
const PACKAGE_RUNNERS = list("npx bunx pnpx");
const INTERPRETERS = /^(node|tsx|ts-node|deno|python[\d.]*|ruby|perl|php|java|lua|(ba|z|da|k)?sh|pwsh|source|\.)$/;
export const CODE_FILE = /\.([cm]?[jt]sx?|py|rb|pl|php|lua|sh|jar|ps1)$/;

export interface Surroundings {
  cwd: string;
  root: string;
  /** The paths that an agent cannot change without asking. */
  governing: string[];
  /** Another checkout whose files count too. */
  main?: string;
}

function partRunsCheckoutCode({ words: [program = "", ...args], folders }: CommandPart, place: Surroundings): boolean {
  const { root, main = root, governing } = place;
  const name = posix.basename(program);
  const cwds = folders.map((folder) => resolve(place.cwd, folder));
  const isEditable = (absolute: string) =>
    [root, main].some(
      (each) => isWithin(each, absolute) && !governing.some((path) => isWithin(join(each, path), absolute)),
    );
  // A worktree may lack a file that the main checkout has, such as a build's output. That one is then used.
  const exists = (absolute: string) =>
    entryForWord(absolute) ?? entryForWord(resolve(main, relativePath(root, absolute)));
  const isOwnFile = (word: string) =>
    cwds.map((cwd) => resolve(cwd, word)).some((path) => isEditable(path) && exists(path));
  if (program.includes("/") && cwds.some((cwd) => isEditable(resolve(cwd, program)))) return true;
  const operands = args.filter((word) => !word.startsWith("-"));
  const [first = ""] = operands;
  if (PACKAGE_RUNNERS.includes(name) || /^(dlx|x)$/.test(first)) {
    const wanted = (PACKAGE_RUNNERS.includes(name) ? first : (operands[1] ?? "")).replace(/(?<=.)@.*/, "");
    if (wanted && [wanted, `.bin/${wanted}`].some((path) => isOwnFile(`node_modules/${path}`))) return true;
  } else if (PROJECT_RUNNERS.includes(name)) {
    // As in `uv --directory ~/servers run x`, another project may be meant.
    const elsewhere = args.find((_word, index) =>
      /^(-C|--(directory|project|prefix|dir|cwd))$/.test(args[index - 1] ?? ""),
    );
    return cwds.some((cwd) => isEditable(resolve(cwd, elsewhere ?? ".")));
  }
  if (INTERPRETERS.test(name)) {
    const module = args.includes("-m") ? first.split(".")[0] : undefined;
    const candidates = module ? [module, `${module}.py`, `src/${module}`] : [first];
    if (/^(pytest|unittest)$/.test(module ?? "") || (first && candidates.some(isOwnFile))) return true;
  }
  return args.some((word) => CODE_FILE.test(word) && isOwnFile(word.replace(/^--?[\w-]+=/, "")));
}

/**
 * Whether a command that a person has declared runs code which an agent can edit without asking: a file in the checkout, or
 * whatever its package.json or Makefile says. `psql` or `npx some-server` does not, and so needs no sandbox.
 */
export function runsCheckoutCode(command: string | string[], place: Surroundings): boolean {
  const { parts, opaque } =
    typeof command === "string" ? analyseScript(command, new Map()) : analyseArgv(command, new Map());
  return opaque || parts.some((part) => partRunsCheckoutCode(part, place));
}
