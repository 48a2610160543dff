import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, copyFileSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { installed } from "./interop.js";

const INSTALLED = installed("gitea/bin/gitea", "the test with a Gitea server", "conda-tools");
const NOBODY = 65534;

export const hasGitea = INSTALLED !== undefined;

/** Starts a real Gitea on SQLite, until the test ends. Its user `owner` has `token`. */
export async function startGitea() {
  // Gitea refuses to run as root, so it needs a folder that another user can reach.
  const folder = mkdtempSync("/tmp/gitea-");
  const isRoot = userInfo().uid === 0;
  const program = join(folder, "gitea");
  const socket = join(folder, "socket");
  // It listens on a Unix socket behind this relay, so that no port is ever free between being chosen and being used.
  const relay = createServer((client) => {
    const server = connect(socket).on("error", () => client.destroy());
    client
      .on("error", () => server.destroy())
      .pipe(server)
      .pipe(client);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${relay.address().port}`;
  copyFileSync(INSTALLED, program);
  writeFileSync(
    join(folder, "app.ini"),
    `RUN_USER = ${isRoot ? "nobody" : userInfo().username}
[server]\nPROTOCOL = http+unix\nHTTP_ADDR = ${socket}\nROOT_URL = ${url}/\nDISABLE_SSH = true\nOFFLINE_MODE = true
[database]\nDB_TYPE = sqlite3\nPATH = ${folder}/gitea.db
[security]\nINSTALL_LOCK = true
[cron.update_checker]\nENABLED = false
[log]\nLEVEL = Error\n`,
  );
  if (isRoot) for (const path of [folder, join(folder, "app.ini")]) chownSync(path, NOBODY, NOBODY);
  const env = {
    PATH: "/usr/bin:/bin",
    HOME: folder,
    USER: isRoot ? "nobody" : userInfo().username,
    GITEA_WORK_DIR: folder,
  };
  const options = { cwd: folder, env, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };
  const withConfig = (line) => ["--config", join(folder, "app.ini"), ...line.split(" ")];
  const gitea = (line) => execFileSync(program, withConfig(line), { ...options, encoding: "utf8" });
  gitea("migrate");
  gitea("admin user create --admin --username owner --password a-long-password --email owner@example.com");
  const token = gitea("admin user generate-access-token --username owner --scopes all --raw").trim();
  const server = spawn(program, withConfig("web"), { ...options, stdio: "ignore" });
  onTestFinished(async () => {
    relay.close();
    if (server.kill("SIGKILL")) await once(server, "exit");
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  });
  const get = (path) => fetch(`${url}/api/v1${path}`, { headers: { authorization: `token ${token}` } });
  await expect.poll(() => existsSync(socket), { timeout: 60_000 }).toBe(true);
  return { url, token, get: async (path) => (await get(path)).json() };
}
