import { useEffect, useState } from "preact/hooks";
import type { Refusal } from "./link/api.js";
import { signIn } from "./link/session.js";
import { useRoute } from "./route.js";

/** A server takes either the key that it printed or stored tokens, never both. */
const WAYS = {
  key: {
    how: "Open the address that this printed when it started, and this tab signs in by itself.",
    command: "toolcrib console",
    label: "Or paste the key from that address",
    unknown: "That key is not known here. It changes with each start.",
  },
  token: {
    how: "This server needs a token. To make one, run this in its repository.",
    command: "toolcrib token create NAME --approver",
    label: "Paste an approver's token",
    unknown: "That token is not known here. It may have been revoked.",
  },
};

/** Only `serve --http` answers its health route without a key. */
const findWay = () =>
  fetch("health").then(
    ({ status }) => (status === 401 ? WAYS.key : WAYS.token),
    () => WAYS.token,
  );

export function SignIn() {
  const [token, setToken] = useState("");
  const [refusal, setRefusal] = useState<Refusal>();
  const [way, setWay] = useState<typeof WAYS.key>();
  const { view, id } = useRoute();
  useEffect(() => void findWay().then(setWay), []);
  const submit = async (event: Event) => {
    event.preventDefault();
    setRefusal(await signIn(token.trim()));
  };
  if (!way) return null;
  return (
    <main class="sign-in">
      <img src="assets/icon.svg" alt="" width="40" height="40" />
      <h1>Sign in to toolcrib</h1>
      <p class="quiet">
        {view === "approvals" && id
          ? "An agent waits for a decision. Its link gives no right to make one."
          : "The console shows what your agents do, and decides what they may."}
      </p>
      <p>{way.how}</p>
      <pre class="block">{way.command}</pre>
      <form onSubmit={submit}>
        <label for="token">{way.label}</label>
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
        {refusal && (
          <p role="alert" class="bad">
            {refusal.status === 401 ? way.unknown : `${refusal.message} ${refusal.next}`}
          </p>
        )}
      </form>
    </main>
  );
}
