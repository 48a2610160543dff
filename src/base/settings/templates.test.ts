import fc from "fast-check";
import { expect, test } from "vitest";
import { fillTemplate, portsNamedIn, VARIABLES } from "./templates.js";

const variable = (name) => `\${${name}}`;

test.each([
  ["app_{slug}:{port}", "app_fix:7"],
  ["{ PORT }/{port2}/{port_2}", "7/8/8"],
  [`${variable("port")} ${variable("PATH")} ${variable("UNSET")}.`, "7 /bin ."],
  ['{"a": 1} {constructor} {port3}', '{"a": 1} {constructor} {port3}'],
])("%s is filled as %s", (template, filled) => {
  expect(fillTemplate(template, { slug: "fix" }, { ports: [7, 8], env: { PATH: "/bin" } })).toBe(filled);
});

test("a value is never taken for a placeholder", () => {
  const text = fc.array(fc.constantFrom("{port}", "$&", "{", "}", "$", "slug", "a")).map((parts) => parts.join(""));
  fc.assert(
    fc.property(text, (slug) => {
      expect(fillTemplate("<{slug}>", { slug }, { ports: [7] })).toBe(`<${slug}>`);
    }),
  );
});

test("variables take numbers, refuse an unknown placeholder, and say how many ports they need", () => {
  expect(VARIABLES.read({ A: 1, B: "{port3}" })).toEqual({ A: "1", B: "{port3}" });
  for (const bad of [{ A: "{prot}" }, { A: "{port21}" }, { "A B": "x" }, { A: ["x"] }, "A=1"])
    expect(VARIABLES.read(bad)).toBeUndefined();
  expect(portsNamedIn(["{port}", "{port3} {slug}", variable("PORT9")])).toBe(3);
});
