import { once } from "node:events";
import { connect, createServer } from "node:net";
import pg from "pg";
import { beforeEach, describe, onTestFinished, vi } from "vitest";
import { randomHex } from "../../src/base/hash.js";
import { privatePort } from "./servers.js";

const SERVER = process.env.TEST_DATABASE_URL;

export function describeOnPostgres(name, body) {
  if (!SERVER) process.stderr.write(`Skipped, since TEST_DATABASE_URL names no PostgreSQL server: ${name}\n`);
  describe.skipIf(!SERVER)(name, body);
}

export async function queryPostgres(url, sql) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

/**
 * Creates an empty database until the test ends. It uses English collation, which sorts text differently from SQLite.
 */
export async function useDatabase() {
  const name = `toolcrib_test_${randomHex()}`;
  const url = new URL(SERVER);
  await queryPostgres(SERVER, `create database ${name} template template0 locale_provider icu icu_locale 'en'`);
  onTestFinished(() => queryPostgres(SERVER, `drop database ${name} with (force)`));
  url.pathname = name;
  vi.stubEnv("TOOLCRIB_DATABASE_URL", url.href);
  return url.href;
}

/** Puts a TCP relay in front of the database. `cut` drops and refuses connections, and `mend` accepts them again. */
export async function useRelay(database) {
  const url = new URL(database);
  const sockets = new Set();
  const { hostname, port } = url;
  const relay = createServer((near) => {
    const far = connect(Number(port || 5432), hostname);
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    }
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(await privatePort(), "127.0.0.1"), "listening");
  url.host = `127.0.0.1:${relay.address().port}`;
  vi.stubEnv("TOOLCRIB_DATABASE_URL", url.href);
  const cut = () => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(cut);
  return { cut, mend: () => once(relay.listen(Number(url.port), "127.0.0.1"), "listening") };
}

/** Declares the same tests on SQLite and on PostgreSQL. */
export function describeOnEachStore(name, body) {
  describe(`${name}, on SQLite`, body);
  describeOnPostgres(`${name}, on PostgreSQL`, () => {
    beforeEach(async () => void (await useDatabase()));
    body();
  });
}
