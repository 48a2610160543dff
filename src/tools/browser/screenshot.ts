import * as z from "zod";
import { MAX_IMAGE_BYTES } from "../../base/files/reading/view.js";
import { defineTool } from "../define.js";
import { elementAt } from "./chromium/element.js";
import { AT_MOST_ONE_TARGET, hasTarget, targetFields } from "./fields.js";
import { onPage } from "./on-page.js";

const CAPTURE_TIMEOUT_MS = 20_000;
/** Model APIs reject the whole request if it has an image that is wider or taller than this. */
const MAX_SIDE_PIXELS = 8000;

/** Reads the width and height from a PNG's header. */
const dimensionsOf = (png: Buffer) => ({ width: png.readUInt32BE(16), height: png.readUInt32BE(20) });

export default defineTool({
  name: "browser.screenshot",
  description: "Capture the web page, or one element, as an image that is also kept as an artifact.",
  effect: "read",
  traits: { checkout: "none", runsPrograms: false },
  input: z
    .strictObject({
      ...targetFields,
      fullPage: z.boolean().optional().describe("All of the page, not only what is in view."),
      name: z.string().min(1).max(200).optional().describe("The artifact's."),
    })
    .refine(...AT_MOST_ONE_TARGET),
  example: { name: "checkout.png" },
  keywords: "picture rendered",
  timeout: 30,
  run: (input, context) =>
    onPage(context, async (page) => {
      const options = { timeout: CAPTURE_TIMEOUT_MS, signal: context.signal };
      const png = hasTarget(input)
        ? await (await elementAt(page, input)).screenshot(options)
        : await page.screenshot({ ...options, fullPage: input.fullPage ?? false });
      const name = context.mask(input.name ?? "screenshot.png");
      const { id } = await context.store.artifacts.save({ name, kind: "saved", task: context.task }, png);
      const dimensions = dimensionsOf(png);
      const fits = png.length <= MAX_IMAGE_BYTES && Math.max(dimensions.width, dimensions.height) <= MAX_SIDE_PIXELS;
      if (fits) context.attach({ type: "image", mimeType: "image/png", data: png.toString("base64") });
      return {
        artifactId: id,
        ...dimensions,
        ...(!fits && { warnings: ["It is too large to show. Capture one element, or leave out fullPage."] }),
      };
    }),
});
