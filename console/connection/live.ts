import { ALL, type Fault, type Live, type LiveState, type PendingApproval } from "../../src/apps/http/console/wire.js";
import { Cell, useCell } from "../cell.js";
import { scopedName } from "../storage.js";
import { fetchJson, pause, picked, send, toApiError } from "./api.js";

const RETRY_MS = 1000;
const POLL_MS = 2000;
/** The server ends each event stream well before this timeout, so a stream that lasts longer has a dead connection. */
const STREAM_TIMEOUT_MS = 40_000;

interface Known extends Omit<Live, "waiting"> {
  /** The pending approval requests. Undefined until the server's first reply. */
  waiting: PendingApproval[] | undefined;
  fault: Fault | undefined;
}

/** The server's latest live state, of all repositories. During an error, `fault` is set and the other fields keep their last values. */
export const live = new Cell<Known>({
  revision: "",
  repositories: [],
  waiting: undefined,
  questions: [],
  tasks: [],
  fault: undefined,
});

/** The part of the live state that is in the picked repositories. */
export function usePicked() {
  const { waiting, questions, tasks } = useCell(live);
  const choice = useCell(picked);
  const isPicked = ({ repository }: { repository: string }) => choice === ALL || choice === repository;
  return { waiting: waiting?.filter(isPicked), questions: questions.filter(isPicked), tasks: tasks.filter(isPicked) };
}

/** Has every view ask the server again, as after the person has changed something. */
export const refreshViews = (): void => live.set({ ...live.value });

let last = "";

function applyState(state: LiveState): void {
  if (JSON.stringify(state) === last) return;
  last = JSON.stringify(state);
  live.set("fault" in state ? { ...live.value, fault: state.fault } : { ...state, fault: undefined });
}

async function readStream(onState: (state: LiveState) => void, stop: AbortSignal): Promise<void> {
  const { body } = await send("events", { signal: AbortSignal.any([stop, AbortSignal.timeout(STREAM_TIMEOUT_MS)]) });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) onState(JSON.parse(line.slice("data:".length)));
  }
}

async function repeatUntilStopped(
  read: () => Promise<void>,
  onState: (state: LiveState) => void,
  pauseMs: number,
  stop: AbortSignal,
) {
  while (!stop.aborted) {
    try {
      await read();
      await pause(pauseMs);
    } catch (error) {
      const { message, next, status } = toApiError(error);
      if (!stop.aborted && status !== 401) onState({ fault: { message, next } });
      await pause(RETRY_MS);
    }
  }
}

/**
 * Keeps `live` up to date, and returns a function that stops. A browser allows six connections to a server across all
 * tabs, so only the tab that holds a Web Lock reads the event stream, and it broadcasts to the other tabs. Web Locks
 * are unavailable over plain HTTP to another machine, so in that case each tab polls.
 */
export function startLiveUpdates(): () => void {
  const stopping = new AbortController();
  const { signal } = stopping;
  if (!("locks" in navigator)) {
    void repeatUntilStopped(async () => applyState(await fetchJson("pulse", { signal })), applyState, POLL_MS, signal);
    return () => stopping.abort();
  }
  const tabs = new BroadcastChannel(scopedName("pulse"));
  let isLeader = false;
  const broadcast = (state: LiveState) => {
    applyState(state);
    tabs.postMessage(state);
  };
  tabs.onmessage = ({ data }: MessageEvent<LiveState | "joined">) => {
    if (data !== "joined") applyState(data);
    else if (isLeader && last) tabs.postMessage(JSON.parse(last));
  };
  tabs.postMessage("joined");
  navigator.locks
    .request(scopedName("stream"), { signal }, () => {
      isLeader = true;
      return repeatUntilStopped(() => readStream(broadcast, signal), broadcast, 100, signal);
    })
    // The lock request rejects only if `signal` aborts while this tab is waiting for the lock.
    .catch(() => {});
  return () => {
    stopping.abort();
    tabs.close();
  };
}
