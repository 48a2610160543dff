import { ToolError, toToolError } from "../../base/errors.js";
import type { JsonObject } from "../../base/formats/json.js";
import { clip } from "../../base/text.js";
import type { UnmetNeed } from "../../catalog/availability.js";
import { MAX_TIMEOUT_SECONDS } from "../../catalog/entry.js";
import { NOT_TRUSTED } from "../../policy/trust.js";
import { ReplyError, send } from "../../tools/connectors/http/http.js";
import type { Reply } from "../../tools/connectors/http/transfer.js";
import { keepOutput } from "../keep-output.js";
import type { DecideContext, Invocation, LoadedTool, RunContext } from "../source.js";
import type { ApiConfig } from "./api-config.js";
import type { OperationBinding, OperationTool } from "./binding.js";
import { pathsIn, payloadOf } from "./body.js";
import { pagingOf } from "./paging.js";
import { bodyOf, picked } from "./reply.js";
import { addressAndHeaders } from "./request.js";
import { apiFor } from "./service.js";

/** "See other" answers a change that was made, and "not modified" a conditional read. */
const OTHER_SUCCESSES = [303, 304];

type Apis = (context: DecideContext) => Promise<ApiConfig[]>;

function connect(binding: OperationBinding, context: DecideContext, apis: ApiConfig[]) {
  if (!context.trusted()) throw new ToolError("UNAVAILABLE", NOT_TRUSTED.message, NOT_TRUSTED);
  const config = apis.find(({ name }) => name === binding.api);
  if (!config)
    throw new ToolError("NOT_FOUND", `The API ${binding.api} has just been taken out.`, { next: "See tools.search." });
  const { secrets, ...api } = apiFor(config, binding, context.taskServices.repository);
  context.hide(secrets);
  return { ...api, signal: context.signal };
}

export function lacksFor(binding: OperationBinding, context: DecideContext, apis: ApiConfig[]): UnmetNeed | undefined {
  try {
    return void connect(binding, context, apis);
  } catch (error) {
    const { message, next } = toToolError(error);
    return { message, next };
  }
}

async function dataOf(tool: OperationTool, input: JsonObject, reply: Reply, context: RunContext): Promise<JsonObject> {
  const { status, headers, bytes } = reply;
  const location = headers.get("location");
  const hints = { ...(location && { location }), ...pagingOf(tool, input, reply) };
  if (tool.binding.method === "HEAD")
    return { status, body: null, headers: Object.fromEntries([...headers].filter(([name]) => name !== "set-cookie")) };
  const body = bodyOf(reply);
  if (body !== undefined) return { status, ...hints, ...picked(body, input) };
  const name =
    /filename="?([^";]+)/i.exec(headers.get("content-disposition") ?? "")?.[1] ??
    reply.url.pathname.replace(/.*\//, "");
  const artifactId = await keepOutput(context, tool.name, name, bytes);
  return { status, ...hints, body: null, artifactId, contentType: headers.get("content-type"), bytes: bytes.length };
}

function bindOperation(tool: OperationTool, input: JsonObject, apis: Apis): Invocation {
  const { binding } = tool;
  const { method, body, accept = "application/json, */*;q=0.8" } = binding;
  async function prepare(context: RunContext) {
    const service = connect(binding, context, await apis(context));
    const payload = body && input.body !== undefined ? await payloadOf(body, input.body, context.checkout) : undefined;
    return { service, payload, ...addressAndHeaders(binding, input) };
  }
  // The preview and the run share one reading of the files, so what is sent is what a person approved.
  let prepared: ReturnType<typeof prepare> | undefined;
  const requestIn = (context: RunContext) => (prepared ??= prepare(context));

  return {
    async footprint() {
      // Refuse a bad value now, before anyone is asked.
      addressAndHeaders(binding, input);
      return { reads: pathsIn(body, input.body), checkouts: [] };
    },

    async preview(context) {
      const { service, payload, path, headers } = await requestIn(context);
      const lines = [`${method} ${service.root}${path}`, ...Object.entries(headers).map((pair) => pair.join(": "))];
      return {
        text: [lines.join("\n"), ...(payload ? [payload.shown] : [])].join("\n\n"),
        about: `${clip(tool.description.split(/[.:;](?:\s|$)/)[0] ?? "", 120)} (${tool.name})`,
      };
    },

    async run(context) {
      const { service, payload, path, headers } = await requestIn(context);
      const request = { method, path, headers, accept, body: payload?.content, alsoSucceeds: OTHER_SUCCESSES };
      // The call's own timeout applies, which a caller can raise for a slow operation.
      const limits = { repeatable: tool.effect === "read", timeoutMs: MAX_TIMEOUT_SECONDS * 1000 };
      const reply = await send(service, { ...request, ...limits }).catch((error: unknown) => {
        if (!(error instanceof ReplyError)) throw error;
        const data = { ...error.data, status: error.reply.status, body: bodyOf(error.reply) ?? null };
        const isPage = /html/.test(error.reply.headers.get("content-type") ?? "");
        throw new ToolError(error.code, error.message, {
          next: error.next,
          data: isPage ? { ...data, body: null } : data,
        });
      });
      return dataOf(tool, input, reply, context);
    },
  };
}

export function loadOperation(tool: OperationTool, apis: Apis): LoadedTool {
  return {
    traits: (input) => ({
      checkout: pathsIn(tool.binding.body, input.body).length > 0 ? "files" : "none",
      runsPrograms: false,
    }),
    footprint: { checkouts: [] },
    bind: (input) => bindOperation(tool, input, apis),
  };
}
