import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { secretValuesIn } from "../../src/policy/secrets/file-values.js";
import { MASK, maskSecrets } from "../../src/policy/secrets/secrets.js";
import { unmask } from "../../src/policy/secrets/unmask.js";
import { PROJECT } from "../support/command.js";
import { guarded } from "../support/guarded.js";
import { describeSandboxed, inTask, useHome } from "../support/sandbox.js";
import { commitIn } from "../support/tasks.js";
import { ALLOW_ALL, withServers } from "../support/upstream.js";

const PASSWORD = "correct-horse-battery";
const TOKEN = `ghp_${"a1".repeat(18)}`;

test.for([
  [`export DB_PASSWORD="${PASSWORD}" # note\r\n`],
  [`DB_PASSWORD = ${PASSWORD} # note`],
  [`db:\n  password: '${PASSWORD}'\n  host: database.internal`],
  [`{"user": "somebody-else", "apiKey": "${PASSWORD}"}`],
  [`//registry.test:8443/:_authToken=${PASSWORD}\n_auth=\${NPM_TOKEN}`],
  [`DATABASE_URL=postgres://app:${PASSWORD}@db/app\nKEY_FILE=/etc/keys/a.pem\nSECRET=short`],
  [`<server><username>somebody-else</username><password>${PASSWORD}</password></server>`],
  [`db:\n  password: |\n    ${PASSWORD}\n  host: database.internal`],
  [`hosts:\r\n  - database.internal\r\ntokens:\r\n  - "${PASSWORD}"\r\n`],
  [`token = """\n${PASSWORD}\n"""`],
  [`{"hosts": ["database.internal"], "apiKeys": [\n"${PASSWORD}"]}`],
  [`AUTH_TOKENS=a, ${PASSWORD}\nMAX_TOKENS=4096\nOTHER_TOKEN=$GITHUB_TOKEN`],
  [`HASH_SALT=${PASSWORD}`],
  [`machine a.test login somebody-else password ${PASSWORD}`],
])("the secret in %j is found, and nothing else", ([text]) => {
  expect(secretValuesIn(text)).toEqual([PASSWORD]);
});

test.for(["$ecret-value", "$ecretvalue1", "{braced-value}", "[bracketed]", `/Ab1/${"c".repeat(35)}`])(
  "the secret %s is found, though it starts like a reference, a list or a path",
  (value) => {
    expect(secretValuesIn(`DB_PASSWORD=${value}\n`)).toEqual([value]);
  },
);

test("the values of the task's and the main checkout's secret files are masked, whichever tool prints them", async () => {
  const server = `${PROJECT}node_modules/@modelcontextprotocol/server-filesystem/dist/index.js`;
  const settings = `${ALLOW_ALL}[sandbox]\nmode = "off"\n`;
  const repository = await withServers({ files: { command: process.execPath, args: [server, "."] } }, settings, {
    ".gitignore": ".env\n",
    "name.txt": "a public-token-name\n",
  });
  repository.write(
    "api/.env",
    `\uFEFFDB_PASSWORD=${PASSWORD}\r\nAPP_NAME=storefront\r\nTOKEN_NAME=public-token-name\r\n`,
  );
  const shown = `DB_PASSWORD=${MASK}\r\nAPP_NAME=storefront\r\nTOKEN_NAME=public-token-name`;
  const read = (file) => `node -p 'fs.readFileSync("${file}", "utf8")'`;
  expect((await repository.ok("shell.run", { command: read("api/.env") })).text).toContain(shown);
  expect(
    JSON.stringify(await repository.ok("files.read_text_file", { path: repository.path("api/.env") })),
  ).not.toContain(PASSWORD);
  repository.write(
    "ai-workspace.local.toml",
    `[verify]\ncommands = [${JSON.stringify(`${read("api/.env")}; false`)}]\n`,
  );
  const { artifactId } = (await repository.call("verify")).data;
  expect((await repository.ok("artifact.read", { id: artifactId })).text).toContain(`DB_PASSWORD=${MASK}`);

  const task = await repository.start("A");
  const command = `printf 'API_KEY=made-%s\\n' just-now > .env; ${read(".env")}; ${read(repository.path("api/.env"))} | grep --color=always horse`;
  expect((await task.ok("shell.run", { command })).text).toBe(`API_KEY=${MASK}\n\n\uFEFFDB_PASSWORD=${MASK}\r\n`);
});

