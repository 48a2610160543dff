export { isListening } from "../../src/base/network/loopback.js";

/** Serves page.txt on $PORT, after it has printed its process id. */
export const SERVER = `
  const { readFileSync } = require("node:fs");
  require("node:http")
    .createServer((_request, response) => response.end(readFileSync("page.txt")))
    .listen(process.env.PORT, () => console.log("pid " + process.pid + " is ready"));
`;

export const pageAt = async (port) =>
  (await fetch(`http://127.0.0.1:${port}`, { headers: { connection: "close" } })).text();

export const pidIn = (text) => Number(/pid (\d+)/.exec(text)[1]);
