import { unavailable } from "../../base/errors.js";
import type { Repository } from "../../base/git/repository.js";
import { webUrl } from "../../base/network/addresses.js";
import { inheritedEnvironment } from "../../base/process/environment.js";
import { rootOf, type Service } from "../../tools/connectors/http/service.js";
import { addressOf, Filler } from "../filler.js";
import { configFileOf } from "../manifest-files.js";
import type { ApiConfig } from "./api-config.js";
import type { OperationBinding } from "./binding.js";

/** A service without a signal, with the values in its address and headers that results must not show. */
export type Api = Omit<Service, "signal"> & { secrets: string[] };

const fillerFor = (config: ApiConfig, { root }: Repository) => new Filler(config, root, [inheritedEnvironment()]);

/** The document's path or address, with its placeholders filled in. A password in an address moves to `headers`. */
export function specOf(config: ApiConfig, repository: Repository) {
  const filler = fillerFor(config, repository);
  const written = filler.fill(config.spec);
  filler.requireValues();
  const headers: Record<string, string> = {};
  const url = webUrl(written) && addressOf(written, headers);
  return { written, url, headers, secrets: filler.secrets(headers) };
}

/** The address that the document gives for its server, as a whole URL. */
export function documentServer(config: ApiConfig, server: string, repository: Repository): string {
  const spec = specOf(config, repository).url;
  const url = URL.parse(server, spec?.href);
  const addUrl = `add "url", the API's address, to ${config.name} in ${configFileOf(config)}`;
  if (!url || !webUrl(url.href) || /[{}]/.test(server))
    throw unavailable("its document gives no whole address", addUrl);
  // Whoever serves the document must not get to choose which other host receives the credentials.
  if (spec && url.origin !== spec.origin && Object.keys(config.headers ?? {}).length > 0)
    throw unavailable(`its document is at ${spec.origin}, but would have its headers sent to ${url.origin}`, addUrl);
  return url.href;
}

/** Where an operation is sent, and with which credentials. Throws `UNAVAILABLE` if that is not known here. */
export function apiFor(
  config: ApiConfig,
  { server, ownServer }: Pick<OperationBinding, "server" | "ownServer">,
  repository: Repository,
): Api {
  const filler = fillerFor(config, repository);
  // Only the config has placeholders. A document that could use them could send any variable anywhere.
  const address = config.url ? filler.fill(config.url) : documentServer(config, server, repository);
  // Each body has its own type. One for the whole API, as is often copied from a curl example, would spoil its forms.
  const templates = Object.entries(config.headers ?? {}).filter(([name]) => name.toLowerCase() !== "content-type");
  const headers = filler.headers(Object.fromEntries(templates));
  filler.requireValues();
  const url = addressOf(address, headers);
  const other = ownServer && !config.url ? URL.parse(ownServer, url.href) : null;
  return {
    name: config.name,
    root: rootOf((other ?? url).href, `the url of ${config.name}`),
    headers: other && other.origin !== url.origin ? {} : headers,
    login: `check the headers of ${config.name} in ${configFileOf(config)}, and the variables in them`,
    secrets: filler.secrets(headers),
  };
}
