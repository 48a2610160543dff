// Makes the call that a person has approved, and stores how it ended.

import { openPortal } from "../../portal/portal.js";
import { tellOfDecision } from "../../tasks/messages/send.js";

const portal = openPortal(".");
const { approvals } = portal.store;
const stop = new AbortController();
process.on("SIGTERM", () => stop.abort());

try {
  const approved = await approvals.get(process.argv[2] ?? "");
  if (approved?.status === "running") {
    const { id, tool, details, task, caller } = approved;
    const request = { tool, input: details.input, taskSession: task ?? "none" };
    const envelope = await portal.call(request, { caller, approved, isPerson: true, signal: stop.signal });
    await approvals.change(id, ["running"], { status: "ran", result: envelope });
    if (envelope.status === "error") await tellOfDecision((await portal.context()).taskServices, id);
  }
} finally {
  await portal.close();
}
