import type { Envelope } from "../system/envelope.js";
import { clip } from "../system/text.js";
import { bound, type Spill } from "./bound.js";
import { jsonBytes } from "./fit.js";

/** Room for the envelope around them. */
const OUTER_BYTES = 1200;
/** In less, what is left of a result says nothing. */
const SMALLEST_SHARE = 700;

async function fitted(envelope: Envelope, maxBytes: number, spill: Spill): Promise<Envelope> {
  const stored = new Map<string, Promise<string | null>>();
  const once: Spill = (part, content) => {
    const key = `${part} ${content.length}`;
    if (!stored.has(key)) stored.set(key, spill(part, content));
    return stored.get(key) ?? Promise.resolve(null);
  };
  // Within a list its text is inside JSON, where escapes make it longer.
  for (let room = maxBytes; room >= SMALLEST_SHARE; ) {
    const cut = await bound(envelope, room, once);
    if (jsonBytes(cut) <= maxBytes) return cut;
    room = Math.min(room - 1, Math.floor((room * maxBytes) / jsonBytes(cut)));
  }
  const whole = Buffer.from(JSON.stringify(envelope, null, 1));
  const { durationMs, traceId, apiVersion } = envelope;
  const rest = {
    stderr: "",
    durationMs,
    traceId,
    apiVersion,
    truncated: { artifactId: await spill("output", whole), totalBytes: whole.length },
  };
  if (envelope.status === "ok") return { status: "ok", data: {}, ...rest };
  if (envelope.status !== "error") return envelope;
  return {
    status: "error",
    data: null,
    error: { code: envelope.error.code, message: clip(envelope.error.message, 60), next: "" },
    ...rest,
  };
}

/** Cuts envelopes to fit `maxBytes` together. Small ones stay whole, and the large ones share what is left. */
export async function share(envelopes: Envelope[], maxBytes: number, spill: Spill): Promise<Envelope[]> {
  const results = [...envelopes];
  const bySize = envelopes
    .map((envelope, index) => ({ envelope, index, size: jsonBytes(envelope) }))
    .sort((a, b) => a.size - b.size);
  let room = maxBytes - OUTER_BYTES - envelopes.length;
  for (const [done, { envelope, index, size }] of bySize.entries()) {
    const own = Math.floor(room / (bySize.length - done));
    if (size > own) results[index] = await fitted(envelope, own, spill);
    room -= jsonBytes(results[index]);
  }
  return results;
}
