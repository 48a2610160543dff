import { expect, test } from "vitest";
import { SecretValues } from "./secret-values.js";

test("a secret that begins another leaves nothing of that one showing", () => {
  const secrets = new SecretValues();
  secrets.add(["value-of-a-token"]);
  secrets.add(["value-of-a"]);
  expect(secrets.mask("value-of-a-token")).not.toContain("token");
});
