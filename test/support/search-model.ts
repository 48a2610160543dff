import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { sha256 } from "../../src/base/hash.js";
import { boundPort } from "../../src/base/network/addresses.js";

const MODEL = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "toolcrib-ci/search-model");

/** The folder into which `.ci/search-model` downloads the default model. If it is missing, prints a notice and returns undefined. */
export function realModel(neededFor) {
  if (existsSync(join(MODEL, "installed"))) return MODEL;
  process.stderr.write(`Skipped: ${neededFor}. Run .ci/search-model to download the model.\n`);
  return undefined;
}

export const WEIGHTS = "onnx/model_quantized.onnx";

export const filesOf = (folder) =>
  Object.fromEntries(
    ["tokenizer.json", "tokenizer_config.json", WEIGHTS].map((path) => [path, readFileSync(join(folder, path))]),
  );

/**
 * Serves `files` as Hugging Face serves a model: the weights through a redirect that has their checksum, from an address
 * whose own ETag is another hash. `sendWeights` can spoil that last reply.
 */
export async function startHub(files, sendWeights = (response, bytes) => response.end(bytes)) {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    const { pathname } = new URL(request.url, "http://hub");
    const path = pathname.split("/resolve/main/")[1];
    if (pathname === "/stored") {
      response.setHeader("etag", `"${sha256("another hash")}"`).setHeader("content-length", files[WEIGHTS].length);
      sendWeights(response, files[WEIGHTS]);
    } else if (pathname.includes("/private/")) response.writeHead(401).end();
    else if (!files[path]) response.writeHead(404).end();
    else if (path !== WEIGHTS) response.end(files[path]);
    else response.writeHead(302, { location: "/stored", "x-linked-etag": `"${sha256(files[path])}"` }).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${boundPort(server)}`, requests };
}

export const cutOff = (response, bytes) =>
  response.write(bytes.subarray(0, bytes.length / 2), () => response.destroy());

/** A repository's files, with the scripts that many npm projects have. */
export const NPM_PROJECT = {
  "package.json": JSON.stringify({
    scripts: {
      build: "tsc",
      dev: "vite",
      lint: "eslint .",
      release: "npm test && npm publish",
      test: "vitest run",
    },
  }),
};
