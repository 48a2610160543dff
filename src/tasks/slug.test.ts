import { expect, test } from "vitest";
import { slugOf } from "./slug.js";

test.each([
  ["Fix the login (again)!", "fix-the-login-again"],
  ["Größe ändern", "grosse-andern"],
  ["Łódź, Ærø og İzmir", "lodz-aero-og-izmir"],
  ["ログイン修正", "ログイン修正"],
  ["Исправить свой вход", "исправить-свой-вход"],
  ["로그인 수정", "로그인-수정"],
  ["लॉगिन ठीक करें", "लॉगिन-ठीक-करें"],
  ["❤️ 🎉", "task"],
  ["𠮷".repeat(50), "𠮷".repeat(40)],
])("the title %j gives the slug %j", (title, slug) => {
  expect(slugOf(title)).toBe(slug);
});
