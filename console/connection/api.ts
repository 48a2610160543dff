import type { Fault } from "../../src/apps/http/console/wire.js";
import { Cell } from "../cell.js";

/** The token that requests are sent with. It is reset to null if the server rejects it. */
export const key = new Cell<string | null>(null);

/** The id of the repository that the person has picked, or `ALL`. Empty for the one that the console was started in. */
export const picked = new Cell("");

export class ApiError extends Error implements Fault {
  constructor(
    /** The HTTP status, or 0 if the server did not answer. */
    readonly status: number,
    message: string,
    readonly next: string,
  ) {
    super(message);
  }

  get isAuthError(): boolean {
    return this.status === 401 || this.status === 403;
  }
}

export const toApiError = (error: unknown): ApiError =>
  error instanceof ApiError
    ? error
    : new ApiError(0, "The console's server does not answer.", "If it has stopped, run toolcrib console again.");

interface Options {
  body?: object;
  signal?: AbortSignal;
  token?: string;
}

/** Sends a request to the console's API. The URL is relative, so that the console works under a proxy's path prefix. */
export async function send(path: string, { body, signal, token = key.value ?? "" }: Options = {}): Promise<Response> {
  const response = await fetch(`console/${path}`, {
    method: body ? "POST" : "GET",
    headers: {
      authorization: `Bearer ${token}`,
      "x-repository": picked.value,
      ...(body && { "content-type": "application/json" }),
    },
    body: body && JSON.stringify(body),
    // Without "no-store", the browser's cache makes two tabs that request the same URL wait for each other.
    cache: "no-store",
    signal,
  });
  if (response.ok) return response;
  if (response.status === 401 && token === key.value) key.set(null);
  const { error }: { error?: Partial<Fault> } = await response.json().catch(() => ({}));
  throw new ApiError(
    response.status,
    error?.message ?? `The server answered ${response.status}.`,
    error?.next ?? "Check that toolcrib still runs behind this address.",
  );
}

export const fetchJson = async <Answer>(path: string, options?: Options): Promise<Answer> =>
  (await send(path, options)).json();

export const pause = (ms: number): Promise<void> => new Promise((resume) => setTimeout(resume, ms));
