import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  label: string;
  hint: string;
  text: string;
  takesFocus?: boolean;
  onChange(text: string): void;
  onSubmit(): void;
  onCancel?(): void;
  /** The buttons. */
  children: ComponentChildren;
}

/** A form for a few lines of text. Ctrl+Enter submits it. */
export function TextBox({ label, hint, text, takesFocus, onChange, onSubmit, onCancel, children }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => void (takesFocus && field.current?.focus()), [takesFocus]);
  const submit = (event: Event) => {
    event.preventDefault();
    onSubmit();
  };
  const onKey = (event: KeyboardEvent) => {
    if (event.key === "Escape") onCancel?.();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit(event);
  };
  return (
    <form class="text-box" onSubmit={submit}>
      <textarea
        ref={field}
        rows={2}
        aria-label={label}
        placeholder={hint}
        value={text}
        onInput={({ currentTarget }) => onChange(currentTarget.value)}
        onKeyDown={onKey}
      />
      <p class="line">{children}</p>
    </form>
  );
}
