import { ProtocolError } from "@modelcontextprotocol/client";
import { ToolError } from "../../base/errors.js";
import type { JsonObject } from "../../base/formats/json.js";
import { clip } from "../../base/text.js";
import { listOf } from "../../catalog/schema/json-schema.js";
import type { Connection } from "./connection/connection.js";
import { deliveryOf, describeFailure, statusOf } from "./connection/failures.js";
import { REPLY_TOO_LARGE } from "./connection/messages.js";
import type { RequestOptions } from "./connection/request-options.js";
import type { ServerCheckout } from "./endpoint.js";
import type { Pool } from "./pool.js";
import { type BinarySink, dataOf, promptData, toolData } from "./results.js";
import type { ServerConfig } from "./server-config.js";
import type { ServerTool } from "./server-record.js";

/** Everything that one call needs in order to reach its MCP server. */
export interface Route {
  pool: Pool;
  config: ServerConfig;
  checkout: ServerCheckout;
  signal: AbortSignal;
  /** Adds secrets to the values that are masked in the call's result. */
  hide(secrets: string[]): void;
}

/**
 * The connections whose crash has been reported. A crash fails every running call, but counts once for the back-off.
 */
const countedCrashes = new WeakSet<Connection>();

/** Rewords an error such as "it needs a login" to say which server is unavailable. */
export function serverUnavailable({ name }: ServerConfig, { code, message, next }: ToolError): ToolError {
  const sentence = message.includes("\n") || message.endsWith(".") ? message : `${message}.`;
  return new ToolError(code, `The MCP server ${name} is unavailable: ${sentence}`, { next });
}

function toReplyError(error: unknown, { name }: ServerConfig): ToolError {
  if (error instanceof ProtocolError && error.code === REPLY_TOO_LARGE)
    return new ToolError("TOO_LARGE", `${name} has answered, and the answer was dropped. ${error.message}`, {
      next: "Ask it for less.",
    });
  const message = `${name} answered with an error: ${describeFailure(error)}`;
  const data = error instanceof ProtocolError ? { code: error.code, details: error.data } : null;
  if (statusOf(error) === 429)
    return new ToolError("RATE_LIMITED", message, { next: "Wait a while, then repeat the call.", data });
  return new ToolError("UPSTREAM_ERROR", message, { next: "Mend what it reports, or tell the user.", data });
}

/** Sends a request. If the connection fails, it retries once, but only if the request never ran or is `repeatable`. */
export async function send<T>(
  route: Route,
  repeatable: boolean,
  request: (connection: Connection) => Promise<T>,
): Promise<T> {
  const { pool, config, checkout, signal, hide } = route;
  for (let attempt = 1; ; attempt++) {
    let used: Connection | undefined;
    try {
      return await pool.use(config, checkout, signal, (connection) => {
        used = connection;
        return request(connection).finally(() => hide(connection.secrets));
      });
    } catch (error) {
      const connection = used;
      if (signal.aborted) {
        void connection?.isResponsive().then((answers) => {
          if (!answers) pool.retire(connection);
        });
        throw error;
      }
      if (!connection) throw error instanceof ToolError ? serverUnavailable(config, error) : error;
      const credentialError = connection.credentialError(error);
      if (credentialError)
        throw credentialError.code === "UNAVAILABLE" ? serverUnavailable(config, credentialError) : credentialError;
      const delivery = deliveryOf(error, connection.hasSession);
      if (delivery === "answered") throw toReplyError(error, config);
      const failure = new ToolError("UPSTREAM_ERROR", connection.explain(error), { next: "" });
      if (connection.closed && !countedCrashes.has(connection)) pool.report(config, checkout, failure);
      if (connection.closed) countedCrashes.add(connection);
      // Keep an open connection after a lost reply: over HTTP, the other requests on it may still succeed.
      if (connection.closed || delivery === "unsent") pool.retire(connection);
      if (attempt === 1 && (delivery === "unsent" || repeatable)) continue;
      const failed = (how: string, next: string) =>
        new ToolError("UPSTREAM_ERROR", `${config.name} failed ${how}: ${failure.message}`, { next });
      if (delivery === "unsent" || repeatable)
        throw failed("twice", "Nothing has changed. Try later, or tell the user.");
      throw failed(
        "during the call, whose outcome is unknown",
        "It was not sent again. Check whether it took effect before you repeat it.",
      );
    }
  }
}

async function requestData(
  connection: Connection,
  entry: ServerTool,
  input: JsonObject,
  options: RequestOptions,
  sink: BinarySink,
): Promise<JsonObject> {
  const list = async (method: string, field: string) => (await connection.listAll(method, field, options)).items;
  switch (entry.binding.request) {
    case "resources.list":
      return {
        resources: await list("resources/list", "resources"),
        templates: await list("resources/templates/list", "resourceTemplates").catch(() => []),
      };
    case "resources.read":
      return dataOf(listOf((await connection.request("resources/read", input, options)).contents), sink);
    case "prompts.list":
      return { prompts: await list("prompts/list", "prompts") };
    case "prompts.get":
      return promptData(await connection.request("prompts/get", input, options), sink);
    default:
      return { text: entry.notes };
  }
}

/** Makes one call and returns its data. `entry` must be the server's current definition of the tool. */
export async function callOn(
  connection: Connection,
  entry: ServerTool,
  input: JsonObject,
  options: RequestOptions,
  sink: BinarySink,
): Promise<JsonObject> {
  const { binding, inputSchema, name } = entry;
  if (binding.tool === undefined) return requestData(connection, entry, input, options, sink);
  const result = await connection.callTool(binding.tool, inputSchema, input, options);
  const data = await toolData(result, sink);
  if (result.isError !== true) return data;
  const message = `${name} reported an error: ${clip(data.text.trim().split("\n")[0] ?? "", 300)}`;
  throw new ToolError("UPSTREAM_ERROR", message, { next: "Mend what it reports, or tell the user.", data });
}
