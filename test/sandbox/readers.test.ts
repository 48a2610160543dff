import fc from "fast-check";
import { expect, test } from "vitest";
import { coversDestination, destinationOf, readHostPattern, showDestination } from "../../src/base/network/hosts.js";
import { showCommand } from "../../src/base/process/process.js";
import { inspectCommand } from "../../src/policy/scripts/inspect.js";
import { makeFolder } from "../support/repository.js";
import { inTask } from "../support/sandbox.js";

const WORKSPACE = {
  "package.json": JSON.stringify({ workspaces: ["packages/*"], scripts: { release: "npm publish", test: "vitest" } }),
  "packages/a/package.json": JSON.stringify({ name: "a", scripts: { ship: "npm publish", test: "vitest" } }),
  "packages/README.md": "",
  "pnpm-workspace.yaml": "packages:\n  - 'apps/**'\n",
  "apps/b/package.json": JSON.stringify({ name: "b", scripts: { up: "git push" } }),
};
const effectsOf = (command, root) => inspectCommand(command, root, root).risky.map(({ part }) => part.effect);

test.for([
  "npx changeset publish",
  "npx --yes semantic-release@24",
  "pnpm changeset publish",
  "pnpm --filter a exec npm publish",
  "uv run --with twine twine upload dist/a",
  "python3 -m twine upload dist/a",
  "npm dist-tag add a@1 latest",
  "cargo release --execute",
  "./mvnw -q clean deploy",
  "./gradlew :app:publish",
  "cross-env A=1 npm publish",
  "dotenv -e .env.ci -- npm run release",
  "concurrently npm:release",
  "node --run release",
  "npm --loglevel warn run release",
  "npm run ship -w a",
  "pnpm -r ship",
  "pnpm --filter b run up",
  "yarn workspace a ship",
  "yarn workspaces foreach -A run ship",
])("%s publishes", (command) => {
  expect(effectsOf(command, makeFolder(WORKSPACE).root)).toEqual(["publish"]);
});

test.for([
  "npx changeset status",
  "npx semantic-release --dry-run",
  "npx vitest run release",
  "npm install semantic-release",
  "npm test release",
  "pnpm -r test",
  "pnpm ship",
  "uv run pytest -k publish",
  "cargo build --release",
  "mvn test",
  "./gradlew publishToMavenLocal",
])("%s does not publish", (command) => {
  expect(effectsOf(command, makeFolder(WORKSPACE).root)).toEqual([]);
});

test("a release tool asks in a task, where it would have the registry's token", async () => {
  const { task } = await inTask();
  expect((await task.asks("shell.run", { command: "npx changeset publish" })).effect).toBe("publish");
});

test("no command and no script file makes the readers throw", () => {
  const folder = makeFolder();
  const word = fc.oneof(
    fc.constantFrom(
      ..."run exec -r -w -C -f -- -m a * ** .. / workspace ( [ \\ $(A) {{A}} a: A= include \0 \n \t".split(" "),
    ),
    fc.string({ unit: "binary", maxLength: 6 }),
    fc.constant("x".repeat(300)),
  );
  const words = fc.array(word, { maxLength: 8 });
  const program = fc.constantFrom(..."npm pnpm yarn run-s npx uv make just sh ./a concurrently".split(" "));
  fc.assert(
    fc.property(program, words, words, (name, args, content) => {
      const text = content.join(" ");
      folder.write("package.json", JSON.stringify({ workspaces: content, scripts: { a: `${name} ${text}` } }));
      for (const file of ["Makefile", "justfile", "a"]) folder.write(file, text);
      folder.write("pnpm-workspace.yaml", `packages: ${text}`);
      expect(() => inspectCommand(showCommand([name, ...args]), folder.root, folder.root).scripts()).not.toThrow();
    }),
  );
});

test("a blocked host can be asked for as it is named, which allows nothing else", () => {
  const host = fc.oneof(
    fc.domain(),
    fc.ipV4(),
    fc.ipV6().map((address) => `[${address}]`),
    fc.constant("localhost"),
  );
  const destination = fc
    .tuple(host, fc.integer({ min: 1, max: 65_535 }))
    .map(([name, port]) => URL.parse(`https://${name}:${port}`))
    .filter(Boolean)
    .map(destinationOf);
  fc.assert(
    fc.property(destination, destination, (wanted, other) => {
      const pattern = readHostPattern(showDestination(wanted));
      expect([pattern, coversDestination(pattern, wanted)]).toEqual([showDestination(wanted), true]);
      expect(coversDestination(pattern, other)).toBe(showDestination(other) === pattern);
      expect(coversDestination(`*.${wanted.host}`, { ...wanted, host: `evil${wanted.host}` })).toBe(false);
    }),
  );
});

test("reading a host pattern twice changes nothing", () => {
  const piece = fc.constantFrom(..."*. . a B É _ - : 0 80 127.0.0.1 localhost [::1] / https:// unix: .. @".split(" "));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 5 }), (pieces) => {
      const pattern = readHostPattern(pieces.join(""));
      expect(pattern && readHostPattern(pattern)).toBe(pattern);
    }),
  );
});
