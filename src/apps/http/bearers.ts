import { setMaxListeners } from "node:events";
import type { HttpBindings } from "@hono/node-server";
import { sha256 } from "../../base/hash.js";
import { onAbort, within } from "../../base/waiting.js";
import type { Role, Token, Tokens } from "../../store/access.js";
import { HttpError } from "./http-error.js";
import { NamedSessions } from "./named-sessions.js";
import { isToken } from "./tokens.js";

const RECHECK_MS = 250;
const STORE_TIMEOUT_MS = 5000;

/** Who a request's token belongs to. */
export interface Identity {
  /** The token's name. The key of `toolcrib console` has no name: it stands for the user who runs this process. */
  name?: string;
  role: Role;
}

/** A token that this server has accepted. */
export class Bearer {
  readonly #revoked = new AbortController();
  readonly #closing = new AbortController();
  readonly revoked: AbortSignal = this.#revoked.signal;
  /** Aborts when the token is revoked, and when the server starts to shut down. */
  readonly closing: AbortSignal = this.#closing.signal;
  readonly sessions = new NamedSessions();
  readonly #stopListening: () => void;

  constructor(
    readonly identity: Identity,
    serverClosing: AbortSignal,
  ) {
    setMaxListeners(0, this.revoked, this.closing);
    this.#stopListening = onAbort(serverClosing, () => this.#closing.abort());
  }

  /** The caller's name, as recorded in traces. */
  get caller(): string {
    return this.identity.name === undefined ? "console" : `http:${this.identity.name}`;
  }

  revoke(): void {
    this.#stopListening();
    this.#revoked.abort();
    this.#closing.abort();
  }
}

/**
 * The Hono context of a route behind the token check. `replyClosed` resolves when the reply has been sent or the
 * connection is lost.
 */
export type BearerEnv = {
  Bindings: HttpBindings;
  Variables: { bearer: Bearer; replyClosed: Promise<unknown> };
};

/** Returns the bearer of a secret token, or throws an `HttpError` if the token is not accepted. */
export type Authenticate = (secret: string | undefined) => Promise<Bearer>;

/** Authentication for `toolcrib console`: accepts a single key, which is held only in memory. */
export function acceptKey(key: string, closing: AbortSignal): Authenticate {
  const hash = sha256(key);
  const bearer = new Bearer({ role: "approver" }, closing);
  return async (secret = "") => {
    // Compare hashes, so that the time the comparison takes reveals nothing about the key.
    if (sha256(secret) === hash) return bearer;
    const next = "Open the whole address that toolcrib console printed; the key changes with each start.";
    throw new HttpError(401, "DENIED", "The console's key is missing or wrong.", next);
  };
}

const unknownToken = (message: string) =>
  new HttpError(
    401,
    "DENIED",
    message,
    'Send "Authorization: Bearer TOKEN". The user makes one with toolcrib token create NAME.',
  );

/** A stored token, and the secret that a request used for it: the token's own, or an OAuth access token. */
interface Match {
  token: Token;
  secret: { expiresAt: number };
}

/**
 * Authentication for `serve --http`: checks each request's token against the store. A timer also polls the store, so
 * that revoking a token ends its open streams and running calls.
 */
export function acceptTokens(
  tokens: Tokens,
  findAccessToken: (hash: string) => Promise<Match | undefined>,
  closing: AbortSignal,
): Authenticate {
  /** By the stored token's hash, so that an OAuth client keeps its sessions when it gets a new access token. */
  const accepted = new Map<string, Bearer>();
  /** By the secret's hash. It is used while the store is down. */
  const matches = new Map<string, Match>();
  let isDown = false;

  /** Returns undefined if the query fails or times out, and records whether the store is down. */
  async function queryStore<T>(query: Promise<T>): Promise<{ answer: T } | undefined> {
    const answered = query.then((answer) => ({ answer }));
    const reply = await within(answered, STORE_TIMEOUT_MS).catch(() => undefined);
    isDown = !reply;
    return reply;
  }

  async function find(hash: string): Promise<Match | undefined> {
    const token = await tokens.byHash(hash);
    return token ? { token, secret: { expiresAt: Infinity } } : findAccessToken(hash);
  }

  function knownBearer(hash: string): Bearer | undefined {
    const match = matches.get(hash);
    return match && match.secret.expiresAt > Date.now() ? accepted.get(match.token.hash) : undefined;
  }

  function forget(hash: string): void {
    accepted.get(hash)?.revoke();
    accepted.delete(hash);
  }

  async function dropRevoked(): Promise<void> {
    // Note the accepted tokens before the query. A token that is accepted during the query may be missing from its
    // result.
    const known = [...accepted.keys()];
    const reply = known.length > 0 && (await queryStore(tokens.list()));
    if (reply) for (const hash of known) if (!reply.answer.some((token) => token.hash === hash)) forget(hash);
    for (const hash of matches.keys()) if (!knownBearer(hash)) matches.delete(hash);
    if (!closing.aborted) timer.refresh();
  }
  const timer = setTimeout(dropRevoked, RECHECK_MS).unref();
  onAbort(closing, () => clearTimeout(timer));

  function remember({ hash, name, role }: Token): Bearer {
    const bearer = accepted.get(hash) ?? new Bearer({ name, role }, closing);
    accepted.set(hash, bearer);
    return bearer;
  }

  return async (secret) => {
    if (secret === undefined) throw unknownToken("The request has no token.");
    if (!isToken(secret)) throw unknownToken("That is not a token of toolcrib's, which begin with tcrib_.");
    const hash = sha256(secret);
    // While the store is down, accept known tokens without waiting for it. The timer notices when it is back.
    const reply = isDown && knownBearer(hash) ? undefined : await queryStore(find(hash));
    if (reply?.answer) {
      matches.set(hash, reply.answer);
      return remember(reply.answer.token);
    }
    if (reply) {
      matches.delete(hash);
      forget(hash);
      throw unknownToken("This portal does not know that token. It may have been revoked, or have expired.");
    }
    const known = knownBearer(hash);
    if (known) return known;
    throw new HttpError(
      503,
      "UNAVAILABLE",
      "The token cannot be checked, because the portal's store does not answer.",
      "Try again shortly. If it lasts, toolcrib doctor on the server says why.",
    );
  };
}
