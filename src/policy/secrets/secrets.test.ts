import { expect, test } from "vitest";
import { containsSecret, isSecretName, maskBroadly, secretsIn } from "./secrets.js";

test.each(["MYSQL_PWD", "DB_PW", "AWS_CREDS", "NPM_AUTH", "SESSION_COOKIE", "SIGNING_KEY_B64", "DEPLOY_TOKEN"])(
  "%s is a secret's name, in the environment as in a server's entry",
  (name) => expect([isSecretName(name), secretsIn({ [name]: "correct-horse" })]).toEqual([true, ["correct-horse"]]),
);

test("folders, git's settings and plain addresses are no secrets, but a webhook's address is", () => {
  const hook = "https://hooks.example.com/T0/abc";
  const env = {
    PWD: "/workspace",
    OLDPWD: "/workspace",
    GIT_CONFIG_KEY_0: "safe.directory",
    SSH_KEY_FILE: "id_ed25519",
    TOKEN_URL: "https://example.com/token",
    WEBHOOK_URL: "http://localhost:3000/hook",
    SLACK_WEBHOOK: hook,
  };
  expect(secretsIn(env)).toEqual([hook]);
});

test("a password that is set for one command is not stored", () => {
  expect(maskBroadly("MYSQL_PWD=correct-horse mysql", "", [])).toMatch(/^MYSQL_PWD=\[masked.*\] mysql$/);
});

test("a secret is found at the start of a line, with a quote in it, as a key, and as a private key", () => {
  const token = `ghp_${"a1".repeat(18)}`;
  const quoted = 'a "quoted" password';
  const key = `-----BEGIN ${"PRIVATE"} KEY-----\nMIIEvQIBADANBgkq\n`;
  for (const value of [{ body: `See:\n${token}` }, { a: [quoted] }, { [token]: 1 }, { body: key }])
    expect(containsSecret(value, [quoted])).toBe(true);
  expect(containsSecret({ body: "A password, and ghp_ as a prefix.", n: 1, none: null }, [quoted])).toBe(false);
});
