import { relative, resolve } from "node:path";
import { isWithin } from "../base/files/paths.js";
import { showCommand } from "../base/process/process.js";
import type { Rule } from "../base/settings/rules.js";
import { clip } from "../base/text.js";
import type { Action, Assessment, Situation } from "./action.js";
import { fromRoot, pathsNamedBy, pathsOf, secretsReadBy } from "./command-files.js";
import { analyseArgv, analyseScript } from "./commands/analyse.js";
import type { CommandLine, CommandPart } from "./commands/command.js";
import { ruleMatches, startsWith } from "./commands/rule-matching.js";
import { mostSevere } from "./effects.js";
import type { Footprint } from "./footprint.js";
import { governingAt } from "./governing.js";
import { rulesFor } from "./matching-rules.js";
import {
  askAbout,
  askAboutGoverning,
  askAboutReading,
  askAboutUnkept,
  type Ruling,
  refuse,
  rule,
  strictest,
} from "./ruling.js";
import { sandboxIsOff } from "./sandbox/probe.js";

const MAX_HIDDEN_FILES = 200;

type Command = NonNullable<Footprint["command"]>;

const HUMAN_ONLY_COMMANDS = [["approve"], ["trust"], ["console"], ["token", "create"], ["token", "revoke"]];

/**
 * Whether a command is one such as `toolcrib approve`, which only a person may run. Such commands refuse to run under a
 * portal anyway, so denying them here saves asking for approval.
 */
function isHumanOnly([program, ...args]: string[]): boolean {
  const command = args.filter((word, index) => !word.startsWith("-C") && args[index - 1] !== "-C");
  return program === "toolcrib" && HUMAN_ONLY_COMMANDS.some((words) => startsWith(command, words));
}

/** One ruling for each program in the command line, in order, followed by any rulings on the line as a whole. */
function rulingsForLine(
  tool: string,
  rules: Rule[],
  fullLine: string,
  { parts, doubts, opaque }: CommandLine,
  situation: Situation,
  inTaskSandbox: boolean,
): Ruling[] {
  const context = { settings: situation.settings, inTaskSandbox };
  const general = rules.filter(({ command }) => !command);
  const rulings = parts.map((part): Ruling => {
    const shown = showCommand(part.words);
    if (part.spellings.concat([part.words]).some(isHumanOnly))
      return { decision: "deny", subject: shown, key: "", because: "only a person may do that, in their own terminal" };
    const matching = rules.filter((candidate) => ruleMatches(candidate, part));
    return rule(clip(shown, 200), `run ${part.plain ? shown : fullLine}`, part.effect, matching, context);
  });
  if (doubts.length > 0)
    rulings.push(
      rule(`a command that ${[...new Set(doubts)].join(" and ")}`, `run ${fullLine}`, "execute", general, context),
    );
  if (opaque && rules.some(({ command, decision }) => command && decision !== "allow")) {
    rulings.push(
      askAbout("a command that cannot be read", "it could be one that a rule asks about or denies", `run ${fullLine}`),
    );
  }
  return rulings.length > 0 ? rulings : [rule(tool, `run ${fullLine}`, "read", general, context)];
}

/** Outside the sandbox, nothing stops a command from changing a governing file, so naming one needs approval. */
async function governingFileRulings(parts: CommandPart[], cwd: string, root: string, situation: Situation) {
  const governing = [...(await situation.governing()), ".git/hooks", ".git/config"];
  const paths = parts.flatMap((part) =>
    pathsOf(part, [...part.writes, ...(part.effect === "read" ? [] : part.operands)], cwd),
  );
  const touched = paths.flatMap((path) => (isWithin(root, path) && governingAt(relative(root, path), governing)) || []);
  return [...new Set(touched)].map((path) => askAboutGoverning(`a command that names ${path}`, path));
}

