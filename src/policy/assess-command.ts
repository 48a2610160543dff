import { relative, resolve } from "node:path";
import { ToolError } from "../base/errors.js";
import { isWithin } from "../base/files/paths.js";
import { showCommand } from "../base/process/process.js";
import type { Rule } from "../base/settings/rules.js";
import { clip } from "../base/text.js";
import { fromRoot, pathsOf, secretsReadBy } from "./command-files.js";
import { analyseArgv, analyseScript } from "./commands/analyse.js";
import type { CommandLine, CommandPart } from "./commands/command.js";
import { gravest } from "./effects.js";
import type { Footprint } from "./footprint.js";
import { governingAt } from "./governing.js";
import { askAbout, type Ruling, rule, strictest } from "./ruling.js";
import { needSandbox } from "./sandbox/probe.js";
import type { Assessment, Situation } from "./situation.js";

const MOST_HIDDEN = 200;

type Command = NonNullable<Footprint["command"]>;

const startsWith = (words: string[], leading: string[]) => leading.every((word, index) => words[index] === word);

/** The options among `words`, each by itself: `-rf` is `-r` and `-f`. The commonest long ones count as their letters. */
function optionsIn(words: string[]): string[] {
  const short: Record<string, string> = {
    "--force": "-f",
    "--force-with-lease": "-f",
    "--recursive": "-r",
    "-R": "-r",
  };
  const options = words
    .filter((word) => word.startsWith("-"))
    .flatMap((word) =>
      /^-[a-z]+$/i.test(word) ? [...word.slice(1)].map((letter) => `-${letter}`) : (word.split("=")[0] ?? ""),
    );
  return options.map((option) => short[option] ?? option);
}

/** The same leading words, and the rule's options anywhere among the command's. */
function resembles(words: string[], leading: string[]): boolean {
  const others = (all: string[]) => all.filter((word) => !word.startsWith("-"));
  return (
    startsWith(words, leading) ||
    (startsWith(others(words), others(leading)) &&
      optionsIn(leading).every((option) => optionsIn(words).includes(option)))
  );
}

/** To allow, a rule must name the very words that run. To ask or deny, any spelling of them is enough. */
function matches({ command, decision }: Rule, part: CommandPart): boolean {
  if (!command) return true;
  if (decision !== "allow") return [part.words, ...part.spellings].some((words) => resembles(words, command));
  // Allowing `git push` is not allowing `git push --force`.
  const asGrave =
    part.effect !== "destructive" ||
    analyseArgv(command, new Map()).parts.some(({ effect }) => effect === "destructive");
  return part.plain && asGrave && startsWith(part.words, command);
}

const FOR_PEOPLE = [["approve"], ["trust"], ["console"], ["token", "create"], ["token", "revoke"]];

/** These refuse to run under a portal anyway. Denying them here spares a person the question. */
function isForPeople([program, ...args]: string[]): boolean {
  const command = args.filter((word, index) => !word.startsWith("-C") && args[index - 1] !== "-C");
  return program === "toolcrib" && FOR_PEOPLE.some((words) => startsWith(command, words));
}

function ruleOnLine(
  tool: string,
  rules: Rule[],
  whole: string,
  { parts, doubts, opaque }: CommandLine,
  situation: Situation,
  contained: boolean,
): Ruling[] {
  const context = { settings: situation.settings, contained };
  const general = rules.filter(({ command }) => !command);
  const rulings = parts.map((part) => {
    const shown = showCommand(part.words);
    if (part.spellings.concat([part.words]).some(isForPeople)) {
      return {
        decision: "deny" as const,
        subject: shown,
        key: "",
        because: "only a person may do that, in their own terminal",
      };
    }
    return rule(
      clip(shown, 200),
      `run ${part.plain ? shown : whole}`,
      part.effect,
      rules.filter((candidate) => matches(candidate, part)),
      context,
    );
  });
  if (doubts.length > 0)
    rulings.push(
      rule(`a command that ${[...new Set(doubts)].join(" and ")}`, `run ${whole}`, "execute", general, context),
    );
  if (opaque && rules.some(({ command, decision }) => command && decision !== "allow")) {
    rulings.push(
      askAbout("a command that cannot be read", "it could be one that a rule asks about or denies", `run ${whole}`),
    );
  }
  return rulings.length > 0 ? rulings : [rule(tool, `run ${whole}`, "read", general, context)];
}

