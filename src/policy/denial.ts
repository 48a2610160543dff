import { ToolError } from "../base/errors.js";
import { canonicalJson } from "../base/formats/json.js";
import { sha256 } from "../base/hash.js";
import type { Approval } from "../store/approval-records.js";
import type { Store } from "../store/records.js";
import type { Action } from "./action.js";
import { hostsIn } from "./grants.js";

/** The error that a caller gets after a person has denied its request for approval. */
export function denialError({ tool, note }: Approval): ToolError {
  return new ToolError("DENIED", `A person denied this call to ${tool}${note ? `: ${note}` : "."}`, {
    next: "Do not try it another way. Follow what they said, or ask them.",
  });
}

/** A hash of what a call asks for, whatever state that is in. */
export const subjectOf = ({ tool, input, footprint, checkout, task }: Action): string =>
  sha256(canonicalJson([tool, checkout.root, task, footprint.isOnePerTask ? null : input]));

/** Whether a denial is for this call, or for a command that this one includes. `keys` are those of the call's rulings, hashed. */
export const isDeniedBy = ({ subject, details }: Approval, action: Action, keys: string[]): boolean =>
  subject === subjectOf(action) ||
  (action.footprint.command !== undefined && details.keys?.every((key) => keys.includes(key)) === true);

/** The hosts that a person has lately refused to the checkout at `root`. */
export const deniedHosts = async ({ approvals }: Store, root: string): Promise<string[]> =>
  hostsIn((await approvals.denials(root)).flatMap(({ standing }) => standing?.covers ?? []));
