import * as z from "zod";
import { startStream } from "../../tasks/merging/streams.js";
import { defineTool } from "../define.js";

export default defineTool({
  name: "stream.start",
  description: "Start a long-lived branch that tasks merge into.",
  effect: "write",
  traits: { managesTasks: true, checkout: "none" },
  input: z.strictObject({ name: z.string().min(1).max(100) }),
  example: { name: "billing" },
  notes: "Its branch is stream/NAME. Starting one that exists joins it.",
  keywords: "epic initiative integration shared large feature many agents",
  run: ({ name }, { taskServices }) => startStream(taskServices, name),
});
