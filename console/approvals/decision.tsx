import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ApprovalDetail, Choice, Scope } from "../../src/apps/http/console/wire.js";
import { useSending } from "../connection/resource.js";
import { scrollPage, useKeys } from "../keys.js";
import { Marked } from "../parts/code.js";
import { pathOf } from "../route.js";
import { useDraft } from "../storage.js";
import { useSettled } from "./settled.js";

const KEYS: Record<Scope, string> = { once: "a", task: "t", always: "A" };

interface Props {
  request: ApprovalDetail;
  /** The scrolling element that contains the preview. */
  page: RefObject<HTMLElement | null>;
  /** False until all that the person must see has loaded. */
  isShown: boolean;
  onDecided(request: ApprovalDetail): void;
}

/** Whether the person has scrolled to the end of `page` at least once. */
function useReadToEnd({ page, isShown }: Props): boolean {
  const [isRead, setRead] = useState(false);
  useLayoutEffect(() => {
    const end = page.current?.querySelector(".end");
    const observer = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && setRead(true),
    );
    if (end && isShown) observer.observe(end);
    return () => observer.disconnect();
  }, [page, isShown]);
  return isRead;
}

function Denial({
  reason,
  onChange,
  onDeny,
}: {
  reason: string;
  onChange(reason: string | undefined): void;
  onDeny(): void;
}) {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);
  const submit = (event: Event) => {
    event.preventDefault();
    onDeny();
  };
  return (
    <form class="line" onSubmit={submit} onKeyDown={({ key }) => key === "Escape" && onChange(undefined)}>
      <input
        ref={field}
        aria-label="Reason"
        placeholder="Why not? The agent reads this."
        maxLength={2000}
        value={reason}
        onInput={({ currentTarget }) => onChange(currentTarget.value)}
      />
      <button type="submit" class="danger">
        Deny <kbd>↵</kbd>
      </button>
      <button type="button" onClick={() => onChange(undefined)}>
        Cancel <kbd>Esc</kbd>
      </button>
    </form>
  );
}

interface GrantsProps {
  choices: Choice[];
  /** The choice that Enter makes. */
  focused: Scope | undefined;
  isSettled: boolean;
  approve(scope: Scope): (event: Event) => void;
  onCancel(): void;
}

/** The choices that last, each with what it allows. They take a second step, so that no slip of a finger makes one. */
function Grants({ choices, focused, isSettled, approve, onCancel }: GrantsProps) {
  const button = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => button.current?.focus(), []);
  return (
    <>
      <ul class="items grants">
        {choices.map(({ scope, label, allows }) => (
          <li key={scope}>
            <span class="grow">
              <Marked text={allows} />
            </span>
            <button
              ref={scope === focused ? button : undefined}
              type="button"
              aria-disabled={!isSettled}
              onClick={approve(scope)}
            >
              {label} {scope === focused && <kbd>↵</kbd>}
            </button>
          </li>
        ))}
      </ul>
      <p class="line">
        <span class="quiet small grow">You can take it back under Standing grants.</span>
        <button type="button" onClick={onCancel}>
          Cancel <kbd>Esc</kbd>
        </button>
      </p>
    </>
  );
}

/** The buttons and shortcuts that decide one request. Each request mounts a new instance, so no state carries over. */
export function Decision(props: Props) {
  const { request, isShown, onDecided } = props;
  const { isSettled: hasWaited, unsettle } = useSettled();
  const isSettled = hasWaited && isShown;
  const isRead = useReadToEnd(props);
  const [reason, setReason] = useDraft(`denial ${request.id}`);
  const [granting, setGranting] = useState<{ focused?: Scope }>();
  const { send, fault } = useSending();

  async function decide(body: { approve: Scope } | { deny: string }) {
    const decided = await send<ApprovalDetail>(pathOf("approvals", request.id), body);
    if (!decided) return;
    onDecided(decided);
    setReason(undefined);
  }
  // A press that comes too early restarts the delay, so holding or hammering a key never approves a request.
  const whenSettled = (action: () => void) => (event: Event) =>
    isSettled && !(event instanceof KeyboardEvent && event.repeat) ? action() : unsettle();
  const approve = (scope: Scope) => whenSettled(() => decide({ approve: scope }));
  const offerGrants = (focused?: Scope) =>
    whenSettled(() => {
      setGranting({ focused });
      unsettle();
    });
  const deny = () => {
    setGranting(undefined);
    setReason("");
  };
  const readOn = () => {
    scrollPage(1);
    unsettle();
  };
  // Any other letter shows that the person is typing words, so the next letter is no decision either.
  const stray = () => {
    setGranting(undefined);
    unsettle();
  };
  const strays = [..."abcdefghijklmnopqrstuvwxyz"]
    .flatMap((letter) => [letter, letter.toUpperCase()])
    .concat("Escape", granting ? " " : [])
    .map((key) => [key, stray]);
  const approving = request.choices.map(({ scope, lasts }) => [
    KEYS[scope],
    !isRead ? readOn : lasts ? offerGrants(scope) : approve(scope),
  ]);
  useKeys(
    reason === undefined
      ? { ...Object.fromEntries([...strays, ...(granting ? [] : approving)]), d: deny, D: deny }
      : {},
  );

  const [once] = request.choices;
  const lasting = request.choices.filter(({ lasts }) => lasts);
  return (
    <footer class="decision">
      {fault && (
        <p class="bad" role="alert">
          <strong>{fault.message}</strong> {fault.next}
        </p>
      )}
      {reason !== undefined ? (
        <Denial reason={reason} onChange={setReason} onDeny={() => decide({ deny: reason })} />
      ) : granting ? (
        <Grants
          choices={lasting}
          focused={granting.focused}
          isSettled={isSettled}
          approve={approve}
          onCancel={() => setGranting(undefined)}
        />
      ) : (
        <>
          <p class="line wrap quiet small">
            <span class="grow">
              <Marked text={once?.allows ?? ""} />
              {!isRead && <span class="hint"> There is more below. The approval keys scroll there first.</span>}
            </span>
            {lasting.some((choice) => choice !== once) && (
              <button
                type="button"
                class="more"
                onClick={() => {
                  setGranting({});
                  unsettle();
                }}
              >
                Allow from now on…
              </button>
            )}
          </p>
          <div class="line">
            <button type="button" class="primary" aria-disabled={!isSettled} onClick={approve("once")}>
              {once?.label} <kbd>A</kbd>
            </button>
            <button type="button" class="danger last" onClick={deny}>
              Deny… <kbd>D</kbd>
            </button>
          </div>
        </>
      )}
    </footer>
  );
}
