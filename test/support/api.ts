import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { toolcrib } from "./command.js";
import { guarded } from "./guarded.js";
import { CONFIG } from "./upstream.js";

export const MANIFEST = ".toolcrib/manifests/tool.manifest.json";

export const configWith = (...apis) =>
  JSON.stringify({ sources: [{ kind: "builtin" }, ...apis.map((api) => ({ kind: "openapi", name: "shop", ...api }))] });

/** A server that notes each request as it arrived. `answer` may return `{status, headers, body}`. */
export async function recordingServer(answer = () => ({})) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const request = {
      method: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      body: await buffer(incoming),
    };
    requests.push(request);
    const { status = 200, headers = {}, body = {} } = (await answer(request, response)) ?? {};
    const isRaw = typeof body === "string" || Buffer.isBuffer(body);
    response
      .writeHead(status, { "content-type": "application/json", ...headers })
      .end(isRaw ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

export const openapi = (paths, more = {}) => ({
  openapi: "3.0.3",
  info: { title: "Shop", version: "1" },
  paths,
  ...more,
});

/** A repository with the default policy and `settings`, in which the API `shop` is recorded. */
export async function withApi(api, { files = {}, settings = "" } = {}) {
  const repository = await guarded(settings, { [CONFIG]: configWith(api), ...files });
  const recorded = await toolcrib(repository.root, ["manifest"]);
  expect(recorded.code, recorded.stderr).toBe(0);
  const tools = () => JSON.parse(repository.read(MANIFEST)).tools.filter(({ binding }) => binding.kind === "openapi");
  return { ...repository, recorded, tools };
}
