import * as z from "zod";

/** A field that a result leaves out where the service has nothing for it. */
export const maybe = <Value>(shape: z.ZodType<Value>) => shape.nullish().transform((value) => value || undefined);

export const optionalText = maybe(z.string());
export const nameOf = maybe(z.object({ name: z.string() }).transform(({ name }) => name));

export const named = z.object({ id: z.string(), name: z.string() });
