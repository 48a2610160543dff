import type { ComponentChildren } from "preact";
import { ALL } from "../../src/apps/http/console/wire.js";
import { Cell, useCell } from "../cell.js";
import { fetchJson, picked } from "../connection/api.js";
import { live } from "../connection/live.js";
import { moment, relative } from "../format.js";
import { href, pathOf } from "../route.js";

export type Tone = "good" | "bad" | "warn" | "info" | "quiet";

export function Tag({ tone = "quiet", children }: { tone?: Tone | undefined; children: ComponentChildren }) {
  return <span class={`tag ${tone}`}>{children}</span>;
}

const EFFECTS: Record<string, Tone> = { write: "info", execute: "warn", publish: "warn", destructive: "bad" };

export function Effect({ effect }: { effect: string }) {
  return <Tag tone={EFFECTS[effect]}>{effect}</Tag>;
}

const ticks = new Cell(0);
setInterval(() => ticks.set(ticks.value + 1), 15_000);

export function When({ time }: { time: number }) {
  useCell(ticks);
  return (
    <time dateTime={new Date(time).toISOString()} title={moment(time)}>
      {relative(time, Date.now())}
    </time>
  );
}

/** The titles of tasks that are not open, once they have been asked for. */
const earlierTitles = new Cell<Record<string, string>>({});
const asked = new Set<string>();

export function useTitle(id: string | null | undefined): string | undefined {
  const { tasks, waiting } = useCell(live);
  const earlier = useCell(earlierTitles);
  const title = id ? (tasks.find((task) => task.id === id)?.title ?? earlier[id]) : undefined;
  if (id && !title && waiting && !asked.has(id)) {
    asked.add(id);
    fetchJson<{ title: string }>(`${pathOf("tasks", id)}/title`).then(
      (found) => earlierTitles.set({ ...earlierTitles.value, [id]: found.title }),
      () => asked.delete(id),
    );
  }
  return title;
}

export function TaskName({ id }: { id: string | null }) {
  return <>{useTitle(id) ?? id ?? "No task"}</>;
}

/** A repository's name, if the page shows several. */
export function RepositoryName({ id }: { id: string }) {
  const found = useCell(live).repositories.find((repository) => repository.id === id);
  return useCell(picked) === ALL && found ? (
    <span class="repository" title={found.path}>
      {found.name}
    </span>
  ) : null;
}

export function TaskLink({ id }: { id: string | null }) {
  const name = <TaskName id={id} />;
  return id ? <a href={href("tasks", id)}>{name}</a> : name;
}
