import { type ApprovalRequest, type Envelope, liftText } from "../../base/envelope.js";
import { clip } from "../../base/text.js";
import { bound, type Spill, spillText } from "./bound.js";
import { jsonBytes } from "./fit.js";

/** Room for the envelope around them. */
const OUTER_BYTES = 1200;
/** In less, what is left of a result says nothing. */
const MIN_SHARE_BYTES = 700;
/** The longest that the `truncated` field of a stored text can be. */
const POINTER_BYTES = 100;

/** Stands for a result whose share is too small to show any of it. */
async function pointerTo(envelope: Envelope, maxBytes: number, spill: Spill, droppedBytes: number): Promise<Envelope> {
  if (envelope.status === "running") return envelope;
  const { text, rest: data } = liftText(envelope.data);
  const withoutText = { ...envelope, data } as Envelope;
  // As with a larger share, text is stored as it is, so that it can be read by line.
  if (text !== undefined && jsonBytes(withoutText) + POINTER_BYTES <= maxBytes)
    return { ...withoutText, truncated: await spillText(spill, "output", text, droppedBytes) };

  const { durationMs, traceId, apiVersion } = envelope;
  const truncated = await spillText(spill, "output", JSON.stringify(envelope, null, 1), droppedBytes);
  const rest = { stderr: "", durationMs, traceId, apiVersion, truncated };
  if (envelope.status === "ok") return { status: "ok", data: {}, ...rest };
  if (envelope.status === "approval_required") {
    const { approvalId, effect } = envelope.data;
    return { status: envelope.status, data: { approvalId, effect, reason: "", preview: "", next: "" }, ...rest };
  }
  return {
    status: "error",
    data: null,
    error: { code: envelope.error.code, message: clip(envelope.error.message, 60), next: "" },
    ...rest,
  };
}

async function fitted(envelope: Envelope, maxBytes: number, spill: Spill, droppedBytes: number): Promise<Envelope> {
  const stored = new Map<string, Promise<string | null>>();
  const once: Spill = (part, content) => {
    const key = `${part} ${content.length}`;
    if (!stored.has(key)) stored.set(key, spill(part, content));
    return stored.get(key) ?? Promise.resolve(null);
  };
  // Within a list its text is inside JSON, where escapes make it longer.
  for (let room = maxBytes; room >= MIN_SHARE_BYTES; ) {
    const cut = await bound(envelope, room, once, droppedBytes);
    if (jsonBytes(cut) <= maxBytes) return cut;
    room = Math.min(room - 1, Math.floor((room * maxBytes) / jsonBytes(cut)));
  }
  return pointerTo(envelope, maxBytes, once, droppedBytes);
}

/** What is left for the results. Where a preview has to be cut too, the two get half each. */
function roomBeside(request: ApprovalRequest | undefined, maxBytes: number): number {
  if (!request) return maxBytes;
  const room = maxBytes - jsonBytes({ ...request, preview: "" });
  return Math.max(room - jsonBytes(request.preview), room >> 1);
}

interface Sharing {
  /** The request for approval that the result will hold as well. */
  beside?: ApprovalRequest | undefined;
  /** The bytes of text that calls could not keep, by their traces. */
  dropped?: Map<string, number> | undefined;
}

/** Cuts envelopes to fit `maxBytes` together. Small ones stay whole, and the large ones share what is left. */
export async function share(
  envelopes: Envelope[],
  maxBytes: number,
  spill: Spill,
  { beside, dropped }: Sharing = {},
): Promise<Envelope[]> {
  const results = [...envelopes];
  const bySize = envelopes
    .map((envelope, index) => ({ envelope, index, size: jsonBytes(envelope) }))
    .sort((a, b) => a.size - b.size);
  let room = roomBeside(beside, maxBytes - OUTER_BYTES) - envelopes.length;
  for (const [done, { envelope, index, size }] of bySize.entries()) {
    const own = Math.floor(room / (bySize.length - done));
    if (size > own) results[index] = await fitted(envelope, own, spill, dropped?.get(envelope.traceId) ?? 0);
    room -= jsonBytes(results[index]);
  }
  return results;
}
