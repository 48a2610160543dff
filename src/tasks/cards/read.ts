import { join } from "node:path";
import { tryParseJson } from "../../base/formats/json.js";
import { readTypedFile } from "../../base/formats/typed-file.js";
import { clip } from "../../base/text.js";

/** The open tasks as a plain file in the state folder, since the start-up hook has no time for a database. */
const BOARD = "tasks.json";
const MOST_LISTED = 10;

export interface Card {
  id: string;
  path: string;
  title: string;
  /** The start of its last note. */
  note?: string | undefined;
}

export const boardFile = (stateFolder: string): string => join(stateFolder, BOARD);

const line = (text: unknown, maxBytes: number) => clip(String(text).replace(/\s+/g, " "), maxBytes);

/** What a host that starts in `root` is told of tasks: its own, or else those that are open. */
export function taskLines(stateFolder: string, root: string): string[] {
  const board = tryParseJson(readTypedFile(stateFolder, BOARD, []) ?? "");
  const cards: Card[] = Array.isArray(board) ? board.filter(Boolean) : [];
  const own = cards.find(({ path }) => path === root);
  if (own)
    return [
      `You are in the task ${own.id}. Work only in its worktree, ${own.path}, and never in the main checkout.`,
      `Its goal: ${line(own.title, 500)}`,
      ...(own.note ? [`Its last note: ${line(own.note, 600)}`] : []),
    ];
  if (cards.length === 0) return [];
  return [
    "Open tasks. If one is yours, pass its id as taskSession, and keep your own tools inside its worktree:",
    ...cards.slice(-MOST_LISTED).map(({ id, title, path }) => `- ${id}: ${line(title, 80)} (${line(path, 200)})`),
    ...(cards.length > MOST_LISTED ? [`task.list has ${cards.length - MOST_LISTED} older ones.`] : []),
  ];
}
