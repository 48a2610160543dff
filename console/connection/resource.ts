import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type ApiError, fetchJson, pause, toApiError } from "./api.js";
import { live } from "./live.js";

/** Some changes leave no trace, such as a person's edit or a server's end. */
const IDLE_REFRESH_MS = 8000;

export interface Resource<Data> {
  data: Data | undefined;
  error: ApiError | undefined;
}

interface Options {
  /** The least time between two readings. Null reads once, and again only after a failure. */
  everyMs?: number | null;
  /** Show the last address's data until the new one's has come, as while a filter is typed. */
  keep?: boolean;
}

/** Reads `path`, and again when something has happened: one request at a time, and none from a hidden tab. */
export function useResource<Data>(
  path: string | undefined,
  { everyMs = 500, keep = false }: Options = {},
): Resource<Data> {
  const [state, setState] = useState<Resource<Data> & { path: string }>();
  const interval = useRef(everyMs);
  interval.current = everyMs;
  const refreshNow = useRef(() => {});
  // The end of a pause. It comes first, so that at the start it has nothing to call.
  useLayoutEffect(() => refreshNow.current(), [everyMs]);

  // A plain effect would hold the request back until the next paint.
  useLayoutEffect(() => {
    const cleanup = new AbortController();
    const { signal } = cleanup;
    let isBusy = false;
    let isStale = false;
    let isLoaded = false;
    async function refresh() {
      isStale = !isLoaded || (interval.current !== null && !document.hidden);
      if (!path || isBusy || !isStale || signal.aborted) return;
      isBusy = true;
      isStale = false;
      try {
        const data = await fetchJson<Data>(path, { signal });
        isLoaded = true;
        setState({ path, data, error: undefined });
      } catch (error) {
        if (signal.aborted) return;
        setState((old) => ({ path, data: old?.path === path ? old.data : undefined, error: toApiError(error) }));
      }
      await pause(interval.current ?? 0);
      isBusy = false;
      if (isStale) void refresh();
    }
    refreshNow.current = () => void refresh();
    void refresh();
    const unwatch = live.watch(refresh);
    const timer = setInterval(refresh, IDLE_REFRESH_MS);
    document.addEventListener("visibilitychange", refresh, { signal });
    return () => {
      cleanup.abort();
      unwatch();
      clearInterval(timer);
    };
  }, [path]);

  return state && state.path === path ? state : { data: keep ? state?.data : undefined, error: undefined };
}
