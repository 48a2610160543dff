// The stand-in model: answers each turn with the script's next tool call and notes what it was sent.
//
// A wire format (wire/*.mjs) supplies:
//   handles(path)         whether this request asks for a model turn
//   read(body)            { texts, tools: [{ name, ... }], results }
//   events(turn, body)    the server-sent events for { text } or { id, tool, input }
//   whole(turn, body)     optional: the reply to a request that is not streamed
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fill, findTool } from "./script.mjs";

export const PROMPT = "Carry out the scripted steps.";

/** How many of the script's `say` texts the conversation holds, in order. A text may repeat or span lines. */
function countSaid(steps, context) {
  let rest = `\n${context}\n`;
  let said = 0;
  for (const { say } of steps.filter((step) => step.say)) {
    const line = `\n${say.trim()}`;
    const at = rest.indexOf(`${line}\n`);
    if (at < 0) break;
    rest = rest.slice(at + line.length);
    said++;
  }
  return said;
}

export async function startModel(wire, steps, dumpDir) {
  const seen = { context: null, tools: [], results: [], later: [], played: 0 };
  let count = 0;
  let known;

  function nextTurn({ texts, tools, results }) {
    const context = texts.filter(Boolean).join("\n\n");
    // Side requests (titles, routing, summaries) offer no tools or lack the prompt.
    if (!tools.length || !context.includes(PROMPT)) return { text: "Scripted run" };
    if (seen.context === null) Object.assign(seen, { context, tools: tools.map((tool) => tool.name) });
    seen.results.push(...results.slice(seen.results.length));
    // Hosts regroup messages between requests, so new text is found line by line.
    const lines = context.split("\n");
    known ??= new Set(lines);
    const fresh = lines.filter((line) => line && !known.has(line) && known.add(line));
    if (fresh.length) seen.later.push(fresh.join("\n"));
    const done = results.length + countSaid(steps, context);
    const step = steps[done];
    seen.played = done + (step?.say ? 1 : 0);
    if (!step || step.say) return { text: step?.say ?? "Done." };
    try {
      const input = fill(step.arguments ?? {}, seen.results);
      return { id: `call_${results.length + 1}`, tool: findTool(tools, step.tool), input };
    } catch (error) {
      seen.error = `step ${done + 1}: ${error.message}`;
      return { text: "Stopped." };
    }
  }

  async function answer(request, response) {
    const path = request.url.split("?")[0];
    if (request.method !== "POST" || !wire.handles(path)) return response.writeHead(404).end("{}");
    const body = await json(request);
    if (dumpDir) writeFileSync(join(dumpDir, `request-${++count}.json`), JSON.stringify({ path, body }, null, 2));
    const turn = nextTurn(wire.read(body));
    if (!body.stream && !path.includes("stream")) {
      return response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify(wire.whole(turn, body)));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of wire.events(turn, body)) {
      if (event.type) response.write(`event: ${event.type}\n`);
      response.write(`data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
    }
    response.end();
  }

  const server = createServer((request, response) =>
    answer(request, response).catch((error) => {
      seen.error ??= `stand-in model: ${error.message}`;
      response.destroy();
    }),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, seen };
}
