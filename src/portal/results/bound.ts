import { type Envelope, renderEnvelope, splitOffText, type Truncation } from "../../base/envelope.js";
import { extend } from "../../base/extend.js";
import { isObject } from "../../base/formats/json.js";
import { byteLength, head } from "../../base/text.js";
import { MAX_ARTIFACT_BYTES } from "../../store/records.js";
import { fitJson, fitString, headAndTail, jsonBytes } from "./fit.js";

/** Room reserved for the envelope's `truncated` field. */
const TRUNCATION_BYTES = 170;

/** Saves output as an artifact before it is cut. Resolves to the artifact's id, or to null if saving failed. */
export type Spill = (part: "output" | "stderr", content: Buffer) => Promise<string | null>;

/** Saves as much of `text` as an artifact can hold, and returns the envelope's `truncated` field. */
export async function spillText(
  spill: Spill,
  part: "output" | "stderr",
  text: string,
  droppedBytes = 0,
): Promise<Truncation> {
  const content = Buffer.from(text.length * 3 > MAX_ARTIFACT_BYTES ? head(text, MAX_ARTIFACT_BYTES) : text);
  const totalBytes = byteLength(text) + droppedBytes;
  return {
    artifactId: await spill(part, content),
    totalBytes,
    ...(content.length < totalBytes && { storedBytes: content.length }),
  };
}

const noteFor = (id: string | null) => (line: number) =>
  id
    ? `[Cut here. The rest: artifact.read {"id":"${id}","offset":${line}}]`
    : "[Cut here. The rest could not be stored.]";

function withShortError(envelope: Envelope, maxBytes: number): Envelope {
  if (envelope.status !== "error") return envelope;
  const { code, message, next } = envelope.error;
  return {
    ...envelope,
    error: { code, message: fitString(message, maxBytes >> 2), next: fitString(next, maxBytes >> 2) },
  };
}

/** Cuts an envelope so that its MCP rendering fits in `maxBytes`. `spill` saves a `data` or `stderr` that is cut. */
export async function bound(whole: Envelope, maxBytes: number, spill: Spill, droppedBytes = 0): Promise<Envelope> {
  const { text, rest } = splitOffText(whole.data);
  const mayFit = (text?.length ?? 0) + whole.stderr.length <= maxBytes;
  const line = mayFit && renderEnvelope(extend(whole, { data: rest }));
  if (line && byteLength(line) + (text === undefined ? 0 : 1 + byteLength(text)) <= maxBytes) return whole;

  const envelope = withShortError(whole, maxBytes);
  let room = maxBytes - TRUNCATION_BYTES - jsonBytes({ ...envelope, data: 0, stderr: 0, attachments: undefined });
  const textBytes = byteLength(text ?? "");
  const restBytes = jsonBytes(rest);

  let { stderr } = envelope;
  let stderrCut: Truncation | undefined;
  const stderrRoom = Math.max(Math.floor(room / 3), room - textBytes - restBytes);
  if (stderr.length > stderrRoom || jsonBytes(stderr) > stderrRoom) {
    stderrCut = await spillText(spill, "stderr", stderr);
    stderr = fitString(stderr, stderrRoom, noteFor(stderrCut.artifactId));
  }
  room -= jsonBytes(stderr);
  if (textBytes + restBytes <= room) return { ...envelope, stderr, ...(stderrCut && { truncated: stderrCut }) };

  const restRoom = Math.max(room >> 1, room - textBytes);
  const onlyText = text !== undefined && restBytes <= restRoom;
  // The JSON is indented so that artifact.read can page through it by line.
  const uncut = onlyText ? text : JSON.stringify(envelope.data, null, 1);
  const truncated = await spillText(spill, "output", uncut, droppedBytes);
  if (stderrCut) truncated.stderrArtifactId = stderrCut.artifactId;
  let data = fitJson(rest, restRoom);
  if (text !== undefined && isObject(data)) {
    const textRoom = room - jsonBytes(data);
    const note = (line: number) => noteFor(truncated.artifactId)(onlyText ? line : 1);
    data = { ...data, text: textBytes <= textRoom ? text : headAndTail(text, textRoom, note) };
  }
  // The cast is safe: cutting keeps the shape of `data`, so it still matches the envelope's status.
  return { ...envelope, data, stderr, truncated } as Envelope;
}
