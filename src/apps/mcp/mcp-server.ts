import { ProtocolError, ProtocolErrorCode, Server, type ServerContext } from "@modelcontextprotocol/server";
import type { Envelope } from "../../base/envelope.js";
import { traceContextIn } from "../../base/trace-context.js";
import { lazy } from "../../base/waiting.js";
import type { Origin } from "../../portal/call.js";
import type { Portal } from "../../portal/portal.js";
import { CALL, GET_STEERING, INSTRUCTIONS } from "../../portal/surface.js";
import {
  callerOf,
  mayPrompt,
  noticesSoFar,
  progressNotices,
  refusalResult,
  serverInfo,
  textResult,
  toolResult,
} from "./answers.js";
import type { Elicitation } from "./elicitation.js";

function progressTo({ mcpReq }: ServerContext, earlier: Envelope | undefined): Origin["onMeasuredProgress"] {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  const notice = (earlier && noticesSoFar.get(earlier)) ?? progressNotices(progressToken);
  // Ignore a failure to send: the client has disconnected, so the call is being cancelled anyway.
  return (message, amount) => void mcpReq.notify(notice(message, amount)).catch(() => {});
}

/** The client's name and capabilities. The 2026 protocol sends them with each request, earlier ones in `initialize`. */
function clientOf(server: Server, { mcpReq }: ServerContext) {
  const envelope: Record<string, unknown> = { ...mcpReq.envelope };
  return {
    info: envelope["io.modelcontextprotocol/clientInfo"] ?? server.getClientVersion(),
    capabilities: envelope["io.modelcontextprotocol/clientCapabilities"] ?? server.getClientCapabilities(),
  };
}

function traceOf({ mcpReq, http }: ServerContext) {
  return traceContextIn((name) => mcpReq._meta?.[name]) ?? traceContextIn((name) => http?.req?.headers.get(name));
}

/** The options that differ between stdio and HTTP. */
interface ServerOptions {
  /** Returns the request's envelope if the fast path has already run the call, so that the call is not run twice. */
  earlierResult?(id: string | number): Envelope | undefined;
  /** The authenticated caller, such as "http:ana". Traces show it before the client's name, which is not verified. */
  via?: string;
  /** False if the client may not approve requests. The client is then never prompted, and its answers are ignored. */
  elicitation?: false | (() => Promise<Elicitation>);
}

/**
 * Creates an MCP server for a portal, for any protocol version. `portal` is not called until the first tool call, which
 * keeps the handshake fast.
 */
export function createMcpServer(portal: () => Promise<Portal>, options: ServerOptions = {}): Server {
  const server = new Server(serverInfo(), { capabilities: { tools: {} }, instructions: INSTRUCTIONS });

  const elicitation =
    options.elicitation ?? lazy(async () => new (await import("./elicitation.js")).Elicitation(await portal()));

  server.setRequestHandler("tools/list", () => ({ tools: [GET_STEERING, CALL] }));

  server.setRequestHandler("tools/call", async ({ params }, context) => {
    if (params.name !== CALL.name && params.name !== GET_STEERING.name) {
      const instead = JSON.stringify({ tool: params.name, input: {} });
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        `The tools here are get_steering and call. Try call with ${instead}.`,
      );
    }
    try {
      if (params.name === GET_STEERING.name) return textResult(await (await portal()).steering(params.arguments));
      const client = clientOf(server, context);
      const earlier = options.earlierResult?.(context.mcpReq.id);
      const origin: Origin = {
        caller: [options.via, callerOf(client.info)].filter(Boolean).join(" "),
        trace: traceOf(context),
        signal: context.mcpReq.signal,
        onMeasuredProgress: progressTo(context, earlier),
        answersEarly: true,
      };
      const call = async () => (await portal()).call(params.arguments ?? {}, origin);
      if (elicitation && context.mcpReq.requestState() !== undefined)
        await (await elicitation()).takeAnswer(context, origin.caller);
      const envelope = earlier ?? (await call());
      const mayAsk = mayPrompt(envelope, client.capabilities);
      const asked =
        elicitation && mayAsk ? await (await elicitation()).ask(envelope, context, origin.caller) : undefined;
      return asked === "decided" ? toolResult(await call()) : (asked ?? toolResult(envelope));
    } catch (error) {
      return refusalResult(error);
    }
  });
  return server;
}
