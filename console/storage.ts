import { Cell, useCell } from "./cell.js";
import { parseJson } from "./format.js";

/** Prefixes a storage, lock or channel name with the page's path, because consoles behind one proxy share an origin. */
export const scopedName = (name: string): string => `toolcrib ${location.pathname} ${name}`;

export function readSaved(name: string): string | null {
  try {
    return localStorage.getItem(scopedName(name));
  } catch {
    return null;
  }
}

export function save(name: string, value: string | null): void {
  try {
    if (value === null) localStorage.removeItem(scopedName(name));
    else localStorage.setItem(scopedName(name), value);
  } catch {
    // The browser blocks storage, so the value is lost when the page is closed or reloaded.
  }
}

/** A cell whose value outlives the page, and is the same in every tab. */
export function savedCell<Value>(name: string, initial: Value): Cell<Value> {
  // Only this function writes under that name, so the JSON has the type of `initial`.
  const read = () => (parseJson(readSaved(name) ?? "null") as Value | null) ?? initial;
  const cell = new Cell(read());
  cell.watch((value) => save(name, JSON.stringify(value)));
  addEventListener("storage", ({ key }) => key === scopedName(name) && cell.set(read()));
  return cell;
}

const MAX_DRAFTS = 50;
const drafts = savedCell<Record<string, string>>("drafts", {});

/** Like `useState` for what a person is typing, which a reload or a restart must not lose. Undefined drops it. */
export function useDraft(name: string): [string | undefined, (text: string | undefined) => void] {
  const set = (text: string | undefined) => {
    const others = Object.entries(drafts.value)
      .filter(([key]) => key !== name)
      .slice(-MAX_DRAFTS);
    drafts.set(Object.fromEntries(text === undefined ? others : [...others, [name, text]]));
  };
  return [useCell(drafts)[name], set];
}
