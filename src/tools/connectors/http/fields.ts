import * as z from "zod";

/** An optional field of a reply. Null and empty values become undefined, so that the tool's result omits them. */
export const maybe = <Value>(shape: z.ZodType<Value>) => shape.nullish().transform((value) => value || undefined);

export const optionalText = maybe(z.string());
export const nameOf = maybe(z.object({ name: z.string() }).transform(({ name }) => name));

export const named = z.object({ id: z.string(), name: z.string() });
