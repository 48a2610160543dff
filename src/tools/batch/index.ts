import batch from "./batch.js";

export default [batch];
