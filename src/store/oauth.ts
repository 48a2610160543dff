/** The stored records of OAuth: clients, and the short-lived secrets of the tokens that approvers gave them. */
import type { Token } from "./access.js";

export interface OAuthClient {
  id: string;
  name: string;
  /** It registered itself (`dynamic`), a person registered it (`manual`), or its id is the address of a `document`. */
  kind: "dynamic" | "manual" | "document";
  redirectUris: string[];
  /** The SHA-256 of its secret. Null for a public client, which has none. */
  secretHash: string | null;
  createdAt: number;
  /** Set until an approver first lets a dynamic client in. */
  expiresAt: number | null;
}

/** An authorization code, an access token or a refresh token. It works only while its row in `tokens` exists. */
export interface OAuthSecret {
  hash: string;
  kind: "code" | "access" | "refresh";
  /** The `hash` of the token that it belongs to. */
  token: string;
  expiresAt: number;
  /** For a code: where it was sent, and its PKCE challenge. */
  redirectUri?: string | null;
  challenge?: string | null;
}

export interface OAuthRecords {
  /** Adds a client, and drops all but the newest `maxUnused` of those that expire. Returns false if the id is taken. */
  addClient(client: OAuthClient, maxUnused?: number): Promise<boolean>;
  client(id: string): Promise<OAuthClient | undefined>;
  /** Lists the clients that a person registered, oldest first. */
  manualClients(): Promise<OAuthClient[]>;
  /** Removes a client that a person registered, with its tokens. */
  removeClient(id: string): Promise<boolean>;
  /** Records an approver's consent: keeps the client for good, and adds its token with the authorization code. */
  consent(client: OAuthClient, token: Token, code: OAuthSecret): Promise<void>;
  /** Adds secrets to a token, which then lasts as long as they do. Returns false if the token is gone. */
  issue(token: string, secrets: OAuthSecret[]): Promise<boolean>;
  /** Finds a secret that has not expired, whether or not it has been spent. */
  find(hash: string): Promise<{ secret: OAuthSecret; token: Token } | undefined>;
  /** Marks a secret as used. Of all processes, only the first to do so gets true. */
  spend(hash: string): Promise<boolean>;
}
