import { readFileSync } from "node:fs";
import { unescape as decode } from "node:querystring";
import { webUrl } from "../../base/network/addresses.js";
import { namesOf, optionIn, pairsIn } from "./variables.js";

const DEFAULT_TIMEOUT_MS = 10_000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The OpenTelemetry collector that spans are sent to, and how to send them. */
export interface Collector {
  url: URL;
  protocol: "http/protobuf" | "http/json";
  headers: Record<string, string>;
  gzip: boolean;
  /** The time limit for sending one batch, including retries. */
  timeoutMs: number;
  tls: { ca: Buffer | undefined; cert: Buffer | undefined; key: Buffer | undefined };
}

/** A warning must never quote a variable's value, because a secret may have been put in the wrong variable. */
export type Warn = (message: string) => void;

function protocolOf(env: NodeJS.ProcessEnv): Collector["protocol"] {
  const { name, value } = optionIn(env, "PROTOCOL") ?? { value: "http/protobuf" };
  const protocol = value.toLowerCase();
  if (protocol === "http/protobuf" || protocol === "http/json") return protocol;
  throw new Error(
    `${name} ${protocol === "grpc" ? "asks for grpc, which toolcrib does not speak" : "names no known protocol"}. ` +
      "Set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to http/protobuf, and OTEL_EXPORTER_OTLP_TRACES_ENDPOINT to the " +
      "collector's HTTP address, usually port 4318 with /v1/traces.",
  );
}

function urlOf(env: NodeJS.ProcessEnv): URL {
  const { name = "", value = "" } = optionIn(env, "ENDPOINT") ?? {};
  const url = webUrl(value);
  if (!url) throw new Error(`${name} is no http or https address. Set it to one, with its scheme.`);
  if (!name.includes("TRACES")) url.pathname = url.pathname.replace(/\/?$/, "/v1/traces");
  return url;
}

function headersOf(env: NodeJS.ProcessEnv, warn: Warn): Record<string, string> {
  const headers = new Map<string, string>();
  for (const variable of namesOf("HEADERS").reverse()) {
    for (const [index, [name, written]] of pairsIn(env[variable]).entries()) {
      const value = decode(written);
      if (/^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[\t -~\x80-\xff]*$/.test(value))
        headers.set(name.toLowerCase(), value);
      else warn(`Entry ${index + 1} of ${variable} is no header, and is left out. Write it as name=value.`);
    }
  }
  return Object.fromEntries(headers);
}

function usesGzip(env: NodeJS.ProcessEnv, warn: Warn): boolean {
  const { name, value } = optionIn(env, "COMPRESSION") ?? { value: "none" };
  if (!/^(gzip|none)$/i.test(value)) warn(`${name} is ignored. Set it to gzip or none.`);
  return value.toLowerCase() === "gzip";
}

function timeoutOf(env: NodeJS.ProcessEnv, warn: Warn): number {
  const option = optionIn(env, "TIMEOUT");
  // Zero stands for no limit.
  if (option && /^\d+$/.test(option.value)) return Math.min(Number(option.value) || Infinity, MAX_TIMER_MS);
  if (option) warn(`${option.name} is ignored. Set it to a whole number of milliseconds.`);
  return DEFAULT_TIMEOUT_MS;
}

function fileOf(env: NodeJS.ProcessEnv, option: string): Buffer | undefined {
  const path = optionIn(env, option);
  try {
    return path && readFileSync(path.value);
  } catch {
    throw new Error(`The file that ${path?.name} names cannot be read. Set it to the path of a PEM file.`);
  }
}

/** Reads the OTEL_EXPORTER_OTLP_* variables. Throws if no span could be sent, and warns of options that it ignores. */
export function collectorOf(env: NodeJS.ProcessEnv, warn: Warn): Collector {
  return {
    protocol: protocolOf(env),
    url: urlOf(env),
    tls: { ca: fileOf(env, "CERTIFICATE"), cert: fileOf(env, "CLIENT_CERTIFICATE"), key: fileOf(env, "CLIENT_KEY") },
    headers: headersOf(env, warn),
    gzip: usesGzip(env, warn),
    timeoutMs: timeoutOf(env, warn),
  };
}
