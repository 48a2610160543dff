import list from "./list.js";
import logs from "./logs.js";
import start from "./start.js";
import stop from "./stop.js";
import wait from "./wait.js";

export default [start, wait, logs, stop, list];
