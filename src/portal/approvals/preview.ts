import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { entryAt } from "../../base/files/paths.js";
import { decodeText } from "../../base/files/text-file.js";
import { fileFingerprint } from "../../base/formats/small-text.js";
import { byteLength, formatBytes, MIB } from "../../base/text.js";
import type { Action } from "../../policy/action.js";
import type { Verdict } from "../../policy/decide.js";
import { isSecretFile } from "../../policy/secrets/secret-files.js";
import type { Shown } from "../../tools/define.js";
import { type PreviewAndState, previewGitCommand } from "./git-preview.js";

const MAX_FILES_SHOWN = 200;

/** Shows the content that a move or a restore would put in place, because a file name alone tells a person nothing. */
function previewIncoming({ from, to }: { from: string; to: string }): PreviewAndState {
  const names = entryAt(from)?.isDirectory() ? readdirSync(from, { recursive: true, encoding: "utf8" }).sort() : [""];
  const show = (name: string) => {
    const path = join(to, name);
    const entry = entryAt(join(from, name));
    if (entry?.isSymbolicLink()) return `${path} links to ${readlinkSync(join(from, name))}`;
    if (!entry?.isFile()) return [];
    const text =
      entry.size < MIB && !isSecretFile(path) ? decodeText(readFileSync(join(from, name)), path)?.text : undefined;
    if (text === undefined) return `${path}: ${formatBytes(entry.size)}, not shown`;
    return `+++ b/${path}\n${text.replace(/\n$/, "").replace(/^/gm, "+")}`;
  };
  const rest = names.length > MAX_FILES_SHOWN ? [`and ${names.length - MAX_FILES_SHOWN} more`] : [];
  return {
    text: [...names.slice(0, MAX_FILES_SHOWN).flatMap(show), ...rest].join("\n"),
    state: names.map((name) => fileFingerprint(join(from, name))),
  };
}

/** What is written into a secret file is a secret too, though no mask knows it yet. */
const withoutContent = (key: string, value: unknown) =>
  ["content", "old", "new", "patch"].includes(key) && typeof value === "string"
    ? `(${formatBytes(byteLength(value))}, not shown)`
    : value;

/** Describes what an action would do, for a dry run or an approval request. The text is not masked yet. */
export async function buildPreview(
  { tool, input, footprint, checkout: { root } }: Action,
  { confinement, confinesOnlyHooks, leavesSandbox, touchesSecrets, gitCommands = [], decision }: Verdict,
  toolPreview: () => Promise<string | Shown | undefined>,
  signal: AbortSignal,
): Promise<PreviewAndState & Shown> {
  // The agent sees the preview before anyone has approved the call, so it must not show the content of secret files.
  const given = touchesSecrets ? undefined : await toolPreview();
  const shown = typeof given === "string" ? { text: given } : given;
  const details = [
    ...(await Promise.all(gitCommands.map((command) => previewGitCommand(command, root, signal)))),
    ...(footprint.brings && decision === "ask" && !touchesSecrets ? [previewIncoming(footprint.brings)] : []),
  ];
  const unconfined = leavesSandbox ? "It runs OUTSIDE the sandbox." : "";
  const parts = [
    shown?.text ?? `Call ${tool} with ${JSON.stringify(input, touchesSecrets ? withoutContent : undefined)}`,
    confinement && !confinesOnlyHooks ? "It runs in the sandbox." : unconfined,
    ...details.map(({ text }) => text),
  ];
  const fingerprints = [...(footprint.reads ?? []), ...(footprint.writes ?? [])].map((path) =>
    fileFingerprint(resolve(root, path)),
  );
  return {
    ...shown,
    text: [...new Set(parts)].filter(Boolean).join("\n\n"),
    state: [...fingerprints, ...details.flatMap(({ state }) => state)],
  };
}
