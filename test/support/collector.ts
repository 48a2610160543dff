import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { onTestFinished } from "vitest";

const text = (bytes) => bytes.toString();
const hex = (bytes) => bytes.toString("hex");
const fixed64 = (bytes) => String(bytes.readBigUInt64LE());

/** OTLP's protobuf messages. Each field number maps to `[JSON name, decoder or nested message, is repeated]`. */
const PAIR = { 1: ["key", text], 2: ["value", { 1: ["stringValue", text], 2: ["boolValue", Boolean] }] };
const SPAN = {
  1: ["traceId", hex],
  2: ["spanId", hex],
  3: ["traceState", text],
  4: ["parentSpanId", hex],
  5: ["name", text],
  6: ["kind", Number],
  7: ["startTimeUnixNano", fixed64],
  8: ["endTimeUnixNano", fixed64],
  9: ["attributes", PAIR, true],
  15: ["status", { 2: ["message", text], 3: ["code", Number] }],
};
const RESOURCE_SPANS = {
  1: ["resource", { 1: ["attributes", PAIR, true] }],
  2: ["scopeSpans", { 2: ["spans", SPAN, true] }, true],
};
const REQUEST = { 1: ["resourceSpans", RESOURCE_SPANS, true] };

function decode(bytes, fields) {
  const message = {};
  let at = 0;
  function varint() {
    const byte = bytes[at++];
    return byte < 128 ? byte : byte - 128 + 128 * varint();
  }
  function take(length) {
    at += length;
    return bytes.subarray(at - length, at);
  }
  const byWireType = { 0: varint, 1: () => take(8), 2: () => take(varint()), 5: () => take(4) };
  while (at < bytes.length) {
    const tag = varint();
    const raw = byWireType[tag & 7]();
    const [name, read, repeats] = fields[tag >> 3] ?? [];
    if (!name) continue;
    const value = typeof read === "function" ? read(raw) : decode(raw, read);
    message[name] = repeats ? [...(message[name] ?? []), value] : value;
  }
  return message;
}

const plain = (pairs) => Object.fromEntries(pairs.map(({ key, value }) => [key, Object.values(value)[0]]));

const spansIn = ({ resourceSpans }) =>
  resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans
      .flatMap(({ spans }) => spans)
      .map((span) => ({ ...span, attributes: plain(span.attributes), resource: plain(resource.attributes) })),
  );

/**
 * Runs an OTLP/HTTP collector on loopback until the test ends. `answer` writes each response, and is also given the
 * number of requests so far.
 */
export async function collector({ answer = (response, _count) => response.end(), tls = undefined } = {}) {
  const requests = [];
  async function receive(request, response) {
    const { url, headers } = request;
    const sent = await buffer(request);
    const body = headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
    const message = headers["content-type"] === "application/json" ? JSON.parse(body) : decode(body, REQUEST);
    requests.push({ url, headers, body: body.toString(), spans: spansIn(message) });
    answer(response, requests.length);
  }
  const server = (tls ? https.createServer(tls, receive) : http.createServer(receive)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`;
  return {
    server,
    url,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: url },
    requests,
    spans: () => requests.flatMap(({ spans }) => spans),
  };
}
