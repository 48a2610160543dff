import { readFileSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { ToolError } from "../../base/errors.js";
import { isWithin } from "../../base/files/paths.js";
import { decodeAnyText } from "../../base/formats/small-text.js";
import type { Repository } from "../../base/git/repository.js";
import { formatBytes, MIB } from "../../base/text.js";
import { isSecretFile } from "../../policy/secrets/secret-files.js";
import { send } from "../../tools/connectors/http/http.js";
import type { ApiConfig } from "./api-config.js";
import { type Api, apiFor, specOf } from "./service.js";

const MAX_BYTES = 64 * MIB;
const MAX_FILES = 5000;
const TIMEOUT_MS = 120_000;

function readLocal(url: URL, isSpec: boolean, root: string): Buffer {
  const path = fileURLToPath(url);
  const stats = statSync(path, { throwIfNoEntry: false });
  const isAllowed = isSpec || (stats && isWithin(realpathSync(root), realpathSync(path)));
  if (!stats?.isFile() || !isAllowed) throw new Error(`there is no such file${isSpec ? "" : " in the repository"}`);
  if (isSecretFile(realpathSync(path))) throw new Error("it is a file of secrets");
  if (stats.size > MAX_BYTES) throw new Error(`it is over ${formatBytes(MAX_BYTES)}`);
  return readFileSync(path);
}

/** The API's own credentials, if its address is known. Without them, a public document can still be recorded. */
function credentialsOf(config: ApiConfig, repository: Repository): Api | undefined {
  try {
    return config.url ? apiFor(config, { server: "" }, repository) : undefined;
  } catch (error) {
    if (error instanceof ToolError) return undefined;
    throw error;
  }
}

/**
 * Reads a document and the files that it refers to. A local document reaches only files in the repository, and a remote
 * one only its own origin.
 */
export function documentFiles(config: ApiConfig, repository: Repository, root: string) {
  const given = specOf(config, repository);
  const spec = given.url ?? pathToFileURL(resolve(root, given.written.replaceAll("\\", "/")));
  spec.hash = "";
  const api = credentialsOf(config, repository);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  let bytesLeft = MAX_BYTES;
  let filesLeft = MAX_FILES;

  async function download(url: URL, isSpec: boolean): Promise<Buffer> {
    const isOwn = api && new URL(api.root).origin === url.origin;
    const login = isOwn
      ? api.login
      : `set "url", "headers" and their variables, since they are sent for a document at the origin of "url"`;
    const headers = { ...(isOwn && api.headers), ...given.headers };
    const service = { name: url.host, root: url.origin, headers, login, signal };
    const accept = "application/json, application/yaml, */*";
    const request = { path: url.pathname + url.search, accept, maxBytes: MAX_BYTES, timeoutMs: TIMEOUT_MS };
    return (await send(service, { ...request, staysAtOrigin: !isSpec })).bytes;
  }

  async function read(url: URL): Promise<string> {
    const isSpec = url.href === spec.href;
    if (url.protocol !== spec.protocol || url.host !== spec.host)
      throw new Error(spec.protocol === "file:" ? "it is not a file in the repository" : "it is on another host");
    if (--filesLeft < 0) throw new Error(`the document refers to over ${MAX_FILES} files`);
    const bytes = url.protocol === "file:" ? readLocal(url, isSpec, root) : await download(url, isSpec);
    bytesLeft -= bytes.length;
    if (bytesLeft < 0) throw new Error(`the document's files are over ${formatBytes(MAX_BYTES)} together`);
    return decodeAnyText(bytes);
  }

  return { spec, read, secrets: [...given.secrets, ...(api?.secrets ?? [])] };
}
