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

/** Where a subcommand may stand in `args`. A word after an option may be its value, as in `pnpm --filter web add zod`. */
export function subcommandPositions(args: string[]): number[] {
  const positions: number[] = [];
  for (const [index, word] of args.entries()) {
    if (word.startsWith("-")) continue;
    positions.push(index);
    if (!/^-(?!-$)[^=]*$/.test(args[index - 1] ?? "")) break;
  }
  return positions;
}

/** Release tools, and the package managers' less common ways to change a registry. Each matches a command without its options. */
const RELEASES = [
  /^((pnpm|yarn|bun) )?((changeset|lerna|jsr|vsce) publish|semantic-release|release-it|np|nx release)( |$)/,
  /^(npm|pnpm|yarn( npm)?) ((dist-tags?|tag|owner) (add|rm|remove)|access (set|grant|revoke)|token (create|revoke))( |$)/,
  /^(hatch|pdm|flit|maturin|rye) (publish|upload)( |$)/,
  /^cargo (release|owner|(workspaces|ws) publish)( |$)/,
  /^mvnw? (.* )?(deploy|deploy:\S+|release:perform)( |$)/,
  /^gradlew? (.* )?(\S*:)?publish(?!\w*ToMavenLocal)/,
];

/**
 * Whether a part of a command releases packages. The sandbox would not stop it: a package manager has the registry's token,
 * and can reach it.
 */
export function releasesPackages({ words: [program = "", ...args] }: CommandPart): boolean {
  const plain = [posix.basename(program), ...args.filter((word) => !/^[-+]/.test(word))].join(" ").slice(0, 1000);
  return (
    !args.some((word) => /^--(dry-run|help|version|list)$/.test(word)) && RELEASES.some((each) => each.test(plain))
  );
}

/**
 * The package manager that a part of a command runs, if it may use a registry. Node's managers do only for some subcommands.
 * The others may in any build. `onlyInstalls` is true if it runs none of the project's own commands, such as its tests.
 */
export function packageManagerOf({ words }: CommandPart): { name: string; onlyInstalls: boolean } | undefined {
  const isModule = /^python[\d.]*$/.test(posix.basename(words[0] ?? "")) && words[1] === "-m";
  const [program = "", ...args] = isModule ? words.slice(2) : words;
  const name = posix.basename(program);
  if (!ECOSYSTEMS.has(name)) return undefined;
  const rest = args.filter((word) => word !== "pip");
  const verbs = subcommandPositions(rest).map((index) => rest[index] ?? "");
  const onlyInstalls = verbs.some((verb) => INSTALLS.includes(verb)) || (name === "yarn" && verbs.length === 0);
  const mayFetch =
    onlyInstalls || !/^(npm|pnpm|yarn|bun)$/.test(name) || verbs.some((verb) => ALSO_FETCHES.includes(verb));
  return mayFetch ? { name, onlyInstalls } : undefined;
}
