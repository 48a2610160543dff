import { randomInt } from "node:crypto";
import { isFree } from "../../src/base/network/loopback.js";

export { isListening } from "../../src/base/network/loopback.js";

/** The source of a small server. It serves page.txt on $PORT, and prints its process id once it is listening. */
export const SERVER = `
  const { readFileSync } = require("node:fs");
  require("node:http")
    .createServer((_request, response) => response.end(readFileSync("page.txt")))
    .listen(process.env.PORT, () => console.log("pid " + process.pid + " is ready"));
`;

export const pageAt = async (port) =>
  (await fetch(`http://127.0.0.1:${port}`, { headers: { connection: "close" } })).text();

export const pidIn = (text) => Number(/pid (\d+)/.exec(text)[1]);

/**
 * A port that stays free while nothing listens on it. The system hands out no port of this range, nor does toolcrib,
 * and each test worker has a part of its own.
 */
export async function privatePort() {
  for (;;) {
    const port = 10_000 + (Number(process.env.VITEST_POOL_ID) % 10) * 1000 + randomInt(1000);
    if (await isFree(port)) return port;
  }
}
