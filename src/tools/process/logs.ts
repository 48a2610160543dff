import * as z from "zod";
import { byteLength, head, tail } from "../../base/text.js";
import { poll } from "../../base/waiting.js";
import { readLog } from "../../tasks/processes/log.js";
import { presentProcess } from "../../tasks/processes/processes.js";
import { processesOf } from "../../tasks/worktree/workplace.js";
import { defineTool } from "../define.js";
import { afterInput, nameInput } from "./named.js";

/** Bytes left free for the rest of the envelope, so that the pipeline does not have to truncate the text. */
const ENVELOPE_BYTES = 1500;

export default defineTool({
  name: "process.logs",
  description: "Show the latest output of a background process, or follow it from a cursor.",
  effect: "read",
  traits: { checkout: "state", runsPrograms: false },
  input: z.strictObject({
    name: nameInput,
    lines: z.int().min(1).max(10_000).default(200).describe("The most lines."),
    after: afterInput,
    wait: z.number().min(0).max(45).default(0).describe("With after, the seconds to wait for new output."),
  }),
  example: { name: "web" },
  notes: "Both streams are in it. At least the last 1 MiB is kept; skippedBytes counts what a cursor has missed.",
  keywords: "dev server tail console printed errors stdout",
  async run({ name, lines, after, wait }, { taskServices, workplace, signal, settings }) {
    const processes = processesOf(taskServices, workplace);
    const deadline = Date.now() + wait * 1000;
    const check = () => {
      const found = processes.get(name);
      const excerpt = readLog(found.folder, after);
      return excerpt.text || found.state !== "running" || Date.now() >= deadline ? { found, ...excerpt } : undefined;
    };
    const { found, text: whole, start, end } = await poll(check, signal);
    const all = whole.match(/[^\n]*\n|[^\n]+/g) ?? [];
    const room = settings.limits.result_bytes - ENVELOPE_BYTES;
    if (after === undefined)
      return { ...presentProcess(found), cursor: end, text: tail(all.slice(-lines).join(""), room) };
    const text = head(all.slice(0, lines).join(""), room);
    const cursor = start + byteLength(text);
    return {
      ...presentProcess(found),
      cursor,
      ...(cursor < end && { more: true }),
      ...(start > after && { skippedBytes: start - after }),
      text,
    };
  },
});
