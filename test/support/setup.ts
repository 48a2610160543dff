import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect } from "vitest";

const { testPath } = expect.getState();

// Tests see neither the user's git settings nor their toolcrib state, and leave nothing behind.
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "toolcrib-test-")));
Object.assign(process.env, {
  TEST_SCRATCH: scratch,
  XDG_STATE_HOME: join(scratch, "state"),
  XDG_CONFIG_HOME: join(scratch, "config"),
  GIT_CONFIG_GLOBAL: join(scratch, "gitconfig"),
  GIT_TEMPLATE_DIR: join(scratch, "template"),
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.com",
});
// Repositories here are short-lived: no sample hooks, no waiting for the disk, and no second git after each commit.
for (const folder of ["hooks", "info"]) mkdirSync(join(scratch, "template", folder), { recursive: true });
writeFileSync(join(scratch, "template/info/exclude"), "# A comment, as git's own template has.\n");
writeFileSync(
  join(scratch, "gitconfig"),
  "[core]\nfsync = none\n[maintenance]\nauto = false\n[receive]\nautogc = false\n",
);
// Node parses the extra certificates at every start, which more than doubles start-up time. Only installs need them.
if (!/\/test\/(package|hosts)\//.test(testPath)) delete process.env.NODE_EXTRA_CA_CERTS;
// Tests do not see the user's credentials, so none can reach a live service.
for (const name of Object.keys(process.env))
  if (/^(TOOLCRIB_(CHILD|TRUST)$|(GH|GITHUB|LINEAR|SENTRY|RAILWAY|OTEL)_)/.test(name)) delete process.env[name];
process.env.GH_CONFIG_DIR = join(scratch, "gh");
const { fetch: realFetch } = globalThis;
globalThis.fetch = (input, init) => {
  const { hostname } = new URL(input instanceof Request ? input.url : input);
  return /^(127\.0\.0\.1|localhost|\[::1\]|)$/.test(hostname)
    ? realFetch(input, init)
    : Promise.reject(new Error(`Tests stay on loopback, and ${hostname} is not there.`));
};
// Relax the policy, because most tests are not about guardrails. Guardrail tests restore the defaults with `guarded`.
mkdirSync(join(scratch, "config/toolcrib"), { recursive: true });
writeFileSync(
  join(scratch, "config/toolcrib/settings.toml"),
  '[policy]\nexecute = "allow"\ndestructive = "allow"\n[sandbox]\nmode = "off"\n[shell]\nlogin = false\n',
);
afterAll(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));

// fast-check is slow to load, so configure it only for the test files that use it.
if (readFileSync(testPath, "utf8").includes("fast-check")) {
  const { configureGlobal } = await import("fast-check");
  configureGlobal({ seed: Number(process.env.TEST_SEED ?? 1), numRuns: Number(process.env.TEST_RUNS ?? 300) });
}
