import { posix } from "node:path";
import type { CommandPart } from "./command.js";
import { list } from "./options.js";

export type Ecosystem = "node" | "python" | "go" | "rust" | "java";

const inEcosystem = (ecosystem: Ecosystem, programs: string) =>
  list(programs).map((name) => [name, ecosystem] as const);

/** The programs that fetch packages. */
export const ECOSYSTEMS = new Map([
  ...inEcosystem("node", "npm npx pnpm pnpx yarn bun bunx corepack"),
  ...inEcosystem("python", "pip pip3 pipx uv uvx poetry pdm tox nox hatch"),
  ...inEcosystem("go", "go"),
  ...inEcosystem("rust", "cargo"),
  ...inEcosystem("java", "mvn mvnw gradle gradlew"),
]);

const INSTALLS = list(
  "install i ci add update up upgrade fetch sync lock get download mod vendor dedupe remove rm uninstall",
);
const ALSO_FETCHES = list("view info show outdated audit dlx exec x create init");

/**
 * The package manager that a part of a command runs, if it may use a registry. Node's managers do only for some subcommands.
 * The others may in any build. `onlyInstalls` is true if it runs none of the project's own commands, such as its tests.
 */
export function packageManagerOf({ words }: CommandPart): { name: string; onlyInstalls: boolean } | undefined {
  const isModule = /^python[\d.]*$/.test(posix.basename(words[0] ?? "")) && words[1] === "-m";
  const [program = "", ...args] = isModule ? words.slice(2) : words;
  const name = posix.basename(program);
  if (!ECOSYSTEMS.has(name)) return undefined;
  // The subcommand may follow an option's value, as in `pnpm --filter web add zod`.
  const verbs = args.filter(
    (word, index) =>
      !word.startsWith("-") &&
      args
        .slice(0, index)
        .every((earlier, at) => earlier.startsWith("-") || earlier === "pip" || /^-[^=]*$/.test(args[at - 1] ?? "")),
  );
  const onlyInstalls = verbs.some((verb) => INSTALLS.includes(verb)) || (name === "yarn" && verbs.length === 0);
  const mayFetch =
    onlyInstalls || !/^(npm|pnpm|yarn|bun)$/.test(name) || verbs.some((verb) => ALSO_FETCHES.includes(verb));
  return mayFetch ? { name, onlyInstalls } : undefined;
}
