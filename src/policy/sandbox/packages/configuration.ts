// What a person's package managers are set up to use. It is read from that person's own files and variables, never from a
// checkout, where an agent could change it.

import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { namesIn } from "../../../base/files/paths.js";
import { readSmallText } from "../../../base/formats/small-text.js";
import { webUrl } from "../../../base/network/addresses.js";
import { destinationOf, showDestination } from "../../../base/network/hosts.js";
import { expandHome } from "../../../base/process/which.js";
import type { Ecosystem } from "../../commands/packages.js";

export interface ConfigFile {
  path: string;
  text: string;
  ecosystem: Ecosystem;
}

/** The variables through which each ecosystem's registries and their credentials are set. */
export const VARIABLES: Record<Ecosystem, RegExp> = {
  node: /^(p?npm_config_|yarn_(npm_|registry)|bun_config_|corepack_npm_)/i,
  python: /^(PIP_|UV_(?!PUBLISH)|POETRY_HTTP_BASIC_)/,
  go: /^GO(PROXY|SUMDB|AUTH)$/,
  rust: /^CARGO_(REGISTRIES|SOURCE|HTTP)_/,
  java: /^MVNW_/,
};

export const cargoHome = (env: NodeJS.ProcessEnv): string => env.CARGO_HOME || join(homedir(), ".cargo");

function configPaths(env: NodeJS.ProcessEnv): Record<Ecosystem, (string | undefined)[]> {
  const under = (folder: string, names: string) => names.split(" ").map((name) => join(folder, name));
  const inHome = (names: string) => under(homedir(), names);
  const folders = [
    env.XDG_CONFIG_HOME || join(homedir(), ".config"),
    ...inHome("Library/Preferences"),
    join(homedir(), "Library/Application Support"),
  ];
  const inConfig = (names: string) => folders.flatMap((folder) => under(folder, names));
  return {
    node: [
      env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG,
      ...inHome(".npmrc .yarnrc .yarnrc.yml .bunfig.toml"),
      ...inConfig("pnpm/rc pnpm/config.yaml pnpm/auth.ini"),
    ],
    python: [
      env.PIP_CONFIG_FILE,
      env.UV_CONFIG_FILE,
      ...inHome(".pip/pip.conf"),
      ...inConfig("pip/pip.conf uv/uv.toml"),
      "/etc/pip.conf",
      "/etc/uv/uv.toml",
    ],
    go: [env.GOENV, ...inConfig("go/env")],
    rust: under(cargoHome(env), "config.toml config credentials.toml credentials"),
    java: inHome(
      ".m2/settings.xml .m2/settings-security.xml .m2/toolchains.xml .gradle/gradle.properties .gradle/init.gradle",
    ),
  };
}

/** Lines that are commented out may name a registry that is no longer used. */
const withoutComments = (text: string) => text.replace(/<!--[\s\S]*?-->|(?:^|\s)[#;].*/gm, "");

/** The values of the settings whose names match `name`, as in `cafile = "~/ca.pem"`. */
function valuesOf(text: string, name: RegExp): string[] {
  const settings = [...withoutComments(text).matchAll(/^[ \t]*([\w.-]+)[ \t]*[=:][ \t]*["']?([^"'\r\n]+)/gm)];
  return settings.flatMap(([, key = "", value = ""]) => (name.test(key) ? value.trim() : []));
}

/** The hosts of all web addresses in `text`, each with its port. */
export const hostsIn = (text: string): string[] =>
  (text.match(/https?:\/\/[^\s"'<>,|)\]]+/g) ?? []).flatMap((address) => {
    const url = webUrl(address.replace(/\.$/, ""));
    return url ? showDestination(destinationOf(url)) : [];
  });

const PROXY_SETTING = /^(npm_config_|pip_|cargo_)?(https?[-_]?)?proxy$/i;

/** Cargo learns its download host from a registry's index, and keeps that beside the index. */
export function cargoDownloadHosts(env: NodeJS.ProcessEnv): string[] {
  const indexes = join(cargoHome(env), "registry/index");
  return namesIn(indexes).flatMap((name) =>
    hostsIn(/"dl":\s*"[^"]*/.exec(readSmallText(join(indexes, name), "config.json", []) ?? "")?.[0] ?? ""),
  );
}

export function readConfiguration(env: NodeJS.ProcessEnv) {
  const files = Object.entries(configPaths(env)).flatMap(([ecosystem, paths]) =>
    paths.flatMap((path): ConfigFile[] => {
      const text = path && isAbsolute(path) ? readSmallText("", path, []) : undefined;
      // The cast is safe: these are the keys of a record of ecosystems.
      return path && text !== undefined ? [{ path, text, ecosystem: ecosystem as Ecosystem }] : [];
    }),
  );
  const variables = Object.entries(env).filter(([name]) =>
    Object.values(VARIABLES).some((pattern) => pattern.test(name)),
  );
  const text = [...files.map((file) => file.text), ...variables.map((pair) => pair.join("="))].join("\n");
  const pathsOf = (name: RegExp) =>
    valuesOf(text, name)
      .map((path) => expandHome(path))
      .filter(isAbsolute);
  const proxies = valuesOf(text, PROXY_SETTING).filter((value) => /[.:]/.test(value));
  // A proxy is no registry: whoever reaches it reaches everything. Nor are the names of XML schemas.
  const withoutOthers = withoutComments(text).replace(/(xmlns[:\w]*|schemaLocation)="[^"]*"/g, "");
  const proxyHosts = hostsIn(proxies.join(" "));
  return {
    files,
    hosts: [...hostsIn(withoutOthers), ...cargoDownloadHosts(env)].filter((host) => !proxyHosts.includes(host)),
    proxy: proxies[0] ?? mavenProxyIn(withoutOthers),
    noProxy: valuesOf(text, /^(npm_config_)?no[-_]?proxy$/i).join(),
    certificates: pathsOf(/(ca-?file(path)?|cainfo|cert(file)?)$/i),
    caches: pathsOf(/(cache|(cache|store)[-_]?(dir|folder))$/i),
    store: pathsOf(/store[-_]?dir$/i).at(-1),
  };
}

function mavenProxyIn(text: string): string | undefined {
  const proxy = /<proxy>(?:(?!<active>\s*false)[\s\S])*?<\/proxy>/.exec(text)?.[0] ?? "";
  const [host, port = "8080"] = ["host", "port"].map((tag) => new RegExp(`<${tag}>\\s*([^<\\s]+)`).exec(proxy)?.[1]);
  return host && `http://${host}:${port}`;
}

export type Configuration = ReturnType<typeof readConfiguration>;
