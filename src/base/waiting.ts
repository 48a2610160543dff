import { setTimeout as sleep } from "node:timers/promises";

/** Tries `attempt` at growing intervals until it gives a value. Throws the signal's reason once that aborts. */
export async function poll<T>(
  attempt: () => T | undefined | Promise<T | undefined>,
  signal?: AbortSignal,
  maxPauseMs = 100,
): Promise<T> {
  for (let pause = 1; ; pause = Math.min(pause * 2, maxPauseMs)) {
    signal?.throwIfAborted();
    const value = await attempt();
    if (value !== undefined) return value;
    // Jitter keeps processes that started together from retrying together.
    await sleep(pause * (0.5 + Math.random()));
  }
}

/** The value of `promise`, or undefined if it takes longer than `ms`. */
export function within<T>(promise: Promise<T>, ms: number): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), ms);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Calls `listener` when `signal` aborts, or now if it has. Returns the function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener, { once: true });
  return () => signal?.removeEventListener("abort", listener);
}

/** The value of `promise`, unless `signal` aborts first. The work behind it goes on. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(signal?.reason));
    promise.then(resolve, reject).finally(stopListening);
  });
}

/** Runs `load` on first use and keeps its value. A failure is not kept, so the next use tries again. */
export function lazy<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => {
    loading ??= load().catch((error: unknown) => {
      loading = undefined;
      throw error;
    });
    return loading;
  };
}
