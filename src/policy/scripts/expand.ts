import { posix, resolve } from "node:path";
import { analyseScript } from "../commands/analyse.js";
import type { CommandPart } from "../commands/command.js";
import { type Body, justBodies, makeBodies, packageBodies, shellFileBodies, wrappedBodies } from "./bodies.js";

const MAX_BODIES = 200;

const READERS: [program: RegExp, read: (words: string[], cwd: string, root: string) => Body[]][] = [
  [/^(npm|pnpm|yarn|bun|run-[sp]|npm-run-all2?)$/, packageBodies],
  [/^g?make$/, makeBodies],
  [/^just$/, justBodies],
  [/./, wrappedBodies],
  [/./, shellFileBodies],
];

/** A program that a script runs, and the folder that the script starts in. */
export interface InnerPart {
  part: CommandPart;
  cwd: string;
}

/**
 * Follows commands into the scripts that they run: those of package.json, make targets, just recipes and shell files. Returns
 * the programs in there, and the scripts' text. It only reads files, and cannot see what a program in another language does.
 */
export function expandScripts(
  parts: CommandPart[],
  cwd: string,
  root: string,
): { inner: InnerPart[]; texts: string[] } {
  const queue: InnerPart[] = parts.map((part) => ({ part, cwd }));
  const seen = new Map<string, string>();
  for (const { part, cwd: start } of queue) {
    if (part.effect === "read") continue;
    const readers = READERS.filter(([program]) => program.test(posix.basename(part.words[0] ?? "")));
    const bodiesIn = (folder: string) => readers.flatMap(([, read]) => read(part.words, resolve(start, folder), root));
    for (const body of part.folders.flatMap(bodiesIn)) {
      const key = `${body.cwd}\n${body.text}`;
      if (seen.has(key) || seen.size >= MAX_BODIES) continue;
      seen.set(key, body.text);
      queue.push(...analyseScript(body.text, new Map()).parts.map((inner) => ({ part: inner, cwd: body.cwd })));
    }
  }
  return { inner: queue.slice(parts.length), texts: [...seen.values()] };
}
