import { expect, test } from "vitest";
import { Passwords } from "./passwords.js";

test.each([
  ["Don'tTell2024!", "/login?p=Don%27tTell2024!", true],
  ["Tr0ub&dor<3", '<input value="Tr0ub&amp;dor&lt;3">', true],
  ["admin", '- textbox "Password" [ref=e4]: admin\n', true],
  ["admin", "/login?user=a&p=admin", true],
  ["admin", "/url: /admin/users", false],
  ["password", '<input type="password">', false],
  ["1", "http://127.0.0.1:3000/", false],
  ["ref", "button [ref=e1]", false],
])("the password %s in %j is masked: %s", (password, text, isMasked) => {
  const passwords = new Passwords();
  passwords.add(password);
  expect(passwords.mask(text) !== text).toBe(isMasked);
});
