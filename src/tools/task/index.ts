import adopt from "./adopt.js";
import cleanup from "./cleanup.js";
import current from "./current.js";
import finish from "./finish.js";
import handoff from "./handoff.js";
import list from "./list.js";
import merge from "./merge.js";
import pr from "./pr.js";
import push from "./push.js";
import report from "./report.js";
import resume from "./resume.js";
import start from "./start.js";
import sync from "./sync.js";

export default [start, list, current, sync, push, pr, merge, finish, cleanup, handoff, resume, adopt, report];