test.for([
  "git grep PASSWORD HEAD",
  "git grep -n PASSWORD HEAD~1",
  "git log -p --graph",
  "git log -p --color=always",
  "git log -p --graph --color=always --oneline --no-prefix",
])("%s shows no version of a tracked secret file, and all of the others", async (command) => {
  const repository = await guarded('[sandbox]\nmode = "off"\n', {
    ".env": "DB_PASSWORD=an-earlier-one\n",
    z: "PASSWORD is explained here\n",
  });
  commitIn(repository, ".env", `DB_PASSWORD=${PASSWORD}\n`);
  let { status, data } = await repository.call("shell.run", { command });
  if (status !== "ok") data = await repository.answer(data).then(() => repository.ok("shell.run", { command }));
  expect(data.text).toMatch(/^(?!.*(earlier-one|horse)).*is explained here/s);
});

test.for([".npmrc", "infra/terraform.tfvars", "secrets.yaml", "Secrets.toml"])(
  "reading %s asks if git ignores it, and not if it is tracked",
  async (path) => {
    const ignored = await guarded("", { ".gitignore": `${path}\n`, [path]: "a = 1" });
    const tracked = await guarded("", { [path]: "a = 1" });
    const decisions = ({ decision }) =>
      Promise.all([decision("fs.read", { path }), decision("shell.run", { command: `cat ${path}` })]);
    expect([await decisions(ignored), await decisions(tracked)]).toEqual([
      ["ask", "ask"],
      ["allow", "allow"],
    ]);
  },
);

test("a file that shows masks can be edited, patched and rewritten, and keeps its secrets", async () => {
  const text = `const github = "${TOKEN}";\nconst db = { password: "${PASSWORD}", port: 1 };\n`;
  const { ok, fails, read, write } = await guarded("", { ".gitignore": ".env\n", ".env": `DB_PASSWORD=${PASSWORD}` });
  write("a.js", text);
  const shown = text.replace(TOKEN, MASK).replace(PASSWORD, MASK);
  expect((await ok("fs.read", { path: "a.js" })).text.replace(/^\d\t/gm, "")).toBe(shown.trim());
  expect((await ok("fs.search", { pattern: "ghp_" })).text).toBe(`a.js:1:const github = "${MASK}";`);
  await ok("fs.write", { path: "a.js", content: `// Top\n${shown}` });
  await ok("fs.edit", { path: "a.js", old: `password: "${MASK}", port: 1`, new: `port: 2, pass: '${MASK}'` });
  await ok("fs.patch", {
    patch: `--- a/a.js\n+++ b/a.js\n@@ -2 +2 @@\n-const github = "${MASK}";\n+export const github = "${MASK}";\n`,
  });
  const edited = `// Top\nexport const github = "${TOKEN}";\nconst db = { port: 2, pass: '${PASSWORD}' };\n`;
  expect(read("a.js")).toBe(edited);

  await fails("VALIDATION_ERROR", "fs.write", { path: "b.js", content: shown });
  await fails("VALIDATION_ERROR", "fs.edit", { path: "a.js", old: "// Top", new: `const third = "${MASK}";` });
  await fails("VALIDATION_ERROR", "fs.patch", {
    patch: `*** Begin Patch\n*** Update File: a.js\n-// Top\n*** Add File: b.js\n+const github = "${MASK}";\n*** End Patch`,
  });
  expect(read("a.js")).toBe(edited);
});

