import { useLayoutEffect, useRef } from "preact/hooks";
import { navigate } from "./route.js";

type Keys = Record<string, ((event: KeyboardEvent) => void) | undefined>;

/** A key's name. A letter is upper case only with Shift, so that Caps Lock cannot turn "a" (once) into "A" (always). */
const nameOf = ({ key, shiftKey }: KeyboardEvent) =>
  /^[a-z]$/i.test(key) ? (shiftKey ? key.toUpperCase() : key.toLowerCase()) : key;

/** Registers keyboard shortcuts. They are ignored while the person types in a field. */
export function useKeys(keys: Keys): void {
  const latest = useRef(keys);
  latest.current = keys;
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const isTyping =
        event.target instanceof Element && event.target.matches("input:not([type=checkbox]), textarea, select");
      const action = latest.current[nameOf(event)];
      if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action(event);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

/** Scrolls the details by nearly a screen, wherever the focus is. */
export function scrollPage(direction: 1 | -1): void {
  const page = [...document.querySelectorAll(".rows, .page")].findLast(({ clientHeight }) => clientHeight > 0);
  page?.scrollBy(0, direction * page.clientHeight * 0.85);
}

/** J and K move to the next and previous row of the list on the page. "/" focuses the search field. */
export function useRowKeys(): void {
  const step = (by: number) => () => {
    const rows = [...document.querySelectorAll<HTMLAnchorElement>("a[data-row]")];
    const row = rows[rows.findIndex(({ ariaCurrent }) => ariaCurrent === "true") + by];
    if (!row) return;
    navigate(row.hash, { replace: true });
    row.scrollIntoView({ block: "nearest" });
  };
  useKeys({
    j: step(1),
    k: step(-1),
    PageDown: () => scrollPage(1),
    PageUp: () => scrollPage(-1),
    "/": () => document.querySelector<HTMLElement>("[type=search]")?.focus(),
  });
}
