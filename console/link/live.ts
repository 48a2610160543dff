import type { Fault, Pulse, Waiting } from "../../src/apps/http/console/wire.js";
import { Cell } from "../cell.js";
import { scoped } from "../saved.js";
import { ask, pause, refusalOf, send } from "./api.js";

const RETRY_MS = 1000;
const POLL_MS = 2000;
/** The server ends each stream well before this, so one that lasts longer has died on the way. */
const LONGEST_STREAM_MS = 40_000;

interface Live {
  /** Undefined until it is known. */
  waiting: Waiting[] | undefined;
  titles: Record<string, string>;
  fault: Fault | undefined;
}

/** Replaced whenever anything has happened. Through a fault it keeps what was last known. */
export const live = new Cell<Live>({ waiting: undefined, titles: {}, fault: undefined });

let last = "";

function take(pulse: Pulse): void {
  if (JSON.stringify(pulse) === last) return;
  last = JSON.stringify(pulse);
  live.set("fault" in pulse ? { ...live.value, fault: pulse.fault } : { ...pulse, fault: undefined });
}

async function readStream(hear: (pulse: Pulse) => void, stop: AbortSignal): Promise<void> {
  const { body } = await send("events", { signal: AbortSignal.any([stop, AbortSignal.timeout(LONGEST_STREAM_MS)]) });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) hear(JSON.parse(line.slice("data:".length)));
  }
}

async function keepAt(read: () => Promise<void>, hear: (pulse: Pulse) => void, restMs: number, stop: AbortSignal) {
  while (!stop.aborted) {
    try {
      await read();
      await pause(restMs);
    } catch (error) {
      const { message, next, status } = refusalOf(error);
      if (!stop.aborted && status !== 401) hear({ fault: { message, next } });
      await pause(RETRY_MS);
    }
  }
}

/**
 * A browser opens six connections to a server, for all its tabs. So one tab holds the stream and tells the others,
 * and the lock passes on when it closes. Plain HTTP to another machine has no locks, and there each tab polls.
 */
export function stayLive(): () => void {
  const stopping = new AbortController();
  const { signal } = stopping;
  if (!("locks" in navigator)) {
    void keepAt(async () => take(await ask("pulse", { signal })), take, POLL_MS, signal);
    return () => stopping.abort();
  }
  const tabs = new BroadcastChannel(scoped("pulse"));
  let leads = false;
  const tell = (pulse: Pulse) => {
    take(pulse);
    tabs.postMessage(pulse);
  };
  tabs.onmessage = ({ data }: MessageEvent<Pulse | "joined">) => {
    if (data !== "joined") take(data);
    else if (leads && last) tabs.postMessage(JSON.parse(last));
  };
  tabs.postMessage("joined");
  navigator.locks
    .request(scoped("stream"), { signal }, () => {
      leads = true;
      return keepAt(() => readStream(tell, signal), tell, 100, signal);
    })
    // It rejects only when the wait for the lock is given up.
    .catch(() => {});
  return () => {
    stopping.abort();
    tabs.close();
  };
}
