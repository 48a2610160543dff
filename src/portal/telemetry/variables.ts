// Reads the OTEL_* variables that a portal needs at start-up. It imports nothing else from this folder, so that the
// OpenTelemetry SDK is loaded only if spans are wanted.
import { unescape as decode } from "node:querystring";
import { MIN_SECRET_LENGTH } from "../../policy/secrets/secrets.js";

/** The two variables that can set an option such as "ENDPOINT". The first takes precedence. */
export const namesOf = (option: string): string[] => [
  `OTEL_EXPORTER_OTLP_TRACES_${option}`,
  `OTEL_EXPORTER_OTLP_${option}`,
];

/** The variable that sets an option, with its value. An empty variable counts as unset. */
export function optionIn(env: NodeJS.ProcessEnv, option: string): { name: string; value: string } | undefined {
  return namesOf(option)
    .map((name) => ({ name, value: env[name]?.trim() ?? "" }))
    .find(({ value }) => value);
}

/** Whether to export spans. Without an explicit endpoint nothing is sent, not even to OTLP's default address. */
export function wantsSpans(env: NodeJS.ProcessEnv): boolean {
  if (!optionIn(env, "ENDPOINT") || env.OTEL_SDK_DISABLED?.trim().toLowerCase() === "true") return false;
  const exporters = (env.OTEL_TRACES_EXPORTER?.trim() || "otlp").toLowerCase().split(/\s*,\s*/);
  return exporters.includes("otlp");
}

/** Splits `a=1,b=2` into pairs, still percent-encoded. An entry without "=" becomes a value with an empty name. */
export function pairsIn(list = ""): [name: string, value: string][] {
  return list
    .split(",")
    .filter((entry) => entry.trim())
    .map((entry) => {
      const at = entry.indexOf("=");
      return [entry.slice(0, Math.max(at, 0)).trim(), entry.slice(at + 1).trim()];
    });
}

/** The OTLP header values to mask: each as written, percent-decoded, and without a scheme such as `Bearer`. */
export function headerSecretsIn(env: NodeJS.ProcessEnv): string[] {
  return [...namesOf("HEADERS"), "OTEL_EXPORTER_OTLP_METRICS_HEADERS", "OTEL_EXPORTER_OTLP_LOGS_HEADERS"]
    .flatMap((name) => pairsIn(env[name]))
    .flatMap(([, value]) => [value, decode(value), decode(value).replace(/^\w+ /, "")])
    .filter((value) => value.length >= MIN_SECRET_LENGTH);
}
