import { type ApprovalRequest, type Envelope, splitOffText } from "../../base/envelope.js";
import { clip } from "../../base/text.js";
import { bound, type Spill, spillText } from "./bound.js";
import { jsonBytes } from "./fit.js";

/** Room reserved for the outer call's own envelope, which holds the inner results. */
const OUTER_BYTES = 1200;
/** A result that is cut to fewer bytes than this is useless, so it is replaced by a pointer to its artifact. */
const MIN_SHARE_BYTES = 700;
/** The maximum size of a `truncated` field that points to an artifact. */
const POINTER_BYTES = 100;

/** Replaces a result that has too little room with a stub, which points to an artifact that holds the result. */
async function pointerTo(envelope: Envelope, maxBytes: number, spill: Spill, droppedBytes: number): Promise<Envelope> {
  if (envelope.status === "running") return envelope;
  const { text, rest: data } = splitOffText(envelope.data);
  const withoutText = { ...envelope, data } as Envelope;
  // If the rest fits, store only the text, and not as JSON, so that artifact.read can page through it by line.
  if (text !== undefined && jsonBytes(withoutText) + POINTER_BYTES <= maxBytes)
    return { ...withoutText, truncated: await spillText(spill, "output", text, droppedBytes) };

  const { durationMs, traceId, apiVersion } = envelope;
  const truncated = await spillText(spill, "output", JSON.stringify(envelope, null, 1), droppedBytes);
  const rest = { stderr: "", durationMs, traceId, apiVersion, truncated };
  if (envelope.status === "ok") return { status: "ok", data: {}, ...rest };
  if (envelope.status === "approval_required") {
    const { approvalId, effect } = envelope.data;
    return {
      status: envelope.status,
      data: { approvalId, effect, title: "", reason: "", preview: "", next: "" },
      ...rest,
    };
  }
  return {
    status: "error",
    data: null,
    error: { code: envelope.error.code, message: clip(envelope.error.message, 60), next: "" },
    ...rest,
  };
}

/** Cuts one envelope so that its JSON fits in `maxBytes`. Each part is saved once, however many tries it takes. */
async function fitted(envelope: Envelope, maxBytes: number, spill: Spill, droppedBytes: number): Promise<Envelope> {
  const stored = new Map<string, Promise<string | null>>();
  const once: Spill = (part, content) => {
    const key = `${part} ${content.length}`;
    if (!stored.has(key)) stored.set(key, spill(part, content));
    return stored.get(key) ?? Promise.resolve(null);
  };
  // `bound` measures `data.text` unescaped, but here it ends up inside JSON. Shrink the room until the JSON fits.
  for (let room = maxBytes; room >= MIN_SHARE_BYTES; ) {
    const cut = await bound(envelope, room, once, droppedBytes);
    if (jsonBytes(cut) <= maxBytes) return cut;
    room = Math.min(room - 1, Math.floor((room * maxBytes) / jsonBytes(cut)));
  }
  return pointerTo(envelope, maxBytes, once, droppedBytes);
}

/** The room left for results beside an approval request. If its preview is long too, each gets half. */
function roomBeside(request: ApprovalRequest | undefined, maxBytes: number): number {
  if (!request) return maxBytes;
  const room = maxBytes - jsonBytes({ ...request, preview: "" });
  return Math.max(room - jsonBytes(request.preview), room >> 1);
}

interface Sharing {
  /** An approval request that must fit in the same outer result. */
  beside?: ApprovalRequest | undefined;
  /** How many bytes of text each call had already dropped, by trace id. */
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
