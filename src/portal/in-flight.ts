import type { Attachment } from "../base/envelope.js";
import type { JsonObject } from "../base/formats/json.js";
import type { InnerResult } from "../tools/tool-context.js";
import type { Call } from "./call.js";
import type { StoredOutcome } from "./record/outcome.js";
import type { CallTrace } from "./record/trace.js";
import type { ReplyDeadline } from "./reply-deadline.js";
import type { Spill } from "./results/bound.js";
import type { Services } from "./services/services.js";

/** What a tool produces besides its result. */
export interface Output {
  stderr: string;
  /** Sentences for the envelope's `warning`. */
  warnings: string[];
  attachments: Attachment[];
  /** How many bytes the tool dropped from `data.text` because its output was too large. */
  droppedBytes: number;
  /** The `droppedBytes` of each call that was made inside this one, by trace id. */
  droppedInside: Map<string, number>;
}

/** The state of one call that all steps share, from its arrival to its answer. */
export interface InFlight {
  services: Services;
  call: Call;
  trace: CallTrace;
  outcome: StoredOutcome;
  output: Output;
  /** Absent if the caller can wait for as long as the call takes. */
  deadline: ReplyDeadline | undefined;
  /** The envelope is cut to this size. It is infinite if the caller is a program. */
  maxBytes: number;
  /** Runs a call inside this one. */
  inner(request: JsonObject): Promise<InnerResult>;
}

/** Returns a function that saves the uncut output of this call as an artifact. */
export const spillOf =
  ({ services, call, trace }: InFlight): Spill =>
  (part, content) =>
    services.store.artifacts
      .save({ name: `${trace.facts.tool} ${part} ${call.traceId}`, kind: "output", task: trace.facts.task }, content)
      .then(
        ({ id }) => id,
        () => null,
      );
