import { posix } from "node:path";

const TOOLCRIB = /^toolcrib(\.cjs|@.*)?$/;
/** Programs that start another which they are given, or a whole command line. */
const STARTERS = /^(npx|npm|pnpm|pnpx|yarn|bun|bunx|node|script|expect|unbuffer|tmux|screen)$/;
/** The subcommands with which a person decides, or lets agents do more. */
const HUMAN_ONLY = /^(approve|deny|trust|console|answer|tell|merge|discard|run |token (?!list\b)|init .*--remove)/;

/** Whether a command is one such as `toolcrib approve`, which only a person may run. */
export function isHumanOnly(words: string[]): boolean {
  const all = STARTERS.test(posix.basename(words[0] ?? "")) ? words.flatMap((word) => word.split(/\s+/)) : words;
  const at = all.findIndex((word) => TOOLCRIB.test(posix.basename(word)));
  if (at === -1 || (at > 0 && !STARTERS.test(posix.basename(words[0] ?? "")))) return false;
  const args = all
    .slice(at + 1)
    .filter((word, index, rest) => word !== "--" && !word.startsWith("-C") && rest[index - 1] !== "-C");
  // After `--` or another option, "--help" may be only a value, such as a word of a message.
  const firstOption = all
    .slice(at + 1)
    .find((word, index, rest) => word.startsWith("-") && !word.startsWith("-C") && rest[index - 1] !== "-C");
  return HUMAN_ONLY.test(`${args.join(" ")} `) && firstOption !== "--help";
}
