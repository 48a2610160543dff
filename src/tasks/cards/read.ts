import { join } from "node:path";
import { tryParseJson } from "../../base/formats/json.js";
import { readSmallText } from "../../base/formats/small-text.js";
import { clip } from "../../base/text.js";

/** Lists the open tasks as plain JSON in the state folder, because opening the store is too slow for the hook. */
const CARDS_FILE = "tasks.json";
const MAX_LISTED = 10;

/** What the start-up hook shows of one task. */
export interface Card {
  id: string;
  path: string;
  title: string;
  /** The start of the task's latest note. */
  note?: string | undefined;
}

export const cardsFile = (stateFolder: string): string => join(stateFolder, CARDS_FILE);

const singleLine = (text: unknown, maxBytes: number) => clip(String(text).replace(/\s+/g, " "), maxBytes);

export function readCards(stateFolder: string): Card[] {
  const parsed = tryParseJson(readSmallText(stateFolder, CARDS_FILE, []) ?? "");
  return Array.isArray(parsed) ? parsed.filter(Boolean) : [];
}

/** The lines that the start-up hook shows a host in `root`: the task of that worktree, or else the open tasks. */
export function taskLines(stateFolder: string, root: string): string[] {
  const cards = readCards(stateFolder);
  const own = cards.find(({ path }) => path === root);
  if (own)
    return [
      `You are in the task ${own.id}. Work only in its worktree, ${own.path}, and never in the main checkout.`,
      `Its goal: ${singleLine(own.title, 500)}`,
      ...(own.note ? [`Its last note: ${singleLine(own.note, 600)}`] : []),
    ];
  if (cards.length === 0) return [];
  return [
    "Open tasks. If one is yours, pass its id as taskSession, and keep your own tools inside its worktree:",
    ...cards
      .slice(-MAX_LISTED)
      .map(({ id, title, path }) => `- ${id}: ${singleLine(title, 80)} (${singleLine(path, 200)})`),
    ...(cards.length > MAX_LISTED ? [`task.list has ${cards.length - MAX_LISTED} older ones.`] : []),
  ];
}
