import { Hono } from "hono";
import { stream } from "hono/streaming";
import { refusal } from "../../base/envelope.js";
import { toToolError } from "../../base/errors.js";
import { tryParseJson } from "../../base/formats/json.js";
import { traceContextIn } from "../../base/trace-context.js";
import type { BearerEnv } from "./bearers.js";
import type { Calls } from "./calls.js";
import { HttpError } from "./http-error.js";
import { JSON_LINES, SESSION_HEADER } from "./protocol.js";

/** The HTTP API, mounted at `/v1`. A call that fails still gets HTTP 200, because its envelope carries the status. */
export function api(calls: Calls): Hono<BearerEnv> {
  return new Hono<BearerEnv>()
    .get("/identity", (c) => c.json(c.var.bearer.identity))

    .get("/steering", async (c) => {
      const steering = await calls.portalFor(c.var.bearer, new Set()).steering(c.req.query());
      return c.body(steering, 200, { "content-type": "text/markdown; charset=utf-8" });
    })

    .post("/call", async (c) => {
      const { bearer, replyClosed } = c.var;
      const request = tryParseJson(await c.req.text());
      if (request === undefined)
        throw new HttpError(400, "VALIDATION_ERROR", "The body is not JSON.", 'Send {"tool": "NAME", "input": {…}}.');
      calls.requireCapacity();
      const portal = calls.portalFor(bearer, bearer.sessions.entered(c.req.header(SESSION_HEADER)));
      const disconnected = new AbortController();
      void replyClosed.then(() => disconnected.abort());
      const origin = {
        caller: bearer.caller,
        signal: disconnected.signal,
        trace: traceContextIn((name) => c.req.header(name)),
      };
      if (!c.req.header("accept")?.includes(JSON_LINES)) return c.json(await portal.call(request, origin));

      c.header("content-type", JSON_LINES);
      // Without this header, nginx would buffer the progress lines.
      c.header("x-accel-buffering", "no");
      return stream(c, async (lines) => {
        const onProgress = (progress: string) => void lines.writeln(JSON.stringify({ progress }));
        const envelope = await portal
          .call(request, { ...origin, onProgress })
          .catch((error) => refusal(toToolError(error)));
        await lines.writeln(JSON.stringify(envelope));
      });
    });
}
