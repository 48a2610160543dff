import click from "./click.js";
import close from "./close.js";
import errors from "./errors.js";
import evaluate from "./evaluate.js";
import fill from "./fill.js";
import open from "./open.js";
import press from "./press.js";
import screenshot from "./screenshot.js";
import select from "./select.js";
import snapshot from "./snapshot.js";
import wait from "./wait.js";

export default [open, snapshot, click, fill, press, select, wait, evaluate, screenshot, errors, close];
