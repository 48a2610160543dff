import { useEffect, useLayoutEffect } from "preact/hooks";
import type { Session } from "../src/apps/http/console/wire.js";
import { Approvals } from "./approvals/approvals.js";
import { askToNotify, notifyOfNewRequests, permission } from "./approvals/notifications.js";
import { Artifacts } from "./artifacts/artifacts.js";
import { Catalog } from "./catalog/catalog.js";
import { SteeringView } from "./catalog/steering.js";
import { useCell } from "./cell.js";
import { live, startLiveUpdates } from "./connection/live.js";
import { signOut } from "./connection/session.js";
import { useKeys, useRowKeys } from "./keys.js";
import { Icon } from "./parts/icon.js";
import { Banner } from "./parts/states.js";
import { nextTheme, theme } from "./preferences.js";
import { href, navigate, useRoute } from "./route.js";
import { Traces } from "./traces/traces.js";
import { WorkView } from "./work/work.js";

const VIEWS = [
  { name: "approvals", title: "Approvals", View: Approvals },
  { name: "tasks", title: "Tasks", View: WorkView },
  { name: "traces", title: "Traces", View: Traces },
  { name: "artifacts", title: "Artifacts", View: Artifacts },
  { name: "catalog", title: "Catalog", View: Catalog },
  { name: "steering", title: "Steering", View: SteeringView },
] as const;

function Switches({ name }: Pick<Session, "name">) {
  return (
    <div class="switches">
      {useCell(permission) === "default" && (
        <button type="button" onClick={askToNotify}>
          <Icon name="bell" />
          <span>Notify me</span>
        </button>
      )}
      <button type="button" onClick={nextTheme}>
        <Icon name="theme" />
        <span>Theme: {useCell(theme)}</span>
      </button>
      <button type="button" onClick={signOut}>
        <Icon name="leave" />
        <span>Sign out{name && ` ${name}`}</span>
      </button>
    </div>
  );
}

export function Shell({ session }: { session: Session }) {
  const route = useRoute();
  const { waiting, fault } = useCell(live);
  const current = VIEWS.find(({ name }) => name === route.view) ?? VIEWS[0];
  const pending = waiting?.length ?? 0;
  useEffect(notifyOfNewRequests, []);
  useEffect(startLiveUpdates, []);
  // `useEffect` waits for a paint, and a hidden tab never paints, so its title would not update.
  useLayoutEffect(() => {
    document.title = `${pending ? `(${pending}) ` : ""}${current.title} · ${session.repository} · toolcrib`;
    return () => {
      document.title = "toolcrib";
    };
  }, [pending, current, session]);
  useKeys(Object.fromEntries(VIEWS.map(({ name }, index) => [index + 1, () => navigate(href(name))])));
  useRowKeys();

  return (
    <div class="shell">
      <header class="brand">
        <img src="assets/icon.svg" alt="" width="28" height="28" />
        <div>
          <strong class="cut">{session.repository}</strong>
          <span class={`dot ${fault ? "bad" : waiting ? "good" : "quiet"}`}>
            {fault ? "Not live" : waiting ? "Live" : "Connecting"}
          </span>
        </div>
      </header>
      <nav aria-label="Views">
        {VIEWS.map(({ name, title }, index) => (
          <a key={name} href={href(name)} aria-current={name === current.name ? "page" : undefined}>
            <Icon name={name} />
            <span>{title}</span>
            {name === "approvals" && pending > 0 && <b class="count">{pending}</b>}
            <kbd>{index + 1}</kbd>
          </a>
        ))}
      </nav>
      <main>
        {fault && <Banner fault={fault} />}
        <current.View route={route} />
      </main>
      <Switches name={session.name} />
      <p class="unseen" role="status">
        {pending > 0 && `${pending} waiting for a decision`}
      </p>
    </div>
  );
}
