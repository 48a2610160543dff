import context from "./context.js";
import list from "./list.js";
import pr from "./pr.js";
import start from "./start.js";
import sync from "./sync.js";

export default [start, list, sync, context, pr];
