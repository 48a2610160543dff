import { expect, test } from "vitest";
import { openTrusted } from "../../../test/support/workspace.js";
import { asOnScreen } from "./screen.js";

const unmasked = (text: string) => text;

test.each([
  ["colours", "\x1b[1;32mok\x1b[0m\x1b(B\n", "ok\n"],
  ["a bar", "start\n 10%\r 50%\r100%\ndone\n", "start\n100%\ndone\n"],
  ["a shorter frame", "abcdef\rXY\n", "XYcdef\n"],
  ["an erased line", "downloading\r\x1b[Kok\nwait\x1b[2K\x1b[1Gend", "ok\nend"],
  ["a spinner", "\x1b[?25lwork |\b/\b-\bdone\x1b[?25h", "work done"],
  ["several bars", "a 1%\nb 1%\n\x1b[2Aa 100%\nb 100%\n", "a 100%\nb 100%\n"],
  ["an erased block", "keep\none\ntwo\n\x1b[2F\x1b[Jend\n", "keep\nend\n"],
  ["a cleared screen", "error\n\x1b[2J\x1b[Hagain\n", "error\nagain\n"],
  ["a link", "\x1b]8;;https://a.example\x1b\\text\x1b]8;;\x07\n", "text\n"],
  ["Windows line endings", "a\r\nb\r\n", "a\r\nb\r\n"],
  ["binary output", "a\rb\0\x1b[1m", "a\rb\0\x1b[1m"],
])("a terminal's view of %s", (_name, output, shown) => {
  expect(asOnScreen(output, unmasked)).toBe(shown);
});

test("a secret is masked before it is partly overwritten", () => {
  expect(asOnScreen("hunter2-secret\rX", (text) => text.replace("hunter2-secret", "[masked]"))).toBe("Xmasked]");
});

test("vast or wild output takes no more room than it had", () => {
  expect(asOnScreen(`${"\x1b[999999999B\x1b[999999999C".repeat(1000)}a`, unmasked)).toHaveLength(501);
  expect(asOnScreen(`${"a".repeat(2e6)}${"\rb".repeat(1e5)}`, unmasked)).toHaveLength(2.1e6);
});

test("a command and a failing check are shown as in a terminal", async () => {
  const bar = String.raw`for i in $(seq 2000); do printf '\r\033[32m%s/2000\033[0m' $i; done; echo`;
  const { call } = await openTrusted({
    "bar.sh": bar,
    "ai-workspace.toml": '[verify]\ncommands = ["sh bar.sh; false"]\n',
  });
  expect(await call("shell.run", { command: "sh bar.sh; sh bar.sh >&2" })).toMatchObject({
    data: { text: "2000/2000\n" },
    stderr: "2000/2000\n",
  });
  expect((await call("verify")).data.text).toContain("$ sh bar.sh; false\n2000/2000\n");
});
