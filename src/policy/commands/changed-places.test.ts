import { expect, test } from "vitest";
import { analyseScript } from "./analyse.js";
import { changedBy } from "./changed-places.js";

test.each([
  ["cat a", []],
  ["make", ["."]],
  ["rm -r a $B", ["a", "."]],
  ["mkdir -m 700 a", ["a"]],
  ["truncate -s 0 a", ["a"]],
  ["cp a b c", ["c"]],
  ["cp -t a b", ["a"]],
  ["ln -s /a/node_modules", ["."]],
  ["sed -i s/a/b/ c", ["c"]],
  ["sed -i '' s/a/b/ c", ["c"]],
  ["sed -i -e s/a/b/ -e s/c/d/ e", ["e"]],
  ["perl -pi -e s/a/b/ c", ["c"]],
  ["perl a.pl /b", ["."]],
  ["find /a -name b -delete", ["/a"]],
  ["dd if=a of=b", ["b"]],
  ["npm --prefix /a install", ["/a"]],
  ["make --directory=/a all", ["/a"]],
  ["npx prettier --config /a --write /b", [".", "/b"]],
  ["echo a > $HOME/.gitconfig", ["~/.gitconfig"]],
  ["export A=b; echo $A; cd $A", []],
])("%s changes %j", (line, paths) => {
  const { parts } = analyseScript(line, new Map());
  expect([...new Set(parts.flatMap(changedBy).map(({ text }) => text))]).toEqual(paths);
});