/** Outside the sandbox nothing stops a command from changing what governs the agent, so naming any of that asks. */
async function governingNamed(parts: CommandPart[], cwd: string, situation: Situation): Promise<Ruling[]> {
  const { root } = situation.checkout;
  const governing = [...(await situation.governing()), ".git/hooks", ".git/config"];
  const paths = parts.flatMap((part) =>
    pathsOf(part, [...part.writes, ...(part.effect === "read" ? [] : part.operands)], cwd),
  );
  const touched = paths.flatMap((path) => (isWithin(root, path) && governingAt(relative(root, path), governing)) || []);
  return [...new Set(touched)].map((path) =>
    askAbout(`a command that names ${path}`, "that governs what agents may do", `change ${path}`),
  );
}

/** Decides a command of the caller's choosing part by part, and where it runs. */
export async function assessCommand(
  tool: string,
  rules: Rule[],
  { line, cwd, sandbox: wanted, background }: Command,
  situation: Situation,
): Promise<Assessment> {
  const { settings, checkout, task, signal } = situation;
  const [declared, sandbox] = await Promise.all([situation.declaredReads(), situation.sandbox()]);
  const analysis = typeof line === "string" ? analyseScript(line, declared) : analyseArgv(line, declared);
  const whole = typeof line === "string" ? line : showCommand(line);
  const { parts, doubts } = analysis;
  // What makes a read safe is checked as it starts, and a process goes on after that.
  if (background && parts.every((part) => part.effect === "read")) doubts.push("runs in the background");
  const effect = gravest([...parts.map((part) => part.effect), doubts.length > 0 ? "execute" : "read"]);
  const required = settings.sandbox.mode === "required";
  if (required || wanted) needSandbox(sandbox);
  if (required && wanted === false) {
    throw new ToolError("DENIED", 'Nothing runs outside the sandbox here: [sandbox] mode is "required".', {
      next: "Find a way that works inside it, or ask the user to run this.",
    });
  }

  let inside = sandbox.on && wanted !== false;
  let rulings = ruleOnLine(tool, rules, whole, analysis, situation, inside && task !== null);
  const needsOut = inside && !required && !wanted && parts.some(({ outside }) => outside);
  // The user's own rules may send a command such as `git push` outside; and where a person is asked anyway, once is enough.
  const ruledOut =
    needsOut &&
    doubts.length === 0 &&
    parts.every(
      (part, index) => part.effect === "read" || (rulings[index]?.byCommandRule && rulings[index].decision === "allow"),
    );
  if (needsOut && (ruledOut || strictest(rulings)?.decision === "ask")) {
    inside = false;
    rulings = ruleOnLine(tool, rules, whole, analysis, situation, false);
  }
  if (sandbox.on && !inside && !ruledOut)
    rulings.push(
      askAbout("running outside the sandbox", "nothing confines it there", `run outside the sandbox ${whole}`),
    );
  if (!inside && effect !== "read") rulings.push(...(await governingNamed(parts, cwd, situation)));

  const { named, inReach, unknown } = await secretsReadBy(parts, cwd, checkout.root, signal);
  // In the sandbox a search simply does not find them, which spares a question about every `grep -r`.
  const hidden =
    inside && effect === "read" && inReach.length <= MOST_HIDDEN ? inReach.filter((path) => !named.includes(path)) : [];
  const secrets = [
    ...[...named, ...(hidden.length > 0 ? [] : inReach.slice(0, 10))].map(
      (path) => `the secret file ${fromRoot(checkout.root, path)}`,
    ),
    ...unknown.map((folder) => `everything under ${folder}, which may hold secret files`),
  ];
  rulings.push(
    ...[...new Set(secrets)].map((secret) =>
      askAbout(`reading ${secret}`, "a person decides who sees secrets", `read ${secret}`),
    ),
  );
  const asksService = effect === "read" && parts.some(({ network }) => network);
  const confinement = {
    writable: effect !== "read",
    network: settings.sandbox.network || asksService,
    homeSecrets: asksService,
    hidden,
    shown: named,
  };
  const gitCommands = parts.flatMap(({ words, spellings, effect: own, folders }) =>
    (own === "publish" || own === "destructive") && [words, ...spellings].some(([program]) => program === "git")
      ? folders.map((folder) => ({
          words,
          cwd: resolve(cwd, folder),
          afterChanges: parts.some((part) => part.effect === "execute"),
        }))
      : [],
  );
  return { effect, rulings, confinement: inside ? confinement : undefined, gitCommands };
}
