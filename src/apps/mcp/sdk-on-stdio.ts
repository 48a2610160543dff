import { PassThrough } from "node:stream";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Envelope } from "../../base/envelope.js";
import type { JsonObject } from "../../base/formats/json.js";
import { randomHex } from "../../base/hash.js";
import type { Portal } from "../../portal/portal.js";
import { createMcpServer } from "./mcp-server.js";

/** Starts the SDK's server, within the session that `opening` has begun. Returns the function that gives it a message. */
export function startSdk(portal: () => Promise<Portal>, initializeParams: JsonObject | undefined, onClose: () => void) {
  const input = new PassThrough();
  const earlierResult = new Map<unknown, Envelope>();
  const replayId = randomHex();
  // Messages have been measured before they come here.
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: Number.MAX_SAFE_INTEGER });
  const send = transport.send.bind(transport);
  transport.send = async (message) => ("id" in message && message.id === replayId ? undefined : send(message));
  const takeEarlierResult = (id: unknown) => {
    const envelope = earlierResult.get(id);
    earlierResult.delete(id);
    return envelope;
  };
  serveStdio(() => createMcpServer(portal, { earlierResult: takeEarlierResult }), {
    transport,
    onerror: (error) => console.error(`toolcrib: ${error.message}`),
  });
  const closed = transport.onclose;
  transport.onclose = () => {
    closed?.();
    onClose();
  };

  /** `line` is the message as it came. Writing that anew takes time, and fails on one that is nested very deeply. */
  function deliver(message: JsonObject, envelope?: Envelope, line = `${JSON.stringify(message)}\n`): void {
    if (envelope) earlierResult.set(message.id, envelope);
    input.write(line);
  }
  if (initializeParams) {
    deliver({ jsonrpc: "2.0", id: replayId, method: "initialize", params: initializeParams });
    deliver({ jsonrpc: "2.0", method: "notifications/initialized" });
  }
  return deliver;
}
