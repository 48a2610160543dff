import { expect, test } from "vitest";
import { maskSecrets } from "../policy/secrets/secrets.js";
import { Call } from "./call.js";

test("a secret that begins another leaves nothing of that one showing", () => {
  const call = new Call("test");
  call.hide(["value-of-a-token"]);
  call.hide(["value-of-a"]);
  expect(maskSecrets("value-of-a-token", call.secrets)).not.toContain("token");
});
