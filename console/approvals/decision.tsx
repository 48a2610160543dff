import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ApprovalDetail, Fault, Scope } from "../../src/apps/http/console/wire.js";
import { fetchJson, toApiError } from "../connection/api.js";
import { useKeys } from "../keys.js";
import { pathOf } from "../route.js";
import { useSettled } from "./settled.js";

const SCOPES: Record<Scope, { label: string; key: string; hint: string }> = {
  once: { label: "Approve once", key: "a", hint: "A" },
  task: { label: "For this task", key: "t", hint: "T" },
  always: { label: "Always", key: "A", hint: "⇧A" },
};

interface Props {
  request: ApprovalDetail;
  /** The scrolling element that contains the preview. */
  page: RefObject<HTMLElement | null>;
  onDecided(request: ApprovalDetail): void;
}

/** Whether the person has scrolled to the end of `page` at least once. */
function useReadToEnd(page: Props["page"]): boolean {
  const [isRead, setRead] = useState(false);
  useLayoutEffect(() => {
    const end = page.current?.querySelector(".end");
    const observer = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && setRead(true),
    );
    if (end) observer.observe(end);
    return () => observer.disconnect();
  }, [page]);
  return isRead;
}

function Denial({ onDeny, onCancel }: { onDeny(reason: string): void; onCancel(): void }) {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);
  const submit = (event: Event) => {
    event.preventDefault();
    onDeny(field.current?.value ?? "");
  };
  return (
    <form class="line" onSubmit={submit} onKeyDown={({ key }) => key === "Escape" && onCancel()}>
      <input ref={field} aria-label="Reason" placeholder="Why not? The agent reads this." maxLength={2000} />
      <button type="submit" class="danger">
        Deny <kbd>↵</kbd>
      </button>
      <button type="button" onClick={onCancel}>
        Cancel <kbd>Esc</kbd>
      </button>
    </form>
  );
}

/** The buttons and shortcuts that decide one request. Each request mounts a new instance, so no state carries over. */
export function Decision({ request, page, onDecided }: Props) {
  const { isSettled, unsettle } = useSettled();
  const isRead = useReadToEnd(page);
  const [isDenying, setDenying] = useState(false);
  const [fault, setFault] = useState<Fault>();
  const isSending = useRef(false);

  async function send(body: { approve: Scope } | { deny: string }) {
    if (isSending.current) return;
    isSending.current = true;
    try {
      onDecided(await fetchJson(pathOf("approvals", request.id), { body }));
    } catch (error) {
      setFault(toApiError(error));
      isSending.current = false;
    }
  }
  // A press that comes too early restarts the delay, so holding or hammering a key never decides a request.
  const whenSettled = (action: () => void) => (event: Event) =>
    isSettled && !(event instanceof KeyboardEvent && event.repeat) ? action() : unsettle();
  const approve = (scope: Scope) => whenSettled(() => send({ approve: scope }));
  const deny = whenSettled(() => setDenying(true));
  const readOn = () => {
    page.current?.scrollBy(0, page.current.clientHeight * 0.85);
    unsettle();
  };
  const approving = request.scopes.map((scope) => [SCOPES[scope].key, isRead ? approve(scope) : readOn]);
  useKeys(isDenying ? {} : { ...Object.fromEntries(approving), d: deny });

  return (
    <footer class="decision">
      {fault && (
        <p class="bad" role="alert">
          <strong>{fault.message}</strong> {fault.next}
        </p>
      )}
      {!isRead && <p class="quiet small hint">There is more below. The approval keys scroll there first.</p>}
      {isDenying ? (
        <Denial onDeny={(reason) => send({ deny: reason })} onCancel={() => setDenying(false)} />
      ) : (
        <div class="line">
          {request.scopes.map((scope) => (
            <button
              key={scope}
              type="button"
              class={scope === "once" ? "primary" : ""}
              aria-disabled={!isSettled}
              onClick={approve(scope)}
            >
              {SCOPES[scope].label} <kbd>{SCOPES[scope].hint}</kbd>
            </button>
          ))}
          <button type="button" class="danger last" aria-disabled={!isSettled} onClick={deny}>
            Deny… <kbd>D</kbd>
          </button>
        </div>
      )}
    </footer>
  );
}
