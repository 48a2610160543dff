import type { ComponentChildren } from "preact";
import { Icon } from "./icon.js";

interface Children {
  children: ComponentChildren;
}

/** A list beside the details of its selected item. A phone shows the details if `isOpen`, and otherwise the list. */
export function Split({ isOpen, children }: Children & { isOpen: boolean }) {
  return <div class={`split ${isOpen ? "is-open" : ""}`}>{children}</div>;
}

export function List({ title, aside, children }: Children & { title: string; aside?: ComponentChildren }) {
  return (
    <section class="list" aria-label={title}>
      <header class="bar">
        <h1>{title}</h1>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Row({ to, isCurrent, children }: Children & { to: string; isCurrent: boolean }) {
  return (
    <a class="row" href={to} aria-current={isCurrent} data-row>
      {children}
    </a>
  );
}

export function Detail({ children }: Children) {
  return (
    <section class="detail" aria-label="Details">
      {children}
    </section>
  );
}

export function Heading({ back, children }: Children & { back: string }) {
  return (
    <header class="bar">
      <a class="back" href={back} aria-label="Back to the list">
        <Icon name="back" />
      </a>
      {children}
    </header>
  );
}

export function Part({ title, children }: Children & { title: string }) {
  return (
    <section class="part">
      <h3>{title}</h3>
      {children}
    </section>
  );
}

/** A list of labels and values. A label with an empty value is left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
