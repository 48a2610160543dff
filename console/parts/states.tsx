import type { ComponentChildren } from "preact";
import type { Fault } from "../../src/apps/http/console/wire.js";
import { useCell } from "../cell.js";
import { live } from "../connection/live.js";
import type { Resource } from "../connection/resource.js";
import { Icon, type IconName } from "./icon.js";

export function Banner({ fault }: { fault: Fault }) {
  return (
    <div class="banner" role="alert">
      <strong>{fault.message}</strong> {fault.next} This page keeps trying.
    </div>
  );
}

export function Failure({ fault }: { fault: Fault }) {
  return (
    <p class="notice bad" role="alert">
      <strong>{fault.message}</strong> {fault.next}
    </p>
  );
}

export function Empty({ icon, title, children }: { icon: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

/** Renders a resource once it has loaded. Shows the resource's error too, unless the connection banner is showing. */
export function Loaded<Data>({
  from,
  children,
}: {
  from: Resource<Data>;
  children: (data: Data) => ComponentChildren;
}) {
  const { fault } = useCell(live);
  const { data, error } = from;
  return (
    <>
      {error && !fault && <Failure fault={error} />}
      {data !== undefined ? children(data) : !error && <p class="loading">Loading…</p>}
    </>
  );
}
