import { lstatSync } from "node:fs";
import { join, resolve } from "node:path";
import { extend } from "../base/extend.js";
import { locate, MAX_PATH_LENGTH, realLocation, relativePath } from "../base/files/paths.js";
import { MIB } from "../base/text.js";
import type { Action, Assessment, Situation } from "./action.js";
import { mostSevere } from "./effects.js";
import { governingAt } from "./governing.js";
import { rulesFor } from "./matching-rules.js";
import { askAbout, askAboutGoverning, askAboutReading, askAboutUnkept, rule } from "./ruling.js";
import { secretFilesAmong } from "./secrets/ignored-secrets.js";

/** Returns `path` both with links resolved and as written, because either name may be a secret or governing file. */
function realAndWrittenPaths({ checkout, runsInHost }: Action, path: string): string[] {
  // The tool will refuse such a long path, and resolving megabytes of it here would exhaust the heap.
  if (path.length > MAX_PATH_LENGTH) return [];
  const written = relativePath(checkout.root, resolve(checkout.root, path));
  try {
    return [...new Set([locate(checkout, path).path, written])];
  } catch {
    // The path cannot be resolved inside the checkout. A built-in tool will refuse it, or act on the link itself.
    return runsInHost ? [...new Set([written.startsWith("../") ? path : written, realLocation(path)])] : [written];
  }
}

function isLargerThan(path: string, bytes: number): boolean {
  try {
    const entry = lstatSync(path, { throwIfNoEntry: false });
    return entry?.isFile() === true && entry.size > bytes;
  } catch {
    // The tool will refuse a path that is not valid.
    return false;
  }
}

/** Collects every ruling on one call. The logic is the same for every kind of tool and every caller. */
export async function assess(action: Action, situation: Situation): Promise<Assessment> {
  const { settings } = situation;
  const { tool: name, footprint, checkout, task } = action;
  const { command, runs, reads = [], writes = [], replaces = [] } = footprint;
  if (command) {
    const assessment = await (await import("./assess-command.js")).assessCommand(action, command, situation);
    // The repository chooses which program a `cli.*` tool runs, so an untrusted repository needs approval.
    if (runs && !situation.trusted()) assessment.rulings.push(askAboutTrust(name));
    if (footprint.concern) assessment.rulings.push(askAboutConcern(name, footprint.concern));
    return assessment;
  }

  const isUntrusted = runs !== undefined && runs !== "hooks" && !situation.trusted();
  const { hosts, sandbox } = action.requested;
  // Hooks and a tool's own code need no decision unless the call asks for more, and most repositories have neither.
  const needsSandbox =
    runs === "checkout" ||
    (runs && (hosts.length > 0 || sandbox !== undefined || settings.sandbox.mode === "required"));
  const code = needsSandbox ? await (await import("./assess-scripts.js")).assessScripts(action, situation) : undefined;
  const own = mostSevere([footprint.effect ?? action.effect, isUntrusted ? "execute" : "read"]);
  const rules = rulesFor(action, settings).filter((candidate) => !candidate.command);
  const inTaskSandbox = task !== null && code?.confinement !== undefined && !code.confinesOnlyHooks;
  const rulings = [
    rule(name, footprint.grant ?? `call ${name} (${own})`, own, rules, {
      settings,
      inTaskSandbox,
      because: footprint.because,
    }),
    ...(code?.rulings ?? []),
  ];
  if (footprint.overrules) rulings.push(askAbout("force", `it sets aside ${footprint.overrules}`, `force ${name}`));
  if (footprint.concern) rulings.push(askAboutConcern(name, footprint.concern));
  if (isUntrusted) rulings.push(askAboutTrust(name));
  const secretsAmong = (paths: string[]) =>
    secretFilesAmong(
      checkout.root,
      paths.flatMap((path) => realAndWrittenPaths(action, path)),
      situation.signal,
    );
  const secrets = reads.length > 0 ? await secretsAmong(reads) : [];
  for (const path of secrets) rulings.push(askAboutReading(`the secret file ${path}`));
  const governing = writes.length > 0 ? await situation.governing() : [];
  const governed = writes.flatMap(
    (path) => realAndWrittenPaths(action, path).find((candidate) => governingAt(candidate, governing)) ?? [],
  );
  for (const path of new Set(governed)) rulings.push(askAboutGoverning(`changing ${path}`, path));

  // A folder that a file tool moves or trashes stays whole, so only the files that it names matter.
  const files = writes
    .flatMap((path) => realAndWrittenPaths(action, path).slice(0, 1))
    .filter((path) => isLargerThan(join(checkout.root, path), settings.checkpoints.file_megabytes * MIB));
  if (files.length > 0) rulings.push(...askAboutUnkept(await situation.unkept(files)));

  const effect = code ? mostSevere([own, code.effect]) : own;
  return extend(code ?? {}, {
    effect,
    rulings,
    touchesSecrets: secrets.length > 0 || (replaces.length > 0 && (await secretsAmong(replaces)).length > 0),
  });
}

const askAboutTrust = (name: string) =>
  askAbout(name, "this repository is not trusted; toolcrib trust changes that", `call ${name} before trust`);

const askAboutConcern = (name: string, concern: string) => askAbout(name, concern, `call ${name} as it is now`);
