// What a portal must know before it loads the rest of this folder, so this imports none of it.
import { unescape as decode } from "node:querystring";
import { SHORTEST_SECRET } from "../../policy/secrets/secrets.js";

/** The names of one option, the one that wins first. */
export const namesOf = (option: string): string[] => [
  `OTEL_EXPORTER_OTLP_TRACES_${option}`,
  `OTEL_EXPORTER_OTLP_${option}`,
];

/** The variable that sets an option. An empty one is unset. */
export function optionIn(env: NodeJS.ProcessEnv, option: string): { name: string; value: string } | undefined {
  return namesOf(option)
    .map((name) => ({ name, value: env[name]?.trim() ?? "" }))
    .find(({ value }) => value);
}

/** Without an endpoint nothing is sent, not even to OTLP's default address: nobody has asked for that. */
export function wantsSpans(env: NodeJS.ProcessEnv): boolean {
  if (!optionIn(env, "ENDPOINT") || env.OTEL_SDK_DISABLED?.trim().toLowerCase() === "true") return false;
  const exporters = (env.OTEL_TRACES_EXPORTER?.trim() || "otlp").toLowerCase().split(/\s*,\s*/);
  return exporters.includes("otlp");
}

/** The pairs of `a=1,b=2`, still percent-encoded. An entry without a name is all value. */
export function pairsIn(list = ""): [name: string, value: string][] {
  return list
    .split(",")
    .filter((entry) => entry.trim())
    .map((entry) => {
      const at = entry.indexOf("=");
      return [entry.slice(0, Math.max(at, 0)).trim(), entry.slice(at + 1).trim()];
    });
}

/** Each header's value as it is written, as it is sent, and without a scheme such as `Bearer`. */
export function headerSecretsIn(env: NodeJS.ProcessEnv): string[] {
  return [...namesOf("HEADERS"), "OTEL_EXPORTER_OTLP_METRICS_HEADERS", "OTEL_EXPORTER_OTLP_LOGS_HEADERS"]
    .flatMap((name) => pairsIn(env[name]))
    .flatMap(([, value]) => [value, decode(value), decode(value).replace(/^\w+ /, "")])
    .filter((value) => value.length >= SHORTEST_SECRET);
}