test("any masked text that is written back unchanged has its secrets again", () => {
  const secrets = [PASSWORD, "Another-secret"];
  const piece = fc.oneof(
    fc.constantFrom(...secrets, TOKEN, MASK, "a://u:pass1@h", "\n", ' = "'),
    fc.string({ maxLength: 5 }),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
      const text = `start ${pieces.join(" ")} end`;
      expect(unmask(maskSecrets(text, secrets), text, secrets)).toBe(text);
    }),
  );
});

describeSandboxed("secrets and the sandbox", () => {
  test("a variable with a secret name enters only if the settings name it", async () => {
    for (const name of ["API_TOKEN", "WANTED_TOKEN", "PLAIN"]) vi.stubEnv(name, "value");
    const { sh } = await inTask('[sandbox]\nenv = ["WANTED_TOKEN"]\n[tasks]\nenv = { TASK_TOKEN = "own" }\n');
    const command = `echo "$API_TOKEN/$WANTED_TOKEN/$TASK_TOKEN/$PLAIN"; sh -c 'cat /proc/[0-9]*/$0' environ | grep -ac API_TOKEN[=]; true`;
    expect(await sh(command)).toBe("/value/own/value\n0");
  });

  test("of the home folder, only toolchains and what the settings add are there, and naming another file asks", async () => {
    const logins = [".config/git/credentials", ".railway/config.json", ".claude.json", ".local/share/keyrings/a"];
    const needed = [".nvm/alias/default", ".railway/bin/railway", "jdk/lib/a", "datasets/a", ".cache/ms-playwright/a"];
    const home = useHome(Object.fromEntries([...logins, ...needed, "jdk/bin/java"].map((path) => [path, `${path}\n`])));
    vi.stubEnv("PATH", `${home.path(".railway/bin")}:${home.path("jdk/bin")}:${process.env.PATH}`);
    const { task, sh, write } = await inTask('[sandbox]\nreadable = ["~/datasets"]\n');
    await write("peek.sh", `cd; cat ${[...logins, ...needed].join(" ")}; true`);
    expect(await sh("sh peek.sh")).toBe(needed.join("\n"));
    for (const path of logins) await task.asks("shell.run", { command: `cat ~/${path}` });
    expect(await sh("cat ~/datasets/a")).toBe("datasets/a");
  });
});

test("an earlier value is masked where git's output no longer names its file, and an ordinary file's is not", async () => {
  const repository = await guarded('[sandbox]\nmode = "off"\n', {
    ".env": "DB_PASSWORD=an-earlier-one\n",
    "README.md": "DB_PASSWORD=choose-your-own\n",
  });
  commitIn(repository, ".env", "");
  repository.write("README.md", "DB_PASSWORD=choose-your-own\nSORT_KEY=created_at\n");
  expect((await repository.ok("shell.run", { command: "git diff | head -40" })).text).toContain("SORT_KEY=created_at");
  for (const command of [
    "git log -p --graph --color=always | grep PASSW",
    "git log -p --word-diff | cat -n | grep PASSW",
    "git grep -h PASSWORD HEAD~1 -- README.md .",
  ]) {
    let { status, data } = await repository.call("shell.run", { command });
    if (status === "approval_required") {
      await repository.answer(data);
      data = await repository.ok("shell.run", { command });
    }
    expect(data.text, command).toContain("DB_PASSWORD=choose-your-own");
    expect(data.text, command).not.toContain("an-earlier-one");
  }
});

test("a password is masked under a name such as DBPASS, and as Python writes it in JSON", async () => {
  const { ok, write } = await guarded('[policy]\nexecute = "allow"\n[sandbox]\nmode = "off"\n');
  write(".env", "DBPASS=größe778899\nPROXY_BYPASS=internal-host\n");
  write("log", "gr\\u00f6\\u00dfe778899 internal-host");
  expect((await ok("shell.run", { command: "cat log" })).text).toBe(`${MASK} internal-host`);
});
