import fc from "fast-check";
import { expect, test } from "vitest";
import { splitWords } from "./shell-words.js";

test.each([
  [`npx -y 'my pkg' --name="a b"`, ["npx", "-y", "my pkg", "--name=a b"]],
  [String.raw`"C:\Program Files\x.exe" C:\data`, [String.raw`C:\Program Files\x.exe`, String.raw`C:\data`]],
  ["proxy https://a.example/?a=1&b=2#top", ["proxy", "https://a.example/?a=1&b=2#top"]],
  ["run ${DIR:-my files} ${env:HOME}/x $HOME ~ *", ["run", "${DIR:-my files}", "${env:HOME}/x", "$HOME", "~", "*"]],
  ["A=1 if time", ["A=1", "if", "time"]],
  ["node /home/o'brien/x.js", ["node", "/home/o'brien/x.js"]],
  [`a "b c" it's`, ["a", "b c", "it's"]],
  ["cat\u00a0README.md", ["cat", "README.md"]],
  ["  ", []],
])("%s is split as a person means it", (line, words) => {
  expect(splitWords(line)).toEqual(words);
});

test("words come back whole from their quoted form", () => {
  const quoted = (word) => `'${word.replaceAll("'", `'"'"'`)}'`;
  fc.assert(
    fc.property(fc.array(fc.string()), (words) => {
      expect(splitWords(words.map(quoted).join(" "))).toEqual(words);
    }),
  );
});
