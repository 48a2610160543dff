import { lazy } from "../../base/waiting.js";
import type { Skill } from "../../catalog/skills.js";
import type { Task } from "../../store/work.js";
import { readBranches, streamNames } from "../../tasks/branches.js";
import { openTasks } from "../../tasks/lookup.js";
import type { TaskServices } from "../../tasks/services.js";
import { type Overlap, overlapsAmong } from "../../tasks/status/overlaps.js";
import { streamContext } from "../../tasks/status/stream-context.js";
import { resourcesOf } from "../../tasks/status/task-status.js";
import { commandsOf, verifyChecks } from "../../tasks/verification/detect.js";
import { pythonVariables } from "../../tasks/worktree/python.js";
import { type Section, singleLine } from "./layout.js";

const MAX_STREAMS = 3;
const MAX_LISTED = 5;

const overlapLines = (overlaps: Overlap[]) =>
  overlaps
    .slice(0, MAX_LISTED)
    .map(({ file, tasks }) => singleLine(`- Overlap: ${file} is changed by ${tasks.join(", ")}`));

function resourceLines(taskServices: TaskServices, task: Task): string[] {
  const { ports, processes } = resourcesOf(taskServices, task);
  const variables = ["TOOLCRIB_PORT", ...Object.keys(taskServices.settings.tasks.env)].join(", ");
  return [
    ...(ports.length > 0
      ? [
          singleLine(
            `Its ports: ${ports.join(", ")}. Run servers with process.start. Its commands get ${variables}.`,
            300,
          ),
        ]
      : []),
    ...processes.map(({ name, addresses = [] }) => singleLine(`- Running: ${[name, ...addresses].join(" ")}`)),
  ];
}

/** Says up front what the sandbox reaches, so that an agent does not ask to leave it for an install. */
function networkLines({ settings: { sandbox } }: TaskServices): string[] {
  if (process.platform === "win32" || sandbox.mode === "off" || sandbox.network) return [];
  const reach = sandbox.network === false ? "no network" : "package registries";
  return [
    `Code runs in a sandbox, with ${reach}. If a reply has \`blocked\`, repeat the call with those as \`hosts\`.`,
  ];
}

async function streamSections(
  taskServices: TaskServices,
  task: Task | undefined,
  open: Task[],
  findOverlaps: () => Promise<Overlap[]>,
): Promise<Section[]> {
  const branches = await readBranches(taskServices);
  const busy = (name: string) => open.filter(({ stream }) => stream === name).length;
  const names = streamNames(branches)
    .filter((name) => !task || name === task.stream)
    .sort((a, b) => busy(b) - busy(a));
  const sections = names.slice(0, MAX_STREAMS).map(async (name, index): Promise<Section> => {
    const stream = await streamContext(taskServices, branches, name, findOverlaps);
    const { base, ahead, behind, decisions, recentMerges, overlaps } = stream;
    const merged = recentMerges.map(({ title }) => title).join("; ");
    const lines = [
      `${ahead} commits ahead of ${base}, ${behind} behind.`,
      ...overlapLines(task ? [] : overlaps),
      ...decisions.map(({ title, text }) => singleLine(`- Decided: ${title ? `${title}: ` : ""}${text}`, 300)),
      ...(recentMerges.length > 0 ? [singleLine(`Merged lately: ${merged}`, 300)] : []),
      ...(index === MAX_STREAMS - 1 && names.length > MAX_STREAMS ? ["Other streams: stream.list."] : []),
    ];
    return {
      title: `Stream ${singleLine(name, 60)}`,
      lines,
      minBytes: task ? 800 : 300,
      rank: 3,
      more: () => `More: stream.context {"name":"${singleLine(name, 100)}"}.`,
    };
  });
  return Promise.all(sections);
}

/** The sections about the current task, the relevant streams, and the other open tasks. */
export async function workSections(taskServices: TaskServices, task: Task | undefined): Promise<Section[]> {
  const open = await openTasks(taskServices);
  const notes = task ? await taskServices.store.notes.list([{ scope: "task", subject: task.id }]) : [];
  const findOverlaps = lazy(() => overlapsAmong(taskServices, open));
  const overlaps = task ? (await findOverlaps()).filter(({ tasks }) => tasks.includes(task.id)) : [];
  const own = task
    ? [
        singleLine(`${task.id}: ${task.title}`, 300),
        `It ${taskServices.settings.tasks.local_merge ? "merges into" : "lands by pull request, in"} ${task.target}.`,
        ...(task.elsewhere
          ? [`It is on the machine ${task.elsewhere}. task.resume takes it over.`]
          : [...resourceLines(taskServices, task), ...networkLines(taskServices)]),
        ...overlapLines(overlaps),
        ...notes.map(({ text }) => singleLine(`- Note: ${text}`, 300)),
      ]
    : [];
  const others = open
    .filter(({ id }) => id !== task?.id)
    .map(({ id, title, stream, elsewhere }) =>
      singleLine(
        `- ${id}: ${singleLine(title, 80)}${stream ? ` (${stream})` : ""}${elsewhere ? `, on ${elsewhere}` : ""}`,
      ),
    );
  const required =
    taskServices.settings.tasks.required && !task
      ? ["Every change here needs a task: task.start one, or task.resume."]
      : [];
  return [
    { title: "Your task", lines: own, minBytes: 700, rank: 0, more: () => "More: task.current and context.list." },
    ...(await streamSections(taskServices, task, open, findOverlaps).catch(() => [])),
    {
      title: task ? "Other open tasks" : "Open tasks",
      lines: [...required, ...others],
      minBytes: 400,
      rank: 4,
      more: () => "The rest: task.list.",
    },
  ];
}

/** Says how the project's tests are run, which an agent would otherwise find out by trial and error. */
export function checksSection({ settings, repository: { main } }: TaskServices, root: string): Section {
  const commands = commandsOf(verifyChecks(settings, main, root));
  const lines = [
    commands.length > 0
      ? singleLine(`verify runs: ${commands.join("; ")}`, 300)
      : "None are configured or detected, so run the tests yourself.",
    ...(pythonVariables(main, root).TOOLCRIB_PYTHON
      ? [
          `In commands, "$TOOLCRIB_PYTHON" is the virtual environment's Python; a task without one borrows the main checkout's.`,
        ]
      : []),
  ];
  return { title: "Checks", lines, minBytes: 300, rank: 3, more: () => "verify with dryRun lists them." };
}

export function skillsSection(skills: Skill[]): Section {
  return {
    title: "Skills",
    lines: skills.map(({ name, description }) => singleLine(`- ${name}: ${description}`, 220)),
    minBytes: 450,
    rank: 4,
    more: () => "The rest: skills.list.",
  };
}
