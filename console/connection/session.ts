import type { Fault, Session } from "../../src/apps/http/console/wire.js";
import { Cell } from "../cell.js";
import { href, navigate } from "../route.js";
import { readSaved, save, scopedName } from "../storage.js";
import { ApiError, fetchJson, key, pause, picked, toApiError } from "./api.js";

const RETRY_MS = 2000;

type Access = { state: "in"; session: Session } | { state: "out" | "checking"; fault?: Fault };

export const access = new Cell<Access>({ state: "checking" });

/**
 * Signs in, or returns the error. A token is saved only after the server accepts it, so that a bad link cannot replace
 * a working token.
 */
export async function signIn(token: string): Promise<ApiError | undefined> {
  if (!/^[!-~]+$/.test(token))
    return new ApiError(401, "That is not a token.", "Paste it whole, with nothing around it.");
  try {
    const session = await fetchJson<Session>("session", { token });
    // The last choice holds only for a console that was started in the same place.
    const [usual, choice] = readSaved("repository")?.split(" ") ?? [];
    picked.set((usual === session.usual && choice) || session.usual);
    key.set(token);
    save("key", token);
    access.set({ state: "in", session });
    return undefined;
  } catch (error) {
    return toApiError(error);
  }
}

export function signOut(): void {
  save("key", null);
  key.set(null);
}

/** Tries each token in turn. If the server or its store is down, the token may still be valid, so it is retried. */
async function tryKeys(tokens: (string | null)[]): Promise<void> {
  for (const token of tokens.filter((given) => given !== null)) {
    let apiError = await signIn(token);
    while (apiError && !apiError.isAuthError) {
      access.set({ state: "checking", fault: apiError });
      await pause(RETRY_MS);
      apiError = await signIn(token);
    }
    if (!apiError) return;
  }
  access.set({ state: "out" });
}

function takeKeyFromAddress(instead: string): string | null {
  const token = new URLSearchParams(location.hash.slice(1)).get("key");
  if (token !== null) navigate(instead, { replace: true });
  return token;
}

export function startSession(): void {
  key.watch((token) => {
    if (token === null) access.set({ state: "out" });
  });
  addEventListener("hashchange", ({ oldURL }) => {
    const token = takeKeyFromAddress(new URL(oldURL).hash || href("tasks"));
    if (token) void tryKeys([token, key.value]);
  });
  // Follow a sign-in or sign-out in another tab, such as the tab that `toolcrib console` opens.
  addEventListener("storage", (event) => {
    if (event.key !== scopedName("key")) return;
    if (event.newValue) void tryKeys([event.newValue]);
    else key.set(null);
  });
  void tryKeys([takeKeyFromAddress(href("tasks")), readSaved("key")]);
}
