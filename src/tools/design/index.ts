import publish from "./publish.js";

export default [publish];
