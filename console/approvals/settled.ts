import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Longer than a double key press, and long enough for a person to notice that the page has changed. */
const SETTLE_MS = 800;

/**
 * Guards against accidental decisions. `isSettled` becomes true once the component has been visible and focused for
 * `SETTLE_MS`. The delay restarts when the person returns to the tab, and when `unsettle` is called.
 */
export function useSettled(): { isSettled: boolean; unsettle(): void } {
  const [isSettled, setSettled] = useState(false);
  const timer = useRef(0);
  const unsettle = useRef(() => {
    setSettled(false);
    clearTimeout(timer.current);
    if (!document.hidden && document.hasFocus()) timer.current = window.setTimeout(() => setSettled(true), SETTLE_MS);
  }).current;

  useLayoutEffect(() => {
    const cleanup = new AbortController();
    for (const event of ["focus", "blur", "visibilitychange"]) addEventListener(event, unsettle, cleanup);
    unsettle();
    return () => {
      cleanup.abort();
      clearTimeout(timer.current);
    };
  }, [unsettle]);
  return { isSettled, unsettle };
}
