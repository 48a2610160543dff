import { useEffect, useLayoutEffect } from "preact/hooks";
import { ALL, type RepositoryName, type Session } from "../src/apps/http/console/wire.js";
import { Approvals } from "./approvals/approvals.js";
import { askToNotify, notifyOfNewRequests, permission } from "./approvals/notifications.js";
import { Artifacts } from "./artifacts/artifacts.js";
import { Catalog } from "./catalog/catalog.js";
import { SteeringView } from "./catalog/steering.js";
import { useCell } from "./cell.js";
import { picked } from "./connection/api.js";
import { live, startLiveUpdates, usePicked } from "./connection/live.js";
import { signOut } from "./connection/session.js";
import { useKeys, useRowKeys } from "./keys.js";
import { Choice } from "./parts/filters.js";
import { Icon } from "./parts/icon.js";
import { Banner } from "./parts/states.js";
import { nextTheme, theme } from "./preferences.js";
import { href, navigate, useRoute } from "./route.js";
import { save } from "./storage.js";
import { Traces } from "./traces/traces.js";
import { WorkView } from "./work/work.js";

const VIEWS = [
  { name: "tasks", title: "Tasks", View: WorkView },
  { name: "approvals", title: "Approvals", View: Approvals },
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

/** The repository's name, or with several the means to pick one or all. */
function RepositorySwitch({ session }: { session: Session }) {
  const { repositories, waiting = [], questions } = useCell(live);
  const choice = useCell(picked);
  const { view } = useRoute();
  if (repositories.length < 2) return <strong class="cut">{repositories[0]?.name ?? session.repository}</strong>;
  const labelOf = ({ id, name, path }: RepositoryName) => {
    const asking = [...waiting, ...questions].filter(({ repository }) => repository === id).length;
    return `${repositories.some((other) => other.id !== id && other.name === name) ? path : name}${asking > 0 ? ` (${asking})` : ""}`;
  };
  const pick = (id: string) => {
    navigate(href(view));
    picked.set(id);
    save("repository", `${session.usual} ${id}`);
  };
  return (
    <Choice
      label="Repository"
      value={choice}
      options={{
        [ALL]: "All repositories",
        ...Object.fromEntries(repositories.map((each) => [each.id, labelOf(each)])),
      }}
      onChange={pick}
    />
  );
}

export function Shell({ session }: { session: Session }) {
  const route = useRoute();
  const { fault, repositories } = useCell(live);
  const { waiting, questions } = usePicked();
  const choice = useCell(picked);
  const repository =
    repositories.find(({ id }) => id === choice)?.name ?? (choice === ALL ? "All repositories" : session.repository);
  const current = VIEWS.find(({ name }) => name === route.view) ?? VIEWS[0];
  const counts: Record<string, number> = { approvals: waiting?.length ?? 0, tasks: questions.length };
  const pending = (waiting?.length ?? 0) + questions.length;
  // Only tasks and approvals are listed for several repositories at once.
  const isOfOne =
    choice === ALL && repositories.length > 1 && !(current.name in counts) && !route.id && !route.query.task;
  useEffect(notifyOfNewRequests, []);
  useEffect(startLiveUpdates, []);
  // `useEffect` waits for a paint, and a hidden tab never paints, so its title would not update.
  useLayoutEffect(() => {
    document.title = `${pending ? `(${pending}) ` : ""}${current.title} · ${repository} · toolcrib`;
    return () => {
      document.title = "toolcrib";
    };
  }, [pending, current, repository]);
  useKeys(Object.fromEntries(VIEWS.map(({ name }, index) => [index + 1, () => navigate(href(name))])));
  useRowKeys();

  return (
    <div class="shell">
      <header class="brand">
        <img src="assets/icon.svg" alt="" width="28" height="28" />
        <div>
          <RepositorySwitch session={session} />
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
            {Boolean(counts[name]) && <b class="count">{counts[name]}</b>}
            <kbd>{index + 1}</kbd>
          </a>
        ))}
      </nav>
      <main>
        {fault && <Banner fault={fault} />}
        {isOfOne && (
          <p class="notice info">
            This view is of <strong>{repositories[0]?.name}</strong>. Pick another repository to see that one's.
          </p>
        )}
        <current.View key={choice} route={route} />
      </main>
      <Switches name={session.name} />
      <p class="unseen" role="status">
        {pending > 0 && `${pending} waiting for a decision`}
      </p>
    </div>
  );
}
