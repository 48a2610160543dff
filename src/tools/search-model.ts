import { SearchModel } from "../catalog/embeddings/search-model.js";
import type { CheckoutContext } from "./tool-context.js";

/** The portal's access to the model, which the searches for tools, skills and notes share. */
export const searchModelOf = (context: CheckoutContext): SearchModel =>
  context.resource("search model", () => new SearchModel());
