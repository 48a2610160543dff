import { fileURLToPath } from "node:url";
import { startPortal, startServer } from "./client.mjs";
import { makeRepository, measureInTurns, report, timed } from "./measure.mjs";

export const reference = (name) =>
  fileURLToPath(new URL(`../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`, import.meta.url));
const SERVERS = {
  everything: [reference("everything")],
  filesystem: [reference("filesystem"), "."],
  memory: [reference("memory")],
};

export default async function servers() {
  const sources = Object.entries(SERVERS).map(([name, args]) => ({
    kind: "mcp",
    name,
    command: process.execPath,
    args,
  }));
  const root = makeRepository({
    ".toolcrib/manifests/manifest.config.json": JSON.stringify({ sources: [{ kind: "builtin" }, ...sources] }),
  });
  const direct = await Promise.all(Object.values(SERVERS).map((args) => startServer(args, root, { stderr: "ignore" })));
  const portal = await startPortal(root, { TOOLCRIB_TRUST: "1" });
  for (const [index, name] of Object.keys(SERVERS).entries())
    await portal.call("tools.describe", { name: `${name}.${direct[index].tools[0].name}` });

  const tools = direct.flatMap((server) => server.tools);
  const detail = `${tools.length} tools of everything, filesystem and memory`;
  report(
    "tool definitions without toolcrib",
    direct.reduce((sum, { listBytes }) => sum + listBytes, 0),
    "bytes",
    { detail },
  );
  report("tool definitions with toolcrib", portal.listBytes, "bytes", { atMost: 2000 });
  report("steering with those behind it", Buffer.byteLength(await portal.steering()), "bytes", { atMost: 8000 });

  const { code, call } = await measureInTurns(
    {
      code: timed(() => portal.call("code.run", { code: "return 6 * 7" }), "42"),
      call: timed(() => portal.call("everything.echo", { message: "hello" }), "hello"),
    },
    11,
  );
  report("code.run of one line", code / call, "x a call", { detail: `${code.toFixed(0)} ms` });
  await Promise.all([portal, ...direct].map((server) => server.stop()));
}
