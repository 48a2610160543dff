import type { Attachment } from "../base/envelope.js";
import type { JsonObject } from "../base/formats/json.js";
import type { InnerResult } from "../tools/context.js";
import type { Call } from "./call.js";
import type { StoredOutcome } from "./record/outcome.js";
import type { CallTrace } from "./record/trace.js";
import type { Spill } from "./results/bound.js";
import type { Services } from "./services/services.js";

/** What a tool hands in besides its result. */
export interface Output {
  stderr: string;
  attachments: Attachment[];
  /** How many bytes of `data.text` were too many to keep. */
  droppedBytes: number;
  /** The same for each call that was made inside this one, by its trace id. */
  droppedInside: Map<string, number>;
}

/** The parts of a call that last from its arrival to its answer. */
export interface InFlight {
  services: Services;
  call: Call;
  trace: CallTrace;
  outcome: StoredOutcome;
  output: Output;
  /** The envelope is cut to this size. It is infinite if the caller is a program. */
  maxBytes: number;
  /** Runs a call inside this one. */
  inner(request: JsonObject): Promise<InnerResult>;
}

/** The function that stores what is cut from a call's result, as an artifact. */
export const spillOf =
  ({ services, call, trace }: InFlight): Spill =>
  (part, content) =>
    services.store.artifacts
      .save({ name: `${trace.facts.tool} ${part} ${call.traceId}`, kind: "output", task: trace.facts.task }, content)
      .then(
        ({ id }) => id,
        () => null,
      );
