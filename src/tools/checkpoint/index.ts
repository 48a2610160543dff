import diff from "./diff.js";
import list from "./list.js";
import restore from "./restore.js";

export default [list, diff, restore];
