import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Longer than a double press, and than it takes to notice that the page has changed. */
const SETTLE_MS = 800;

/**
 * Whether a request has stood still in front of the person for a moment. The wait starts again when they come back
 * to the tab, and at `unsettle`.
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
