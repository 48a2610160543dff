import * as z from "zod";

export const forceInput = (does: string) =>
  z.strictObject({ force: z.boolean().optional().describe(`Asks the user to let it ${does}.`) });
