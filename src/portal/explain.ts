import { listOf } from "../catalog/schema/json-schema.js";
import { bind } from "../sources/bind.js";
import { Call } from "./call.js";
import { createContext } from "./context/context.js";
import type { Services } from "./context/services.js";
import { pickCheckout } from "./resolve/checkout.js";
import { asSent, parseRequest } from "./resolve/request.js";
import { judge } from "./verdict.js";

export interface Explanation {
  tool: string;
  decision: string;
  effect: string;
  sandboxed: boolean;
  rulings: { decision: string; subject: string; because: string }[];
}

/** What the gate would decide, by the gate's own code. Without input, it speaks of the tool in general. */
export async function explainCall(services: Services, raw: unknown): Promise<Explanation> {
  const { tool = "", input: given, fields } = asSent(raw);
  const [loaded, entry] = await Promise.all([services.settings(), services.catalog.find(tool)]);
  const { checkout, task } = await pickCheckout(
    services,
    typeof fields?.taskSession === "string" ? fields.taskSession : undefined,
  );
  const context = createContext(services, new Call("policy explain"), {
    checkout,
    task,
    settings: loaded.settings,
  });
  const lacksDetail = listOf(entry.inputSchema.required).length > 0 || (entry.category === "task" && !task);
  const inGeneral = given === undefined && lacksDetail;
  const invocation = inGeneral
    ? { footprint: async () => (entry.binding.kind === "builtin" ? {} : { runs: "declared" as const }) }
    : await bind(entry, (await parseRequest(raw, services.catalog)).input);
  const { decision, effect, confinement, rulings } = await judge(services, entry, invocation, context, loaded);
  return {
    tool: entry.name,
    decision,
    effect,
    sandboxed: confinement !== undefined,
    rulings: rulings.map((ruling) => ({ decision: ruling.decision, subject: ruling.subject, because: ruling.because })),
  };
}
