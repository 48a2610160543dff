import { useState } from "preact/hooks";
import type { Refusal } from "./link/api.js";
import { signIn } from "./link/session.js";
import { useRoute } from "./route.js";

function wordsFor(refusal: Refusal): string {
  if (refusal.status === 401) return "That token is not known here. It may have been revoked.";
  return `${refusal.message} ${refusal.next}`;
}

export function SignIn() {
  const [token, setToken] = useState("");
  const [refusal, setRefusal] = useState<Refusal>();
  const { view, id } = useRoute();
  const submit = async (event: Event) => {
    event.preventDefault();
    setRefusal(await signIn(token.trim()));
  };
  return (
    <main class="sign-in">
      <img src="assets/icon.svg" alt="" width="40" height="40" />
      <h1>Sign in to toolcrib</h1>
      <p class="quiet">
        {view === "approvals" && id
          ? "An agent waits for a decision. Its link gives no right to make one."
          : "The console shows what your agents do, and decides what they may."}
      </p>
      <p>On this machine, run this in the repository. This tab then signs in by itself.</p>
      <pre class="block">toolcrib console</pre>
      <form onSubmit={submit}>
        <label for="token">Or paste an approver's token</label>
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
            {wordsFor(refusal)}
          </p>
        )}
      </form>
      <p class="quiet small">
        <code>toolcrib token create NAME --approver</code> makes one.
      </p>
    </main>
  );
}
