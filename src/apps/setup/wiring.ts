import { join } from "node:path";
import { errnoOf, messageOf } from "../../base/errors.js";
import type { Problem } from "../../base/formats/small-text.js";
import type { Repository } from "../../base/git/repository.js";
import { stateFolder } from "../../base/state-folders.js";
import { TOOLS_FILE } from "../../catalog/discovery/cli-tool.js";
import type { Host, Piece, Project } from "../../hosts/host.js";
import { HOSTS } from "../../hosts/hosts.js";
import { type Draft, Drafts } from "./drafts.js";
import type { Editor } from "./editors/editor.js";
import { editorFor } from "./editors/editors.js";
import { readBlock, writeBlock } from "./editors/marked-block.js";
import { UneditableFile } from "./editors/uneditable-file.js";
import { type GitView, gitView } from "./git-view.js";
import { Receipt } from "./receipt.js";
import { schemaPath } from "./schemas.js";

const EXCLUDE_MARKERS = { begin: "# toolcrib init --local: begin", end: "# toolcrib init --local: end" };

/** Content that `init` puts in a file: a piece of a host's wiring, or a file of toolcrib's own such as a schema. */
export type Placement = Omit<Piece, "role">;

export const everyFileOf = ({ file, localFiles = [], otherFiles = [] }: Placement) => [
  ...new Set([file, ...localFiles, ...otherFiles]),
];

/** Plans the file changes that connect agent hosts to toolcrib, or disconnect them. Nothing is written until `save`. */
export class Wiring {
  readonly drafts: Drafts;
  readonly receipt: Receipt;
  /** Files that were left untouched, and why. */
  readonly problems: Problem[] = [];
  readonly #shared: string[] = [];
  readonly #uneditable = new Set<Draft>();

  private constructor(
    private readonly repository: Repository,
    readonly project: Project,
    private readonly local: boolean,
    readonly git: GitView,
  ) {
    this.drafts = new Drafts(repository.root);
    this.receipt = new Receipt(stateFolder(repository));
  }

  static async plan(repository: Repository, project: Project, { local = false } = {}): Promise<Wiring> {
    const files = HOSTS.flatMap((host) => host.pieces(project)).flatMap(everyFileOf);
    return new Wiring(repository, project, local, await gitView(repository, [TOOLS_FILE, ...files], local));
  }

  /** Runs `action` on a file's draft. If the file cannot be edited safely, records a problem and returns undefined. */
  edit<T>(file: string, action: (draft: Draft) => T, options?: { anywhere: boolean }): T | undefined {
    let draft: Draft | undefined;
    try {
      draft = this.drafts.open(file, options);
      return this.#uneditable.has(draft) ? undefined : action(draft);
    } catch (error) {
      if (!(error instanceof UneditableFile)) throw error;
      // A file takes several pieces. If one does not fit, it gets none.
      if (draft) this.#uneditable.add(Object.assign(draft, { after: draft.before }));
      const known = this.problems.some((problem) => problem.file === file);
      if (!known) this.problems.push(error.toProblem(file, "Mend it, and run toolcrib init again."));
      return undefined;
    }
  }

  /** With `--local`, a file may be changed only if the change would not show in `git status`. */
  mayChange(file: string): boolean {
    return (
      !this.local ||
      this.edit(file, (draft) => !this.git.visible.has(file) && !this.git.visible.has(draft.file)) === true
    );
  }

