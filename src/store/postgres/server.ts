import pg from "pg";
import { errnoOf, messageOf, ToolError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { unescapeText } from "../stored-text.js";

export const CONNECT_TIMEOUT_MS = 5000;
const QUERY_TIMEOUT_MS = 15_000;

/** How to reach one repository's schema in a PostgreSQL database. */
export interface Server {
  config: pg.ClientConfig;
  schema: string;
  /** Returns the numeric key of the advisory lock called `name`. */
  lockOf(name: string): string;
  /** Converts a database error to one that says what to do next, and that does not reveal the password. */
  toToolError(error: unknown): ToolError;
}

const FIX_THE_ADDRESS = "Ask the user to correct TOOLCRIB_DATABASE_URL.";

const WAIT_ADVICE =
  "Nothing can be changed until it is back, and reads go on. Repeat this then; if it stays down, tell the user.";

/** Advice for errors that waiting will not fix. Each pattern is matched against the error's code and message. */
const NEXT_STEPS: [RegExp, string][] = [
  [/^(28|3D)/, FIX_THE_ADDRESS],
  [/SASL/, `${FIX_THE_ADDRESS} The server wants a password.`],
  [
    /support SSL|certificate|^ENOENT.* open /,
    `${FIX_THE_ADDRESS} Its sslmode or sslrootcert does not suit the server.`,
  ],
  [/^22P05/, "Ask the user to move toolcrib to a database whose encoding is UTF8."],
  [/^42501/, "Ask the user to grant that role CREATE on the database, and all rights on toolcrib's schema."],
  [/^53/, "Ask the user to check the database's disk space and its limit on connections."],
];

function parseAddress(url: string): URL {
  // The URL of a Unix socket has a user but no host, which `URL` rejects, so insert a host.
  const candidate = url.replace(/@\//, "@localhost/");
  if (/^postgres(ql)?:\/\//i.test(url) && URL.canParse(candidate)) return new URL(candidate);
  throw new ToolError("CONFIG_ERROR", "TOOLCRIB_DATABASE_URL is not a PostgreSQL address.", {
    next: `${FIX_THE_ADDRESS} Its form is postgres://USER@HOST:5432/DATABASE. A password follows USER and a colon, with # / ? percent-encoded.`,
  });
}

/** Returns the host and database name of `url`, without the credentials. */
export function describeDatabase(url: string): string {
  const { host, pathname, searchParams } = parseAddress(url);
  return `${searchParams.get("host") ?? host}${pathname}`;
}

export function serverFor(url: string, repository: string): Server {
  const where = describeDatabase(url);
  const schema = `toolcrib_${sha256(repository).slice(0, 16)}`;
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.TEXT, unescapeText);
  types.setTypeParser(pg.types.builtins.INT8, Number);
  return {
    schema,
    config: {
      connectionString: url,
      types,
      fallback_application_name: "toolcrib",
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      query_timeout: QUERY_TIMEOUT_MS,
    },
    lockOf: (name) => BigInt(`0x${sha256(`${schema} ${name}`).slice(0, 15)}`).toString(),
    toToolError(error) {
      if (error instanceof ToolError) return error;
      const cause = messageOf(error) || errnoOf(error);
      const next = NEXT_STEPS.find(([sign]) => sign.test(`${errnoOf(error)} ${cause}`))?.[1] ?? WAIT_ADVICE;
      return new ToolError("UNAVAILABLE", `The database ${where} cannot be used: ${cause}.`, { next });
    },
  };
}

/**
 * SQL that selects the schema, and makes the server end the session (and release its locks) within 30 seconds if this
 * machine disappears.
 */
export const sessionSetup = ({ schema }: Server): string =>
  `set search_path = ${schema}; set tcp_keepalives_idle = 10; set tcp_keepalives_interval = 5; set tcp_keepalives_count = 3; set idle_in_transaction_session_timeout = '30s'`;
