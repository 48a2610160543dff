import { useEffect, useState } from "preact/hooks";
import type { Consent, Session } from "../src/apps/http/console/wire.js";
import { useResource, useSending } from "./connection/resource.js";
import { Facts } from "./parts/layout.js";
import { Failure } from "./parts/states.js";

const ARMING_MS = 700;

/** How far the client's name can be believed, by the way in which it registered. */
const ORIGINS: Record<Consent["kind"], (consent: Consent) => string> = {
  dynamic: () => "The client itself. Anyone can choose any name.",
  document: ({ id }) => `The document at ${id}`,
  manual: () => "Whoever ran toolcrib token register on this server.",
};

/**
 * False for a moment after the page appears or gains focus. Otherwise another site could bring it up under the second
 * half of a double click.
 */
function useIsArmed(): boolean {
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const cleanup = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const restart = () => {
      clearTimeout(timer);
      setArmed(false);
      if (document.hasFocus()) timer = setTimeout(() => setArmed(true), ARMING_MS);
    };
    restart();
    for (const event of ["focus", "blur"]) addEventListener(event, restart, { signal: cleanup.signal });
    return () => {
      cleanup.abort();
      clearTimeout(timer);
    };
  }, []);
  return isArmed;
}

function Question({ consent, path, session }: { consent: Consent; path: string; session: Session }) {
  const { send, isSending, fault } = useSending();
  const [isLeaving, setLeaving] = useState(false);
  const isArmed = useIsArmed();
  const answer = async (allow: boolean) => {
    const reply = await send<{ location: string }>(path, { allow });
    if (!reply) return;
    setLeaving(true);
    location.replace(reply.location);
  };
  const isBusy = isSending || isLeaving;
  return (
    <>
      <h1>
        Let “<bdi>{consent.name}</bdi>” work in {session.repository}?
      </h1>
      <p>
        It will be able to read and change files and run commands on this server, as far as policy lets an agent. It can
        never approve a request.
      </p>
      <Facts
        facts={{
          "Access goes to": <strong>{consent.host}</strong>,
          "You will be sent to": <code>{consent.redirectUri}</code>,
          "Its name comes from": ORIGINS[consent.kind](consent),
        }}
      />
      <p class="notice warn">
        {consent.isLocal
          ? "That address is on your own computer, where any program can use this name. "
          : "Whoever sent you a link to this page could be the one who gets access. "}
        Allow it only if you have just started connecting it yourself.
      </p>
      {fault && <Failure fault={fault} />}
      <div class="line">
        <button type="button" class="primary" disabled={isBusy || !isArmed} onClick={() => answer(true)}>
          Allow
        </button>
        <button type="button" disabled={isBusy} onClick={() => answer(false)}>
          Deny
        </button>
      </div>
      <p class="quiet">
        You are signed in as {session.name}. To end its access later, use <code>toolcrib token list</code> and{" "}
        <code>toolcrib token revoke</code>.
      </p>
    </>
  );
}

/** The page on which an approver lets an OAuth client in. `path` holds the client's authorization request. */
export function ConsentPage({ path, session }: { path: string; session: Session }) {
  const { data, error } = useResource<Consent>(path, { everyMs: null });
  return (
    <main class="sign-in consent">
      <img src="assets/icon.svg" alt="" width="40" height="40" />
      {data && <Question key={path} consent={data} path={path} session={session} />}
      {error && <h1>This client cannot connect</h1>}
      {error && <Failure fault={error} />}
      {!data && !error && <p class="loading">Loading…</p>}
    </main>
  );
}
