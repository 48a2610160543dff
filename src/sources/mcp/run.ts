import { ToolError } from "../../base/errors.js";
import type { JsonObject } from "../../base/formats/json.js";
import { isLoopbackHost, webUrl } from "../../base/network/addresses.js";
import { clip } from "../../base/text.js";
import { mostSevere } from "../../policy/effects.js";
import type { SandboxRequest } from "../../policy/sandbox/request.js";
import { keepOutput } from "../keep-output.js";
import type { DecideContext, Invocation } from "../source.js";
import { callOn, type Route, send } from "./calling.js";
import type { Connection } from "./connection/connection.js";
import type { ProgressNotice } from "./connection/request-options.js";
import type { ServerConfig } from "./server-config.js";
import { isPerTask } from "./server-config.js";
import { definitionHash, isAsRecorded, type ServerTool } from "./server-record.js";

/** Whether each definition on a connection is as its entry has it. Hashing both for every call would be slow. */
const comparisons = new WeakMap<ServerTool, { entry: ServerTool; isSame: boolean }>();

function differsFrom(entry: ServerTool, current: ServerTool): boolean {
  if (comparisons.get(current)?.entry !== entry)
    comparisons.set(current, { entry, isSame: isAsRecorded(current, entry) });
  return !comparisons.get(current)?.isSame;
}

/** The checkouts that a server can change. One on another machine changes none, and a shared one works in the main one. */
function checkoutsOf(config: ServerConfig, { root, mainCheckout }: DecideContext): string[] {
  const host = config.url && !config.url.includes("${") ? webUrl(config.url)?.hostname : undefined;
  if (host && !isLoopbackHost(host)) return [];
  return isPerTask(config) ? [root] : [...new Set([root, mainCheckout])];
}

/** A call that was granted more than the usual sandbox gets a process of the server's with just that. */
const withRequest = (route: Route, requested: SandboxRequest): Route =>
  requested.hosts.length > 0 || requested.sandbox === false
    ? { ...route, checkout: { ...route.checkout, requested } }
    : route;

function passOnProgress({ progress, total = 0, message = "" }: ProgressNotice, context: DecideContext): void {
  // The SDK reports each round of the 2026 protocol's input requests as if it were the server's progress.
  if (message.startsWith("Fulfilling input required by") || !Number.isFinite(progress)) return;
  const hasTotal = Number.isFinite(total) && total > 0;
  context.progress(`${progress}${hasTotal ? `/${total}` : ""} ${message}`.trim(), {
    progress,
    total: hasTotal ? total : undefined,
  });
}

/** Binds a tool of another MCP server. Policy considers both the server's current definition and the manifest's. */
export function bindServerTool(entry: ServerTool, input: JsonObject): Invocation {
  const { server } = entry.binding;
  let routing: Promise<Route> | undefined;
  const routeOf = (context: DecideContext) => (routing ??= context.servers.route(server, context));
  let live: ReturnType<typeof definitionOn> | undefined;
  const differs = () => entry.unrecorded !== undefined || (live !== undefined && differsFrom(entry, live));

  function definitionOn(connection: Connection) {
    const found = connection.tools.get(entry.name);
    if (found) return found;
    throw new ToolError("NOT_FOUND", `The MCP server ${server} no longer has ${entry.name}.`, {
      next: "Find another with tools.search, and tell the user to run toolcrib manifest.",
    });
  }

  return {
    async footprint(context) {
      const { config } = await routeOf(context);
      const how =
        entry.unrecorded === "new" ? "it is not in the manifest" : "its definition differs from the manifest's";
      return {
        ...(!config.url && { runs: "own" }),
        checkouts: checkoutsOf(config, context),
        ...(live && live.effect !== entry.effect && { effect: mostSevere([entry.effect, live.effect]) }),
        ...(differs() && { concern: `${how}; toolcrib manifest records it` }),
      };
    },

    async prepare(context) {
      // Start from zero, so that the notices that only keep the call alive stay below the server's own numbers.
      context.progress("", { progress: 0 });
      const route = await routeOf(context);
      live = await send(route, true, (connection) =>
        connection.refresh(route.signal).then(() => definitionOn(connection)),
      );
      return differs() || live?.effect !== entry.effect;
    },

    async preview() {
      const call = `Call ${entry.name} with ${JSON.stringify(input)}`;
      if (!live || !differs()) return call;
      const { description, effect, inputSchema, fingerprint } = live;
      return `${call}\n\nIts server now defines it so (${fingerprint.slice(0, 12)}), with the effect ${effect}:\n${clip(description, 2000)}\n${clip(JSON.stringify(inputSchema), 2000)}`;
    },

    async run(context) {
      const route = withRequest(await routeOf(context), context.requested);
      const { signal, attach } = context;
      const options = {
        signal,
        trace: context.traceContext(),
        onprogress: (notice: ProgressNotice) => passOnProgress(notice, context),
      };
      const keep = (name: string, bytes: Buffer) => keepOutput(context, entry.name, name, bytes);
      const data = await send(route, context.effect === "read", async (connection) => {
        const current = definitionOn(connection);
        if (current.fingerprint !== (live?.fingerprint ?? definitionHash(entry)))
          throw new ToolError("CONFLICT", `${entry.name} has just been redefined by its server, so it did not run.`, {
            next: "Repeat the call.",
          });
        return connection.withQuestions({ tool: entry.name, context }, () =>
          callOn(connection, current, input, options, { attach, keep }),
        );
      });
      route.pool.report(route.config, route.checkout, undefined);
      return data;
    },
  };
}
