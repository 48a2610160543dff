// Remakes docs/console.png. Given a folder, it also puts every view there: light, dark, and at a phone's width.
// It uses Google Chrome, or the program that CHROMIUM names.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { startConsole } from "../bench/client.mjs";
import { BIN, CLEAN_ENV, makeRepository } from "../bench/measure.mjs";
import { playScene } from "./console-scene.mjs";

const [folder] = process.argv.slice(2);
const README_PICTURE = fileURLToPath(new URL("../docs/console.png", import.meta.url));
const PAGE_OPTIONS = {
  light: { viewport: { width: 1360, height: 820 } },
  dark: { viewport: { width: 1360, height: 820 }, colorScheme: "dark" },
  phone: { viewport: { width: 390, height: 820 } },
};

const root = join(makeRepository(), "..", "storefront");
const people = ["AUTHOR", "COMMITTER"].flatMap((role) => [
  [`GIT_${role}_NAME`, "Agent"],
  [`GIT_${role}_EMAIL`, "agent@example.com"],
]);
const scene = await playScene(BIN, root, { ...CLEAN_ENV, ...Object.fromEntries(people), TOOLCRIB_TRUST: "1" });
const server = await startConsole(root, { TOOLCRIB_TRUST: "1" });
const browser = await chromium.launch(
  process.env.CHROMIUM ? { executablePath: process.env.CHROMIUM } : { channel: "chrome" },
);

async function takeScreenshots(options, pictures) {
  const page = await browser.newPage(options);
  page.on("console", (message) => message.type() === "error" && console.error(message.text()));
  page.on("pageerror", console.error);
  await page.goto(server.link);
  await page.getByText("Live", { exact: true }).waitFor();
  for (const [path, route] of pictures) {
    await page.evaluate((hash) => location.assign(hash), `#/${route}`);
    // Wait for an approval's buttons to become enabled, and for diagrams to be drawn.
    await page.waitForTimeout(1200);
    await page.getByText("Loading…").first().waitFor({ state: "hidden" });
    await page.screenshot({ path });
  }
  await page.close();
}

try {
  await takeScreenshots({ viewport: { width: 1280, height: 760 }, deviceScaleFactor: 1.25 }, [
    [README_PICTURE, scene.routes.review],
  ]);
  if (folder) mkdirSync(folder, { recursive: true });
  for (const [name, options] of folder ? Object.entries(PAGE_OPTIONS) : [])
    await takeScreenshots(
      options,
      Object.entries(scene.routes).map(([view, route]) => [join(folder, `${view}-${name}.png`), route]),
    );
} finally {
  await Promise.all([browser.close(), server.stop(), scene.end()]);
}
