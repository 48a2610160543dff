import { readFileSync } from "node:fs";
import { packagePath } from "../../../base/package.js";

/**
 * The page script that draws the diagrams, and redraws them when the colour scheme changes. A diagram with an error is
 * shown as source, with Mermaid's message.
 */
const DRAW = `
const dark = matchMedia("screen and (prefers-color-scheme: dark)");
const diagrams = [...document.querySelectorAll(".diagram")].map((place) => [place, place.firstChild]);
let drawn = 0;
async function draw() {
  const { fontFamily } = getComputedStyle(document.body);
  const theme = dark.matches ? "dark" : "neutral";
  mermaid.initialize({ startOnLoad: false, securityLevel: "strict", suppressErrorRendering: true, theme, fontFamily });
  for (const [place, source] of diagrams) {
    try {
      place.innerHTML = (await mermaid.render("diagram_" + drawn++, source.textContent)).svg;
      // On a phone, a wide diagram scrolls rather than shrinks past reading.
      const svg = place.firstElementChild;
      svg.style.minWidth = Math.min(svg.viewBox.baseVal.width * 0.65, 720) + "px";
    } catch (error) {
      const note = Object.assign(document.createElement("p"), { className: "quiet", textContent: error.message });
      place.replaceChildren(source, note);
    }
  }
}
dark.addEventListener("change", draw);
draw();`;

/** Mermaid needs a browser to measure text, so the page carries the library and draws its own diagrams. */
export const diagramScripts = (): string[] => [
  readFileSync(packagePath("dist", "library", "mermaid.txt"), "utf8"),
  DRAW,
];
