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
