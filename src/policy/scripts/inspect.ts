import { resolve } from "node:path";
import { isWithin } from "../../base/files/paths.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { analyseArgv, analyseScript } from "../commands/analyse.js";
import type { CommandPart } from "../commands/command.js";
import { packageManagerOf, releasesPackages } from "../commands/packages.js";
import { CODE_FILE } from "./checkout-code.js";
import { expandScripts, type InnerPart } from "./expand.js";

/** What a command is seen to do, once it is followed into the scripts that it runs. */
export interface Inspected {
  /** The programs in its scripts that publish or destroy. Discarding a checkout's files does not count: it can be undone. */
  risky: InnerPart[];
  packageManagers: string[];
  /** Whether it does nothing but install packages. */
  onlyInstalls: boolean;
  /** The text of its scripts, and of the code files that they name. */
  scripts(): string;
}

const isRisky = ({ effect, staysInCheckout }: CommandPart): boolean =>
  (effect === "publish" || effect === "destructive") && !staysInCheckout;

export function inspectParts(parts: CommandPart[], cwd: string, root: string): Inspected {
  const { inner, texts } = expandScripts(parts, cwd, root);
  const all = [...parts.map((part) => ({ part, cwd })), ...inner];
  const managers = all.flatMap(({ part }) => packageManagerOf(part) ?? []);
  const releases = all
    .filter(({ part }) => !isRisky(part) && releasesPackages(part))
    .map((each): InnerPart => ({ ...each, part: { ...each.part, effect: "publish" } }));
  const changing = parts.filter(({ effect }) => effect !== "read");
  const namedFiles = () =>
    all.flatMap(({ part: { words, folders }, cwd: start }) =>
      words
        .filter((word, index) => word.length < 1000 && (CODE_FILE.test(word) || (index === 0 && word.includes("/"))))
        .flatMap((word) => folders.map((folder) => resolve(start, folder, word))),
    );
  return {
    risky: [...inner.filter(({ part }) => isRisky(part)), ...releases],
    packageManagers: [...new Set(managers.map(({ name }) => name))],
    onlyInstalls: changing.length > 0 && changing.every((part) => packageManagerOf(part)?.onlyInstalls),
    scripts: () =>
      JSON.stringify([
        texts,
        namedFiles()
          .filter((path) => isWithin(root, path))
          .map((path) => readSmallText("", path, [])),
      ]),
  };
}

/** Inspects a command that the repository has declared. Its own programs count among those of its scripts. */
export function inspectCommand(command: string | string[], cwd: string, root: string): Inspected {
  const { parts } = typeof command === "string" ? analyseScript(command, new Map()) : analyseArgv(command, new Map());
  const inspected = inspectParts(parts, cwd, root);
  return { ...inspected, risky: [...parts.filter(isRisky).map((part) => ({ part, cwd })), ...inspected.risky] };
}
