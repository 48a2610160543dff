import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { entryAt } from "../../base/files/paths.js";
import { decodeText } from "../../base/files/text-file.js";
import { fileStamp } from "../../base/formats/typed-file.js";
import { formatBytes, MIB } from "../../base/text.js";
import { isSecretFile } from "../../policy/secrets/secret-files.js";
import type { Invocation } from "../../sources/binding.js";
import type { BuiltinContext } from "../../tools/context.js";
import type { Request } from "../resolve/request.js";
import type { Verdict } from "../verdict.js";
import { type Foreseen, foreseeGit } from "./git-preview.js";

const MOST_FILES_SHOWN = 200;

/** The content that a move or a restore puts in place. Its name alone would tell a person nothing. */
function arriving({ from, to }: { from: string; to: string }): Foreseen {
  const names = entryAt(from)?.isDirectory() ? readdirSync(from, { recursive: true, encoding: "utf8" }).sort() : [""];
  const show = (name: string) => {
    const path = join(to, name);
    const entry = entryAt(join(from, name));
    if (entry?.isSymbolicLink()) return [`${path} links to ${readlinkSync(join(from, name))}`];
    if (!entry?.isFile()) return [];
    const text =
      entry.size < MIB && !isSecretFile(path) ? decodeText(readFileSync(join(from, name)), path)?.text : undefined;
    return [
      text === undefined
        ? `${path}: ${formatBytes(entry.size)}, not shown`
        : `+++ b/${path}\n${text.replace(/\n$/, "").replace(/^/gm, "+")}`,
    ];
  };
  const rest = names.length > MOST_FILES_SHOWN ? [`and ${names.length - MOST_FILES_SHOWN} more`] : [];
  return {
    text: [...names.slice(0, MOST_FILES_SHOWN).flatMap(show), ...rest].join("\n"),
    state: names.map((name) => fileStamp(join(from, name))),
  };
}

/** For a dry run and for a person. It is not yet masked. */
export async function foresee(
  { entry, input }: Request,
  invocation: Invocation,
  context: BuiltinContext,
  verdict: Verdict,
): Promise<Foreseen> {
  const { footprint, confinement, touchesSecrets, gitCommands = [], situation, decision } = verdict;
  // The agent sees the preview too, before anyone has approved.
  const own = touchesSecrets ? undefined : await invocation.preview(context);
  const details = [
    ...(await Promise.all(gitCommands.map((command) => foreseeGit(command, context.root, context.signal)))),
    ...(footprint.brings && decision === "ask" && !touchesSecrets ? [arriving(footprint.brings)] : []),
  ];
  const unconfined = (await (footprint.command && situation.sandbox()))?.on ? "It runs OUTSIDE the sandbox." : "";
  const parts = [
    own ?? `Call ${entry.name} with ${JSON.stringify(input)}`,
    confinement ? "It runs in the sandbox." : unconfined,
    ...details.map(({ text }) => text),
  ];
  const stamps = [...(footprint.reads ?? []), ...(footprint.writes ?? [])].map((path) =>
    fileStamp(resolve(context.root, path)),
  );
  return {
    text: [...new Set(parts)].filter(Boolean).join("\n\n"),
    state: [...stamps, ...details.flatMap(({ state }) => state)],
  };
}
