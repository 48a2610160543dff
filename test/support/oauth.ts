import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { DatabaseSync } from "@photostructure/sqlite";
import { onTestFinished } from "vitest";
import { toolcrib } from "./command.js";
import { bearer, createToken, post, serveHttp } from "./http.js";
import { queryPostgres } from "./postgres.js";
import { makeFolder, makeRepository } from "./repository.js";

export const CALLBACK = "https://assistant.example/callback";

/** Listens on loopback until the test ends, and returns the host and port. */
export async function onLoopback(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

/** A certificate for loopback, and the variable that makes a process trust it. */
export function makeCertificate() {
  const { path, read, root } = makeFolder();
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test";
  const names = "subjectAltName=IP:127.0.0.1,IP:127.0.0.2,DNS:service.invalid";
  execFileSync("openssl", [...request.split(" "), "-addext", names], { cwd: root, stdio: "pipe" });
  return { tls: { key: read("key"), cert: read("cert") }, env: { NODE_EXTRA_CA_CERTS: path("cert") } };
}

const answerOf = async (response) => ({ ...(await response.json()), status: response.status });
const formOf = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));

/** The steps of OAuth as plain requests to the server at `url`, with `approver` as the person who consents. */
function stepsAt(url, approver) {
  const register = async (metadata = {}) => {
    const whole = { client_name: "My Assistant", redirect_uris: [CALLBACK], token_endpoint_auth_method: "none" };
    const body = JSON.stringify({ ...whole, ...metadata });
    return answerOf(await fetch(`${url}/oauth/register`, { method: "POST", body }));
  };
  const token = async (fields, headers = {}) =>
    answerOf(await fetch(`${url}/oauth/token`, { method: "POST", body: formOf(fields), headers }));

  function request(client_id, changes = {}) {
    const code_verifier = randomBytes(32).toString("base64url");
    const code_challenge = createHash("sha256").update(code_verifier).digest("base64url");
    const fields = { response_type: "code", client_id, redirect_uri: CALLBACK, state: "a b&c", ...changes };
    const query = formOf({ code_challenge, code_challenge_method: "S256", ...fields });
    const answer = (allow, who = approver, init = {}) => post(`${url}/console/consent?${query}`, who, { allow }, init);
    return {
      start: () => fetch(`${url}/oauth/authorize?${query}`, { redirect: "manual" }),
      show: async () => (await fetch(`${url}/console/consent?${query}`, { headers: bearer(approver) })).json(),
      answer,
      /** Consents, and returns the form that exchanges the code. */
      async allow() {
        const code = new URL((await (await answer(true)).json()).location).searchParams.get("code");
        return { grant_type: "authorization_code", client_id, redirect_uri: fields.redirect_uri, code, code_verifier };
      },
    };
  }

  return {
    url,
    register,
    token,
    request,
    async connect(id = undefined) {
      const client_id = id ?? (await register()).client_id;
      return { client_id, ...(await token(await request(client_id).allow())) };
    },
    refresh: ({ client_id, refresh_token }, more = {}) =>
      token({ grant_type: "refresh_token", client_id, refresh_token, ...more }),
    identity: async (secret) => answerOf(await fetch(`${url}/v1/identity`, { headers: bearer(secret) })),
  };
}

/** Serves a new repository, which has the approver ana, until the test ends. */
export async function oauthServer(args = [], env = {}) {
  const repository = makeRepository({ "README.md": "Hello\n" });
  const approver = await createToken(repository.root, "ana", { approver: true });
  async function serve(serverArgs = args) {
    const server = await serveHttp(repository.root, env, ["0", ...serverArgs]);
    onTestFinished(async () => void (await server.stop()));
    return { ...stepsAt(server.url, approver), stop: server.stop };
  }
  async function sql(text) {
    const database = process.env.TOOLCRIB_DATABASE_URL;
    if (database) {
      const query = "select table_schema from information_schema.tables where table_name = 'oauthSecrets'";
      const [{ table_schema }] = await queryPostgres(database, query);
      return queryPostgres(`${database}?options=-csearch_path%3D${table_schema}`, text);
    }
    const file = new DatabaseSync(repository.path(".git/toolcrib/store.db"), { timeout: 5000 });
    try {
      return file.prepare(text).all();
    } finally {
      file.close();
    }
  }
  const cli = (...words) => toolcrib(repository.root, words);
  return {
    ...(await serve()),
    repository,
    approver,
    serve,
    cli,
    sql,
    tokens: async () => JSON.parse((await cli("token", "list", "--json")).stdout).tokens,
    expire: (kind) => sql(`update "oauthSecrets" set "expiresAt" = 1 where kind = '${kind}'`),
  };
}
