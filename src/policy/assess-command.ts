import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isWithin, realLocation } from "../base/files/paths.js";
import { inheritedEnvironment } from "../base/process/environment.js";
import { hasPosixShell, showCommand } from "../base/process/process.js";
import { expandHome } from "../base/process/which.js";
import type { Rule } from "../base/settings/rules.js";
import { clip } from "../base/text.js";
import type { Action, Assessment, Situation } from "./action.js";
import { gitCommandsIn, rulingsForRisky } from "./assess-scripts.js";
import { fromRoot, pathsNamedBy, secretsReadBy } from "./command-files.js";
import { analyseArgv, analyseScript } from "./commands/analyse.js";
import type { CommandLine, CommandPart } from "./commands/command.js";
import { isHumanOnly } from "./commands/human-only.js";
import { ruleMatches } from "./commands/rule-matching.js";
import { UNKNOWN_FOLDER } from "./commands/simple-command.js";
import { mostSevere } from "./effects.js";
import type { Footprint } from "./footprint.js";
import { askAboutHosts, askAboutLeaving, refusalFor } from "./leaving-sandbox.js";
import { rulesFor } from "./matching-rules.js";
import type { RuleContext } from "./ruling.js";
import { askAbout, askAboutReading, askAboutUnkept, type Ruling, rule, strictest } from "./ruling.js";
import { toolchainPaths } from "./sandbox/home.js";
import type { Confinement } from "./sandbox/spec.js";
import { defaultConfinement } from "./sandbox/spec.js";
import { inspectParts } from "./scripts/inspect.js";
import { governingFileRulings, isGitCommand, sharedGitRulings } from "./unconfined-rulings.js";

const MAX_HIDDEN_FILES = 200;

type Command = NonNullable<Footprint["command"]>;

