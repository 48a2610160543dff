import { setTimeout as sleep } from "node:timers/promises";

/** Calls `attempt` at growing intervals until it returns something other than undefined. Throws if `signal` aborts. */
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

/** Calls `listener` when `signal` aborts, or at once if it already has. Returns a function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener, { once: true });
  return () => signal?.removeEventListener("abort", listener);
}

/** Waits for `promise`, but rejects as soon as `signal` aborts. The underlying work is not cancelled. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(signal?.reason));
    promise.then(resolve, reject).finally(stopListening);
  });
}

/**
 * Returns a function that runs `load` on first use and caches the result. After a failure, the next use tries again.
 */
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
