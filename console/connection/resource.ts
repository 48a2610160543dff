import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type ApiError, fetchJson, pause, toApiError } from "./api.js";
import { live, refreshViews } from "./live.js";

/** Also refresh on a timer, because some changes send no event: a person edits a file, or a dev server exits. */
const IDLE_REFRESH_MS = 8000;

export interface Resource<Data> {
  data: Data | undefined;
  error: ApiError | undefined;
}

interface Options<Data> {
  /** Whether the server has sent only a part, so that the rest is asked for at once. */
  isPartial?(data: Data): boolean;
  /** The minimum time between two fetches. With null, the data is fetched once, and again only after a failure. */
  everyMs?: number | null;
  /** Keep showing the previous path's data until the new data arrives, for example while a filter is being typed. */
  keep?: boolean;
  /** Whether the data goes on changing without any event, so that it is asked for again after `everyMs`. */
  isChanging?(data: Data): boolean;
}

/**
 * Fetches `path`, and again whenever the live state changes. Sends one request at a time, and does not refresh while
 * the tab is hidden.
 */
export function useResource<Data>(
  path: string | undefined,
  { everyMs = 500, keep = false, isPartial, isChanging }: Options<Data> = {},
): Resource<Data> {
  const [state, setState] = useState<Resource<Data> & { path: string }>();
  const interval = useRef(everyMs);
  interval.current = everyMs;
  const refreshNow = useRef(() => {});
  // Refresh when `everyMs` changes, as when the person resumes a paused view. This effect comes before the next one, so
  // on mount `refreshNow` still does nothing.
  useLayoutEffect(() => refreshNow.current(), [everyMs]);

  // `useEffect` would delay the request until after the next paint.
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
      let isWhole = true;
      try {
        const data = await fetchJson<Data>(path, { signal });
        isLoaded = true;
        isWhole = !isPartial?.(data);
        isStale ||= isChanging?.(data) ?? false;
        setState({ path, data, error: undefined });
      } catch (error) {
        if (signal.aborted) return;
        setState((old) => ({ path, data: old?.path === path ? old.data : undefined, error: toApiError(error) }));
      }
      await pause(isWhole ? (interval.current ?? 0) : 100);
      isBusy = false;
      if (isStale || !isWhole) void refresh();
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

/** Sends what a person does, one thing at a time. `send` resolves to the answer, or to undefined if it failed, and then sets `fault`. */
export function useSending() {
  const [state, setState] = useState<{ isSending?: boolean; fault?: ApiError }>({});
  const isBusy = useRef(false);
  async function send<Answer extends object>(path: string, body: object): Promise<Answer | undefined> {
    if (isBusy.current) return undefined;
    isBusy.current = true;
    setState({ isSending: true });
    try {
      const answer = await fetchJson<Answer>(path, { body });
      setState({});
      return answer;
    } catch (error) {
      setState({ fault: toApiError(error) });
      return undefined;
    } finally {
      isBusy.current = false;
      refreshViews();
    }
  }
  return { ...state, send };
}
