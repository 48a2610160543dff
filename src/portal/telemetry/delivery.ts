import { setMaxListeners } from "node:events";
import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { errnoOf } from "../../base/errors.js";
import { readLimited } from "../../base/streams.js";
import { onAbort } from "../../base/waiting.js";
import type { Collector } from "./collector.js";

/** The HTTP statuses after which the OTLP specification allows a retry. */
const RETRYABLE_STATUSES = [429, 502, 503, 504];
const RETRYABLE_ERRORS = /^E(CONNREFUSED|CONNRESET|PIPE|TIMEDOUT|AI_AGAIN|NETUNREACH|HOSTUNREACH)$/;
const FIRST_PAUSE_MS = 250;
const MAX_PAUSE_MS = 5000;
const MAX_REPLY_BYTES = 64 * 1024;

/** The result of one request. `problem` never quotes the reply, which may echo a secret header. */
type Outcome = { reply: Buffer } | { problem: string; isRetryable: boolean; retryAfterMs?: number };

function retryAfterMs(header = ""): number {
  return (/^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()) || 0;
}

function faultOf(error: unknown): Outcome {
  const code = errnoOf(error) ?? "an unknown fault";
  return { problem: code, isRetryable: RETRYABLE_ERRORS.test(code) };
}

async function outcomeOf(response: http.IncomingMessage): Promise<Outcome> {
  const reply = await readLimited(response, MAX_REPLY_BYTES);
  const { statusCode: status = 0, headers } = response;
  if (status >= 200 && status < 300) return { reply };
  return {
    problem: `HTTP ${status}`,
    isRetryable: RETRYABLE_STATUSES.includes(status),
    retryAfterMs: retryAfterMs(headers["retry-after"]),
  };
}

/** Posts batches over OTLP, with retries. The SDK's own sender cannot be aborted, and would delay the exit. */
export class Delivery {
  readonly #client: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #closing = new AbortController();
  readonly #stop = new AbortController();

  constructor(
    private readonly collector: Collector,
    private readonly headers: Record<string, string>,
  ) {
    this.#client = collector.url.protocol === "https:" ? https : http;
    this.#agent = new this.#client.Agent({ keepAlive: true, ...collector.tls });
    // All remaining batches are sent at once when the portal closes, so turn off Node's listener leak warning.
    setMaxListeners(0, this.#closing.signal, this.#stop.signal);
  }

  #post(body: Uint8Array, signal: AbortSignal): Promise<Outcome> {
    const { url, gzip: isCompressed, headers: own } = this.collector;
    const headers = { ...own, ...this.headers, ...(isCompressed && { "content-encoding": "gzip" }) };
    return new Promise<Outcome>((resolve, reject) => {
      this.#client
        .request(url, { method: "POST", headers, agent: this.#agent, signal })
        .on("response", (response) => resolve(outcomeOf(response)))
        .on("error", reject)
        .end(body);
    }).catch((error: unknown) =>
      signal.aborted ? { problem: "no answer in time", isRetryable: false } : faultOf(error),
    );
  }

  async send(batch: Uint8Array): Promise<Outcome> {
    const { timeoutMs, gzip: isCompressed } = this.collector;
    const body = isCompressed ? await promisify(gzip)(batch) : batch;
    const timeout = new AbortController();
    const deadline = performance.now() + timeoutMs;
    const timer = setTimeout(() => timeout.abort(), timeoutMs);
    const stopListening = onAbort(this.#stop.signal, () => timeout.abort());
    try {
      for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, MAX_PAUSE_MS)) {
        const outcome = await this.#post(body, timeout.signal);
        if ("reply" in outcome || !outcome.isRetryable || this.#closing.signal.aborted) return outcome;
        const wait = Math.max(outcome.retryAfterMs ?? 0, pause * (0.5 + Math.random()));
        if (performance.now() + wait >= deadline) return outcome;
        await sleep(wait, undefined, { signal: this.#closing.signal }).catch(() => {});
      }
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  }

  /** Ends the pauses between retries: each waiting batch gets one last try, at once. */
  stopRetrying(): void {
    this.#closing.abort();
  }

  stop(): void {
    this.#stop.abort();
    this.#agent.destroy();
  }
}
