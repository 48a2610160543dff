/** A host and a port that a program connects to. */
export interface Destination {
  host: string;
  port: number;
}

const LOCAL_NAMES = ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"];
const DEFAULT_PORTS: Record<string, number> = { "http:": 80, "https:": 443 };

const withLocalName = (host: string) => (LOCAL_NAMES.includes(host) ? "localhost" : host.replace(/\.$/, ""));

export const destinationOf = ({ hostname, port, protocol }: URL): Destination => ({
  host: withLocalName(hostname),
  port: Number(port) || (DEFAULT_PORTS[protocol] ?? 0),
});

export const showDestination = ({ host, port }: Destination): string => `${withLocalName(host)}:${port}`;

/** Whether a host pattern is the path of a Unix socket. */
export const isSocketPath = (pattern: string): boolean => pattern.startsWith("/");

export const HOST_EXAMPLES = '"api.example.com", "*.example.org", "localhost:5432" or the path of a Unix socket';

/**
 * Reads a host pattern as people write it, even as a whole URL, and returns its plain form. Undefined if it is not one.
 * `localhost` needs a port, since all of this machine's ports would be far more than anyone means.
 */
export function readHostPattern(written: string): string | undefined {
  const text = written.trim().replace(/^unix:(\/\/)?(?=\/)/i, "");
  if (isSocketPath(text)) return /^(\/[^/\p{C}]+)+$/u.test(text) && !text.includes("/..") ? text : undefined;
  const [, wildcard = "", name = "", port] =
    /^(?:[a-z][\w+]*:\/\/)?(\*\.)?([\p{L}\d_.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?(?:\/\S*)?$/iu.exec(text) ?? [];
  const host = withLocalName(URL.parse(`http://${name}`)?.hostname ?? "");
  const isValid = port ? Number(port) > 0 && Number(port) < 65_536 : host !== "localhost" || wildcard;
  const hasEmptyLabel = host.split(".").includes("");
  return !hasEmptyLabel && isValid ? `${wildcard}${host}${port ? `:${Number(port)}` : ""}` : undefined;
}

/** Whether a plain pattern covers a destination. One without a port covers every port. */
export function coversDestination(pattern: string, { host, port }: Destination): boolean {
  const [, name = "", wanted] = /^(.*?)(?::(\d+))?$/.exec(pattern) ?? [];
  const actual = withLocalName(host);
  return (
    (name.startsWith("*.") ? actual.endsWith(name.slice(1)) : actual === name) && (!wanted || Number(wanted) === port)
  );
}

/** The ports on this machine that `patterns` name. */
export const localPortsIn = (patterns: string[]): number[] =>
  patterns.flatMap((pattern) => Number(/^localhost:(\d+)$/.exec(pattern)?.[1]) || []);
