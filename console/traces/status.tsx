import type { Trace } from "../../src/apps/http/console/wire.js";
import type { Tone } from "../parts/labels.js";

export const STATUSES: Record<Trace["status"], { tone: Tone; label: string }> = {
  ok: { tone: "good", label: "ok" },
  error: { tone: "bad", label: "error" },
  running: { tone: "info", label: "running" },
  approval_required: { tone: "warn", label: "asked" },
  interrupted: { tone: "bad", label: "interrupted" },
};

export function Status({ status }: Pick<Trace, "status">) {
  return <span class={`dot status ${STATUSES[status].tone}`}>{STATUSES[status].label}</span>;
}
