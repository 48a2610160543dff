import { messageOf, ToolError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { webUrl } from "../../base/network/addresses.js";
import { webFetch } from "../../base/network/fetch.js";
import { readLimited } from "../../base/streams.js";
import { formatBytes, MIB } from "../../base/text.js";

export const DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2";
/** Checksums to use if the server gives none, as a plain mirror may not. */
const KNOWN_CHECKSUMS: Record<string, string> = {
  [`${DEFAULT_MODEL}/onnx/model_quantized.onnx`]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};
/** The runtime holds several copies of a model, and WebAssembly has at most 4 GB of memory. */
const MAX_FILE_BYTES = 512 * MIB;
const SILENCE_TIMEOUT_MS = 60_000;
const TRY_AGAIN = "Check the network, HF_ENDPOINT and HTTPS_PROXY, and try again. Or give a folder that has the model.";

export function refuseIfTooLarge(what: string, bytes: number): void {
  if (bytes <= MAX_FILE_BYTES) return;
  throw new ToolError("TOO_LARGE", `${what} is larger than ${formatBytes(MAX_FILE_BYTES)}.`, {
    next: `Choose a smaller model, such as ${DEFAULT_MODEL}.`,
  });
}

function hubAddress(): URL {
  const url = webUrl(process.env.HF_ENDPOINT?.trim() || "https://huggingface.co");
  if (url && !url.username && !url.password) return url;
  throw new ToolError("CONFIG_ERROR", "HF_ENDPOINT is not an http or https address without a password.", {
    next: "Set it as in https://hub.example.com, or unset it.",
  });
}

/** Hugging Face gives a large file's SHA-256 as the ETag of its own reply, which may be a redirect to another server. */
function checksumIn({ headers, ok }: Response): string | undefined {
  const tag = headers.get("x-linked-etag") ?? (ok ? headers.get("etag") : undefined);
  return /^"?([\da-f]{64})"?$/.exec(tag ?? "")?.[1];
}

async function readBody(response: Response, what: string, onData: () => void): Promise<Buffer> {
  refuseIfTooLarge(what, Number(response.headers.get("content-length")));
  const body = await readLimited(response.body, MAX_FILE_BYTES, onData);
  refuseIfTooLarge(what, body.length);
  return body;
}

/** Downloads one file of the model `name` from Hugging Face. Returns undefined if the model has no such file. */
export async function download(name: string, path: string): Promise<Buffer | undefined> {
  const hub = hubAddress();
  const url = `${hub.origin}${hub.pathname.replace(/\/+$/, "")}/${name}/resolve/main/${path}`;
  const silence = new AbortController();
  const { signal } = silence;
  const timer = setTimeout(() => silence.abort(new Error("the server stopped answering")), SILENCE_TIMEOUT_MS);
  try {
    const first = await webFetch(url, { redirect: "manual", signal });
    const location = first.ok ? null : first.headers.get("location");
    const response = location ? await webFetch(new URL(location, url), { signal }) : first;
    if (response.status === 404) return undefined;
    // Hugging Face answers 401 for a model that does not exist, as it does for a private one.
    if (response.status === 401 || response.status === 403)
      throw new ToolError("NOT_FOUND", `${hub.host} does not offer a model ${name} (HTTP ${response.status}).`, {
        next: "Check the name. Download a private model yourself, and give its folder.",
      });
    if (!response.ok) throw new Error(`the server answered HTTP ${response.status}`);
    const bytes = await readBody(response, url, () => timer.refresh());
    const expected = checksumIn(first) ?? KNOWN_CHECKSUMS[`${name}/${path}`];
    if (expected && sha256(bytes) !== expected) throw new Error("what arrived does not match the file's checksum");
    return bytes;
  } catch (error) {
    if (error instanceof ToolError) throw error;
    const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : "";
    throw new ToolError("UPSTREAM_ERROR", `The download of ${url} failed: ${messageOf(error)}${cause}.`, {
      next: TRY_AGAIN,
    });
  } finally {
    clearTimeout(timer);
    // Drop any reply that was not read, since its open connection would keep the process alive.
    silence.abort();
  }
}