  #editor({ content }: Placement, file: string): Editor {
    const hasClaudeMd =
      /\S/.test(this.project.read("CLAUDE.md")) && !this.project.read("CLAUDE.md").includes("AGENTS.md");
    return editorFor(content, file, { hasClaudeMd });
  }

  /** The files whose drafts contain `placement`. */
  filesWith(placement: Placement, among = everyFileOf(placement)): string[] {
    return among.filter(
      (file) =>
        this.project.exists(file) && this.edit(file, ({ after = "" }) => this.#editor(placement, file).has(after)),
    );
  }

  /** Why the copy of `placement` in `file` may not work. For example, "is switched off". */
  concernIn(file: string, placement: Placement): string | undefined {
    return this.edit(file, ({ after = "" }) => this.#editor(placement, file).concern?.(after));
  }

  /**
   * A host counts as wired if its hook is present, because hosts can share a server entry and instructions. For a host
   * without a hook, its first piece decides.
   */
  isWired(host: Host): boolean {
    const pieces = host.pieces(this.project);
    const mark = pieces.find(({ role }) => role === "hook") ?? pieces[0];
    return mark !== undefined && this.filesWith(mark).length > 0;
  }

  addTo(file: string, placement: Placement): void {
    this.edit(file, (draft) => {
      const editor = this.#editor(placement, file);
      const before = draft.before ?? "";
      const text = draft.after ?? "";
      const edited = editor.add(text);
      // Record which parts of the file were the user's, for `--remove`. Skip this if `init` has already edited the
      // file, here or in a teammate's clone, because its additions would be recorded as the user's.
      if (!before.includes("toolcrib") || !this.project.exists(schemaPath("agent-tools"))) {
        const found = editor.containers?.(before).map(String) ?? [];
        this.receipt.set(draft.before !== undefined, "existed", draft.absolute);
        this.receipt.set(before.trim() !== "", draft.absolute);
        for (const path of editor.containers?.(edited) ?? [])
          this.receipt.set(found.includes(String(path)), draft.absolute, ...path);
      }
      if (edited !== text) draft.after = edited;
    });
  }

  /**
   * Marks `file` as one to commit, so that `updateExcludes` stops hiding it if an earlier `--local` hid it from git.
   */
  share(file: string): void {
    if (!this.local) this.#shared.push(`/${file}`);
  }

  /** Adds `placement` to the first of its files that may be changed. Returns false if `--local` rules them all out. */
  add(placement: Placement): boolean {
    const candidates = this.local ? (placement.localFiles ?? [placement.file]) : [placement.file];
    const file = candidates.find((candidate) => this.mayChange(candidate));
    if (file !== undefined) this.addTo(file, placement);
    this.share(placement.file);
    return file !== undefined || candidates.length === 0 || this.filesWith(placement).length > 0;
  }

  remove(placement: Placement, spared: string[] = []): void {
    const keep = spared.map((file) => this.edit(file, (draft) => draft));
    for (const file of this.filesWith(placement).filter((candidate) => this.mayChange(candidate))) {
      this.edit(file, (draft) => {
        if (keep.includes(draft)) return;
        const edited = this.#editor(placement, file).remove(draft.after ?? "", (path) =>
          this.receipt.has(draft.absolute, ...path),
        );
        draft.after = edited === "" && !this.receipt.has("existed", draft.absolute) ? undefined : edited;
      });
    }
  }

  /** Removes these hosts' wiring, except for the pieces that they share with a host that stays wired. */
  unwire(hosts: Host[]): void {
    const staying = HOSTS.filter((host) => !hosts.includes(host) && this.isWired(host)).flatMap((host) =>
      host.pieces(this.project),
    );
    for (const piece of hosts.flatMap((host) => host.pieces(this.project))) {
      const shared = staying
        .filter(({ role }) => role === piece.role)
        .flatMap(({ file, localFiles = [] }) => [file, ...localFiles]);
      this.remove(piece, shared);
    }
  }

  /**
   * Updates toolcrib's block in .git/info/exclude, which applies to this clone only. Adds the files that `--local`
   * creates, and drops the files that are being unwired or are meant to be committed.
   */
  updateExcludes({ removing = false } = {}): void {
    if (!this.repository.git) return;
    const patterns = (wanted: (draft: Draft) => boolean) =>
      this.drafts
        .changed()
        .filter(wanted)
        .map(({ file }) => `/${file}`);
    const created = this.local ? patterns(({ before }) => before === undefined) : [];
    const dropped = [...patterns(({ file }) => removing && !this.git.inOtherWorktree(file)), ...this.#shared];
    const update = (draft: Draft) => {
      const lines = new Set(
        [...(readBlock(draft.after ?? "", EXCLUDE_MARKERS) ?? []), ...created].filter(
          (line) => !dropped.includes(line),
        ),
      );
      if (draft.after !== undefined || lines.size > 0)
        draft.after = writeBlock(draft.after ?? "", EXCLUDE_MARKERS, [...lines]);
    };
    this.edit(join(this.repository.git.commonDir, "info", "exclude"), update, { anywhere: true });
  }

  /** Writes the changed drafts, and returns the ones that were written. A failed write is recorded as a problem. */
  save(): Draft[] {
    this.receipt.save();
    const saved: Draft[] = [];
    // Write in reverse order, so that info/exclude comes first. A failure part way then leaves `git status` clean.
    for (const draft of this.drafts.changed().toReversed()) {
      try {
        this.drafts.save(draft);
        saved.unshift(draft);
      } catch (error) {
        const message = `It could not be written (${errnoOf(error) ?? messageOf(error)}).`;
        const fix = "Check its folder, and run toolcrib init again.";
        this.problems.push({ file: draft.file, message, fix, severity: "error" });
      }
    }
    return saved;
  }
}
