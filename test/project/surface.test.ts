import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { PROJECT } from "../support/command.js";
import { breakingChanges, currentSurface } from "../support/surface.js";

const SNAPSHOT = `${PROJECT}test/released/surface.txt`;

test("nothing that was released is gone, or newly required", async () => {
  const current = await currentSurface();
  // `npm run release:surface`
  if (process.env.REFRESH_SURFACE) writeFileSync(SNAPSHOT, `${current.join("\n")}\n`);
  const released = readFileSync(SNAPSHOT, "utf8").trim().split(/\r?\n/);
  const kinds = "command config error export host mcp route tool type workspace";
  expect([...new Set(released.map((fact) => fact.split(" ")[0]))].join(" ")).toBe(kinds);
  expect(breakingChanges(released, current)).toEqual([]);
});

test("a removal or a new demand is a breach, and an addition is not", () => {
  const released = ["tool a input", "tool a input.x", "tool a input requires x"];
  const added = ["tool a input.y", "tool b input", "tool b input requires z"];
  expect(breakingChanges(released, [...released, ...added])).toEqual([]);
  expect(breakingChanges(released, released.slice(0, 2))).toEqual([]);
  expect(breakingChanges(released, ["tool a input"])).toEqual(["removed: tool a input.x"]);
  expect(breakingChanges(released, [...released, "tool a input requires y"])).toEqual(["new: tool a input requires y"]);
});
