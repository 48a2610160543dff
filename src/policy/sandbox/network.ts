import type { Socket } from "node:net";
import { join } from "node:path";
import { namesIn } from "../../base/files/paths.js";
import {
  coversDestination,
  type Destination,
  isSocketPath,
  localPortsIn,
  showDestination,
} from "../../base/network/hosts.js";
import { lazy } from "../../base/waiting.js";
import type { NetworkPolicy } from "./backends/backend.js";
import { isBuiltInRegistry } from "./packages/built-in-registries.js";
import type { Configuration } from "./packages/configuration.js";
import { noteBlocked, noteServedPorts, servedPortsIn } from "./records.js";
import type { SandboxSpec } from "./spec.js";

/** Each program has its own way of being told a proxy, and its own setting would override the common variables. */
function proxyVariables(port: number, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const address = `http://127.0.0.1:${port}`;
  const names =
    "HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy npm_config_proxy npm_config_https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY PIP_PROXY CARGO_HTTP_PROXY";
  const java = ["http", "https"]
    .map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`)
    .join(" ");
  const local = "localhost,127.0.0.1,::1";
  return {
    ...Object.fromEntries(names.split(" ").map((name) => [name, address])),
    NO_PROXY: local,
    no_proxy: local,
    npm_config_noproxy: local,
    NODE_USE_ENV_PROXY: "1",
    // A refusal is final, and the default is to try again for over a minute.
    npm_config_fetch_retry_mintimeout: "500",
    npm_config_fetch_retry_maxtimeout: "1000",
    MAVEN_OPTS: `${env.MAVEN_OPTS ?? ""} ${java} -Daether.connector.http.useSystemProperties=true`.trim(),
    GRADLE_OPTS: `${env.GRADLE_OPTS ?? ""} ${java}`.trim(),
  };
}

/** Builds the network of one sandboxed process. `env` is the person's own environment, which may name a further proxy. */
export function networkOf(spec: SandboxSpec, env: NodeJS.ProcessEnv, configuration: Configuration) {
  const { confinement, checkout, ports, processes, background } = spec;
  const usesRegistries = confinement.network === "registries";
  const hosts = [...confinement.hosts, ...(usesRegistries ? configuration.hosts : [])];
  const neighbours = () =>
    (processes ? namesIn(processes) : [])
      .map((name) => join(processes ?? "", name))
      .filter((folder) => folder !== background)
      .flatMap(servedPortsIn);
  const reachablePorts = (): [number, number][] => [
    ...neighbours().flatMap(([outside, inside]): [number, number][] =>
      outside === inside
        ? [[outside, inside]]
        : [
            [outside, inside],
            [outside, outside],
          ],
    ),
    ...[...new Set([...ports, ...localPortsIn(hosts)])].map((port): [number, number] => [port, port]),
  ];

  async function allows(destination: Destination): Promise<boolean> {
    const shown = showDestination(destination);
    const isLocal = /(^|\.)localhost:\d+$/.test(shown);
    const isAllowed =
      hosts.some((pattern) => coversDestination(pattern, destination)) ||
      (isLocal && reachablePorts().some(([port]) => port === destination.port)) ||
      (usesRegistries && (await isBuiltInRegistry(shown, configuration, checkout.root)));
    if (!isAllowed) noteBlocked(spec.report, [shown]);
    return isAllowed;
  }

  const further = {
    https_proxy: configuration.proxy,
    http_proxy: configuration.proxy,
    no_proxy: configuration.noProxy,
  };
  const hasOwnProxy = Object.entries(env).some(([name, value]) => /^(https?|all)_proxy$/i.test(name) && value);
  // Most commands connect to nothing, so the proxy's code is loaded for the first connection.
  let isUsed = false;
  const proxy = lazy(
    async () =>
      new (await import("../../base/network/proxy.js")).FilteringProxy({ allows, env: hasOwnProxy ? env : further }),
  );
  const accept = (client: Socket) => {
    isUsed = true;
    proxy().then(
      (loaded) => loaded.accept(client),
      () => client.destroy(),
    );
  };
  const onServed: NetworkPolicy["onServed"] = (pairs) => void (background && noteServedPorts(background, pairs));
  const policy: NetworkPolicy = {
    proxy: confinement.writable || hosts.length > 0 ? accept : undefined,
    proxyVariables: (port) => proxyVariables(port, env),
    reachablePorts,
    servedPorts: background ? "all" : ports,
    onServed,
    sockets: hosts.filter(isSocketPath),
  };
  return {
    policy,
    async close() {
      onServed([]);
      if (isUsed) (await proxy()).close();
    },
  };
}
