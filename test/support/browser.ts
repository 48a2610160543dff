import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { onTestFinished } from "vitest";

/** This machine's non-loopback IPv4 address, which the browser treats as a different host from localhost. */
export const OWN_ADDRESS = Object.values(networkInterfaces())
  .flat()
  .find(({ family, internal }) => family === "IPv4" && !internal)?.address;

/** Serves `pages`, keyed by path, until the test ends. A page is HTML, or a function that writes the response. */
export async function serve(pages, host = "127.0.0.1") {
  const seen = { connections: 0, urls: [] };
  const server = createServer((request, response) => {
    seen.urls.push(request.url);
    const page = pages[request.url.split("?")[0]];
    if (typeof page === "function") page(response);
    else response.writeHead(page ? 200 : 404, { "content-type": "text/html; charset=utf-8" }).end(page ?? "Not here");
  }).on("connection", () => seen.connections++);
  await once(server.listen(0, host), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { seen, port, url: `http://${host}:${port}` };
}

export const refOf = (snapshot, name) =>
  snapshot
    .split("\n")
    .find((line) => line.includes(`"${name}"`))
    .match(/ref=(\w+)/)[1];

/** The process ids of the browsers that the process `parent` has launched. */
export const browsersOf = (parent) =>
  execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8" })
    .split("\n")
    .filter((line) => line.includes("--remote-debugging-pipe"))
    .map((line) => line.trim().split(/\s+/, 2).map(Number))
    .flatMap(([pid, ppid]) => (ppid === parent ? [pid] : []));
