import { comment, create, update } from "./changes.js";
import { projects, search, teams, view } from "./reads.js";

export default [search, view, create, update, comment, teams, projects];
