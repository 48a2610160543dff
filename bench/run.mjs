// `npm run bench` runs every part, and `npm run bench -- start-up` runs one. The exit code is 1 if a target is missed.
import { availableParallelism, cpus } from "node:os";

const PARTS = [
  "start-up",
  "hook",
  "tool-hooks",
  "peers",
  "files",
  "checkpoints",
  "sandbox",
  "large-input",
  "tasks",
  "merge-queue",
  "servers",
  "openapi",
  "scaling",
  "console",
  "large-catalog",
  "search",
  "search-model",
];

const chosen = process.argv.length > 2 ? process.argv.slice(2) : PARTS;
const unknown = chosen.find((part) => !PARTS.includes(part));
if (unknown) {
  console.error(`There is no part "${unknown}". The parts: ${PARTS.join(", ")}.`);
  process.exit(2);
}

console.log(
  `Node ${process.version}, ${process.platform} ${process.arch}, ${availableParallelism()} cores, ${cpus()[0]?.model}`,
);
for (const part of chosen) {
  console.log(`\n${part}`);
  await (await import(`./${part}.mjs`)).default();
}
