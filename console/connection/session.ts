import type { Fault, Session } from "../../src/apps/http/console/wire.js";
import { Cell } from "../cell.js";
import { href, navigate } from "../route.js";
import { readSaved, save, scopedName } from "../storage.js";
import { ApiError, fetchJson, key, pause, picked, toApiError } from "./api.js";

const RETRY_MS = 2000;

type Access =
  | { state: "in"; session: Session }
  | { state: "checking"; fault?: Fault }
  /** `refusal` is the server's answer to the token that this page had. Without one, the person had none, or signed out. */
  | { state: "out"; refusal?: ApiError };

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

/** Takes the key out of an address such as `http://127.0.0.1:4000/#key=…`. Any other text is the key itself. */
export const keyIn = (pasted: string): string => /#key=([^&\s]*)/.exec(pasted)?.[1] ?? pasted.trim();

function forgetKey(): void {
  access.set({ state: "out" });
  key.set(null);
}

export function signOut(): void {
  save("key", null);
  forgetKey();
}

/** Tries each token in turn. If the server or its store is down, the token may still be valid, so it is retried. */
async function tryKeys(tokens: (string | null)[]): Promise<void> {
  let refusal: ApiError | undefined;
  for (const token of tokens.filter((given) => given !== null)) {
    let apiError = await signIn(token);
    while (apiError && !apiError.isAuthError) {
      access.set({ state: "checking", fault: apiError });
      await pause(RETRY_MS);
      apiError = await signIn(token);
    }
    if (!apiError) return;
    refusal ??= apiError;
  }
  access.set({ state: "out", refusal });
}

function takeKeyFromAddress(instead: string): string | null {
  const token = new URLSearchParams(location.hash.slice(1)).get("key");
  if (token !== null) navigate(instead, { replace: true });
  return token;
}

export function startSession(): void {
  key.watch((token) => {
    if (token !== null || access.value.state === "out") return;
    access.set({ state: "out", refusal: new ApiError(401, "The token is no longer accepted.", "Sign in again.") });
  });
  addEventListener("hashchange", ({ oldURL }) => {
    const token = takeKeyFromAddress(new URL(oldURL).hash || href("tasks"));
    if (token) void tryKeys([token, key.value]);
  });
  // Follow a sign-in or sign-out in another tab, such as the tab that `toolcrib console` opens.
  addEventListener("storage", (event) => {
    if (event.key !== scopedName("key")) return;
    if (event.newValue) void tryKeys([event.newValue]);
    else forgetKey();
  });
  void tryKeys([takeKeyFromAddress(href("tasks")), readSaved("key")]);
}
