import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const MERMAID = "node_modules/@mermaid-js/tiny";

/** Writes dist/THIRD_PARTY_NOTICES.txt, with the licence of every package that has code in the bundles. */
export function writeNotices(inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const notices = [...folders, MERMAID].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8").trim() : ""}\n`;
  });
  notices.push(
    // Mermaid comes as one bundle, without the licences of the libraries inside it.
    readFileSync("src/tools/design/pages/mermaid-notices.txt", "utf8"),
    "ONNX Runtime is copyright Microsoft Corporation, under the MIT License as given above. The notices of the libraries in its WebAssembly\nbuild are at https://github.com/microsoft/onnxruntime/blob/main/ThirdPartyNotices.txt.\n",
    "The word vectors that search uses were generated with sentence-transformers/all-MiniLM-L6-v2 (Apache-2.0),\nfor words from the vocabulary of openai-community/gpt2 (MIT).\n",
  );
  writeFileSync("dist/THIRD_PARTY_NOTICES.txt", notices.join(`\n${"-".repeat(80)}\n\n`));
}
