import { isObject } from "../../base/formats/json.js";
import { endOf } from "../../portal/record/failure.js";
import { inPortal } from "./approval.js";
import type { HookEvent } from "./event.js";

/** The masked end of what a host's failed command has printed. Hosts put that in different fields, and it is the longest text. */
export function outputOfFailure(event: HookEvent, task: string | null): Promise<string> {
  const texts = (isObject(event.result) ? Object.values(event.result) : [event.result]).filter(
    (value) => typeof value === "string",
  );
  const [text = ""] = texts.sort((a, b) => b.length - a.length);
  return inPortal(event, async (portal) => {
    const context = await portal.context(task ? await portal.store.tasks.get(task) : undefined);
    return endOf(text, context.secrets());
  }).catch(() => "");
}
