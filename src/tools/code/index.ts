import run from "./run.js";

export default [run];
