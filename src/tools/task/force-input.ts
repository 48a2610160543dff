import * as z from "zod";
import { sandboxInput } from "../sandbox-input.js";

export const forceInput = (does: string) =>
  z.strictObject({ force: z.boolean().optional().describe(`Asks the user to let it ${does}.`), ...sandboxInput });