/** Assesses a command that the caller chose, one program at a time, and decides whether it runs in the sandbox. */
export async function assessCommand(
  action: Action,
  { line, cwd, sandbox: wanted, background }: Command,
  situation: Situation,
): Promise<Assessment> {
  const { settings, signal } = situation;
  const { tool, checkout, task } = action;
  const rules = rulesFor(action, settings);
  const [declared, sandbox] = await Promise.all([situation.declaredReads(), situation.sandbox()]);
  const analysis = typeof line === "string" ? analyseScript(line, declared) : analyseArgv(line, declared);
  const fullLine = typeof line === "string" ? line : showCommand(line);
  const { parts, doubts } = analysis;
  // A read is checked for safety only as it starts. A background process keeps running after that check.
  if (background && parts.every((part) => part.effect === "read")) doubts.push("runs in the background");
  const effect = mostSevere([...parts.map((part) => part.effect), doubts.length > 0 ? "execute" : "read"]);
  const required = settings.sandbox.mode === "required";
  if ((required || wanted) && !sandbox.on) return { effect, rulings: [refuse(tool, sandboxIsOff(sandbox))] };
  if (required && wanted === false) {
    const message = 'Nothing runs outside the sandbox here: [sandbox] mode is "required".';
    const next = "Find a way that works inside it, or ask the user to run this.";
    return { effect, rulings: [refuse(tool, { code: "DENIED", message, next })] };
  }

  let inside = sandbox.on && wanted !== false;
  let rulings = rulingsForLine(tool, rules, fullLine, analysis, situation, inside && task !== null);
  const needsOutside = inside && !required && !wanted && parts.some(({ outside }) => outside);
  // A command such as `git push` cannot work in the sandbox. Run it outside if the user's rules allow that command, or
  // if a person must be asked anyway, so that one question covers both.
  const allowedOutside =
    needsOutside &&
    doubts.length === 0 &&
    parts.every(
      (part, index) => part.effect === "read" || (rulings[index]?.byCommandRule && rulings[index].decision === "allow"),
    );
  if (needsOutside && (allowedOutside || strictest(rulings)?.decision === "ask")) {
    inside = false;
    rulings = rulingsForLine(tool, rules, fullLine, analysis, situation, false);
  }
  if (sandbox.on && !inside && !allowedOutside)
    rulings.push(
      askAbout("running outside the sandbox", "nothing confines it there", `run outside the sandbox ${fullLine}`),
    );
  if (!inside && effect !== "read") rulings.push(...(await governingFileRulings(parts, cwd, checkout.root, situation)));

  const changed = effect === "read" ? [] : pathsNamedBy(parts, cwd, checkout.root);
  if (changed.length > 0) rulings.push(...askAboutUnkept(await situation.unkept(changed)));

  const { named, searched, outsideFolders } = await secretsReadBy(parts, cwd, checkout.root, signal);
  // The sandbox can hide secret files from a search, which saves asking about every `grep -r`.
  const hidden =
    inside && effect === "read" && searched.length <= MAX_HIDDEN_FILES
      ? searched.filter((path) => !named.includes(path))
      : [];
  const readable = [...named, ...(hidden.length > 0 ? [] : searched.slice(0, 10))];
  const secrets = new Set([
    ...readable.map((path) => `the secret file ${fromRoot(checkout.root, path)}`),
    ...outsideFolders.map((folder) => `everything under ${folder}, which may hold secret files`),
  ]);
  for (const secret of secrets) rulings.push(askAboutReading(secret));
  const readsFromService = effect === "read" && parts.some(({ network }) => network);
  const confinement = {
    writable: effect !== "read",
    network: settings.sandbox.network || readsFromService,
    homeSecrets: readsFromService,
    hidden,
    shown: named,
  };
  const afterChanges = parts.some((part) => part.effect === "execute");
  const gitCommands = parts
    .filter((part) => part.effect === "publish" || part.effect === "destructive")
    .filter(({ words, spellings }) => [words, ...spellings].some(([program]) => program === "git"))
    .flatMap(({ words, folders }) => folders.map((folder) => ({ words, cwd: resolve(cwd, folder), afterChanges })));
  return {
    effect,
    rulings,
    confinement: inside ? confinement : undefined,
    leavesSandbox: sandbox.on && !inside,
    gitCommands,
    named: changed,
  };
}
