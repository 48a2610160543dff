/** The built-in tools, by the first part of their names. A family's code loads on the first call to one of them. */
export const FAMILIES = {
  fs: () => import("./fs/index.js"),
  shell: () => import("./shell/index.js"),
  process: () => import("./process/index.js"),
  git: () => import("./git/index.js"),
  task: () => import("./task/index.js"),
  stream: () => import("./stream/index.js"),
  context: () => import("./context/index.js"),
  verify: () => import("./verify/index.js"),
  review: () => import("./review/index.js"),
  skills: () => import("./skills/index.js"),
  tools: () => import("./tools/index.js"),
  artifact: () => import("./artifact/index.js"),
  trace: () => import("./trace/index.js"),
  approval: () => import("./approval/index.js"),
  call: () => import("./call/index.js"),
};
