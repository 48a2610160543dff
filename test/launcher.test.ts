import { describe, expect, test } from "vitest";
import { BIN, run } from "./support/command.js";
import { makeFolder } from "./support/repository.js";

describe("the code cache", () => {
  /** What V8 made of each chunk's cache: false where it took one, and null where it was offered none. */
  async function rejections(prelude) {
    const script = `${prelude};
      process.argv.splice(1, 0, "toolcrib");
      const { loaded } = require(${JSON.stringify(BIN)});
      process.on("exit", () => console.log(JSON.stringify([...loaded.values()].map(({ script }) => script.cachedDataRejected))));`;
    const { stdout } = await run(process.execPath, ["-e", script, "serve"], { cwd: makeFolder().root });
    return [...new Set(JSON.parse(stdout))];
  }

  test("serves the Node that made it", async () => {
    expect(await rejections("")).toEqual([false]);
  });

  test.for([
    ["version", "v20.0.0"],
    ["arch", "mips"],
    ["execPath", BIN],
  ])("is kept from a Node with another %s, though its V8 is the same", async ([key, value]) => {
    const prelude = `Object.defineProperty(process, "${key}", { value: ${JSON.stringify(value)} })`;
    expect(await rejections(prelude)).toEqual([null]);
  });
});
