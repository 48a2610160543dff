import { useEffect, useState } from "preact/hooks";
import { useCell } from "./cell.js";
import type { ApiError } from "./connection/api.js";
import { access, keyIn, signIn } from "./connection/session.js";
import { type Route, useRoute } from "./route.js";

/**
 * The two ways to sign in. `toolcrib console` accepts only the key it printed, and `serve --http` only stored tokens.
 */
const METHODS = {
  key: {
    how: "Open the address that this printed when it started, and this tab signs in by itself.",
    command: "toolcrib console",
    label: "Or paste the key, or the whole address",
    unknown: "That key is not known here. It changes with each start.",
    refused: "The key that this browser had is not accepted. It changes each time the console starts.",
  },
  token: {
    how: "This server needs a token. To make one, run this in its repository.",
    command: "toolcrib token create NAME --approver",
    label: "Paste an approver's token",
    unknown: "That token is not known here. It may have been revoked.",
    refused: "The token that this browser had is not accepted. It may have been revoked.",
  },
};

/** Detects the kind of server: `serve --http` answers /health without a token, and `toolcrib console` answers 401. */
const detectMethod = () =>
  fetch("health").then(
    ({ status }) => (status === 401 ? METHODS.key : METHODS.token),
    () => METHODS.token,
  );

function introFor({ view, id }: Route): string {
  if (view === "connect") return "A client asks for access. Sign in to see which, and to allow or deny it.";
  if (view === "approvals" && id) return "An agent waits for a decision. Its link gives no right to make one.";
  return "The console shows what your agents do, and decides what they may.";
}

export function SignIn() {
  const [token, setToken] = useState("");
  const [apiError, setApiError] = useState<ApiError>();
  const [method, setMethod] = useState<typeof METHODS.key>();
  const now = useCell(access);
  const refusal = now.state === "out" && !apiError ? now.refusal : undefined;
  const route = useRoute();
  useEffect(() => void detectMethod().then(setMethod), []);
  const submit = async (event: Event) => {
    event.preventDefault();
    setApiError(await signIn(keyIn(token)));
  };
  if (!method) return null;
  return (
    <main class="sign-in">
      <img src="assets/icon.svg" alt="" width="40" height="40" />
      <h1>Sign in to toolcrib</h1>
      <p class="quiet">{introFor(route)}</p>
      {refusal && (
        <p role="alert" class="notice warn">
          {refusal.status === 401 ? method.refused : `${refusal.message} ${refusal.next}`}
        </p>
      )}
      <p>{method.how}</p>
      <pre class="block">{method.command}</pre>
      <form onSubmit={submit}>
        <label for="token">{method.label}</label>
        <div class="line">
          <input
            id="token"
            type="password"
            autocomplete="off"
            required
            value={token}
            onInput={({ currentTarget }) => setToken(currentTarget.value)}
          />
          <button type="submit" class="primary">
            Sign in
          </button>
        </div>
        {apiError && (
          <p role="alert" class="bad">
            {apiError.status === 401 ? method.unknown : `${apiError.message} ${apiError.next}`}
          </p>
        )}
      </form>
    </main>
  );
}
