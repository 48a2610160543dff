import type { ComponentChildren } from "preact";
import { Cell, useCell } from "../cell.js";
import { live } from "../connection/live.js";
import { moment, relative } from "../format.js";
import { href } from "../route.js";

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

export function TaskName({ id }: { id: string | null }) {
  const { titles } = useCell(live);
  return <>{id ? (titles[id] ?? id) : "No task"}</>;
}

export function TaskLink({ id }: { id: string | null }) {
  const name = <TaskName id={id} />;
  return id ? <a href={href("tasks", id)}>{name}</a> : name;
}