/** One ruling for each program in the command line, in order, followed by any rulings on the line as a whole. */
function rulingsForLine(
  tool: string,
  rules: Rule[],
  fullLine: string,
  { parts, doubts, opaque }: CommandLine,
  context: RuleContext,
): Ruling[] {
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

/** What the sandbox shows of the home folder, and so what a command may read there without asking. */
const visibleInHome = ({ settings, mainCheckout }: Situation) => [
  mainCheckout,
  join(homedir(), ".gitconfig"),
  ...toolchainPaths(inheritedEnvironment()),
  ...[...settings.sandbox.readable, ...settings.sandbox.writable].map((path) =>
    resolve(mainCheckout, expandHome(path)),
  ),
];

/** Assesses a command that the caller chose, one program at a time, and decides whether it runs in the sandbox. */
export async function assessCommand(
  action: Action,
  { line, cwd, background }: Command,
  situation: Situation,
): Promise<Assessment> {
  const { settings, signal } = situation;
  const { tool, checkout, task, requested, runsInHost } = action;
  const wanted = requested.sandbox;
  const rules = rulesFor(action, settings);
  const [declared, sandbox] = await Promise.all([situation.declaredReads(), situation.sandbox()]);
  const analysis = typeof line === "string" ? analyseScript(line, declared) : analyseArgv(line, declared);
  const fullLine = typeof line === "string" ? line : showCommand(line);
  const { doubts } = analysis;
  // A read is checked for safety only as it starts. A background process keeps running after that check.
  if (background && analysis.parts.every((part) => part.effect === "read")) doubts.push("runs in the background");
  if (typeof line === "string" && !hasPosixShell(cwd))
    doubts.push("runs in PowerShell, whose commands are not analysed");
  const required = settings.sandbox.mode === "required";
  const { risky, packageManagers, onlyInstalls, scripts } = inspectParts(analysis.parts, cwd, checkout.root);

  /** Nothing holds a host's own shell in the task, so `cd` or `git -C` can take a program to files that have no checkpoints. */
  const runsInTask = (part: CommandPart) =>
    task !== null &&
    !doubts.includes(UNKNOWN_FOLDER) &&
    part.folders.every((folder) => isWithin(checkout.root, realLocation(resolve(cwd, expandHome(folder)))));

  /** The line's parts, effect and rulings if it runs inside or outside. A task's sandbox keeps git to the task's own work. */
  function judge(isInside: boolean) {
    const inTaskSandbox = isInside && task !== null;
    // In a host's own shell, a task's files have checkpoints too.
    const isUndoable = (part: CommandPart) =>
      part.staysInCheckout && (inTaskSandbox || (runsInHost && runsInTask(part)));
    const parts = analysis.parts.map(
      (part): CommandPart => (isUndoable(part) ? { ...part, effect: "execute", outside: undefined } : part),
    );
    const all = [...parts, ...risky.map(({ part }) => part)];
    return {
      parts,
      effect: mostSevere([...all.map((part) => part.effect), doubts.length > 0 ? "execute" : "read"]),
      rulings: [
        ...rulingsForLine(tool, rules, fullLine, { ...analysis, parts }, { settings, inTaskSandbox, runsInHost }),
        ...rulingsForRisky(action, risky, situation),
      ],
    };
  }
  const ifInside = judge(sandbox.on && wanted !== false);
  const refusal = refusalFor(action, situation, sandbox, wanted);
  if (refusal) return { effect: ifInside.effect, rulings: [refusal] };
  const needsOutside =
    sandbox.on &&
    !required &&
    wanted === undefined &&
    (risky.length > 0 || ifInside.parts.some(({ outside }) => outside));
  // A command such as `git push` cannot work in the sandbox. Run it outside if the user's rules allow that command, or
  // if a person must be asked anyway, so that one question covers both.
  const isAllowedByName = (part: CommandPart, index: number) =>
    part.effect === "read" || (ifInside.rulings[index]?.byCommandRule && ifInside.rulings[index].decision === "allow");
  const allowedOutside = needsOutside && doubts.length + risky.length === 0 && ifInside.parts.every(isAllowedByName);
  const leaves =
    needsOutside && (allowedOutside || risky.length > 0 || strictest(ifInside.rulings)?.decision === "ask");
  const inside = sandbox.on && wanted !== false && !leaves;
  const { parts, effect, rulings } = leaves ? judge(false) : ifInside;
  const isGit = (part: CommandPart) => part.plain && /^(git|gh|glab)$/.test(part.words[0] ?? "");
  // Git's hooks stay in the sandbox, unless that is what the caller wants to leave.
  const confinesOnlyHooks =
    leaves &&
    parts.some(isGit) &&
    !parts.some((part) => isGit(part) && part.words.some((word) => /^(lfs|config|clone|init)$/.test(word)));
  if (sandbox.on && !inside && !allowedOutside) {
    const runsNoCheckoutCode =
      !analysis.opaque && parts.every((part) => part.effect === "read" || (isGit(part) && confinesOnlyHooks));
    rulings.push(
      askAboutLeaving(fullLine, runsNoCheckoutCode ? undefined : (await situation.filesOf(checkout.root)) + scripts()),
    );
  }
  if (inside || confinesOnlyHooks) rulings.push(...askAboutHosts(action, situation, onlyInstalls));
  if (!inside && effect !== "read") rulings.push(...(await governingFileRulings(parts, cwd, checkout.root, situation)));

  if (runsInHost && !sandbox.on && task !== null) rulings.push(...sharedGitRulings(parts, fullLine));

  const changed = effect === "read" ? [] : pathsNamedBy(parts, cwd, checkout.root);
  if (changed.length > 0) rulings.push(...askAboutUnkept(await situation.unkept(changed)));

  const { named, searched, outsideFolders, inHome } = await secretsReadBy(parts, cwd, checkout.root, signal, () =>
    visibleInHome(situation),
  );
  // The sandbox can hide secret files from a search, which saves asking about every `grep -r`.
  const hidden =
    inside && effect === "read" && searched.length <= MAX_HIDDEN_FILES
      ? searched.filter((path) => !named.includes(path))
      : [];
  const readable = [...named, ...(hidden.length > 0 ? [] : searched.slice(0, 10))];
  const secrets = new Set([
    ...readable.map((path) => `the secret file ${fromRoot(checkout.root, path)}`),
    ...(runsInHost ? [] : inHome).map((path) => `${path}, which may hold secrets, being in your home folder`),
    ...outsideFolders
      .filter((folder) => !runsInHost || isWithin(folder, homedir()))
      .map((folder) => `everything under ${folder}, which may hold secret files`),
  ]);
  for (const secret of secrets) rulings.push(askAboutReading(secret));
  const readsFromService = effect === "read" && parts.some(({ network }) => network);
  const usual = defaultConfinement(settings);
  const confinement: Confinement = {
    writable: effect !== "read",
    network: readsFromService ? "all" : effect === "read" ? "none" : usual.network,
    hosts: effect === "read" ? [] : [...usual.hosts, ...requested.hosts],
    packageManagers: effect === "read" ? [] : packageManagers,
    logsIn: readsFromService,
    pushes: confinesOnlyHooks && parts.some((part) => part.effect !== "execute" && part.words.includes("push")),
    hidden,
    shown: runsInHost ? named : [...named, ...inHome, ...outsideFolders],
  };
  const severe = parts.filter((part) => part.effect === "publish" || part.effect === "destructive");
  return {
    effect,
    rulings,
    confinement: inside || confinesOnlyHooks ? confinement : undefined,
    confinesOnlyHooks,
    usesStash: task !== null && process.platform !== "win32" && parts.some((part) => isGitCommand(part, "stash")),
    leavesSandbox: sandbox.on && !inside,
    gitCommands: gitCommandsIn(
      [...severe.map((part) => ({ part, cwd })), ...risky],
      parts.some((part) => part.effect === "execute"),
    ),
    named: changed,
  };
}
