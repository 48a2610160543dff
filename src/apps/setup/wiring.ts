import { join } from "node:path";
import { errnoOf, messageOf } from "../../base/errors.js";
import type { Problem } from "../../base/formats/typed-file.js";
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

/** A piece, or a file of toolcrib's own that belongs to no host. */
export type Placement = Omit<Piece, "role">;

export const everyFileOf = ({ file, localFiles = [], otherFiles = [] }: Placement) => [
  ...new Set([file, ...localFiles, ...otherFiles]),
];

/** Works out what wiring or unwiring hosts changes. Nothing is written before `save`. */
export class Wiring {
  readonly drafts: Drafts;
  readonly receipt: Receipt;
  /** Files that were left untouched, and why. */
  readonly problems: Problem[] = [];
  readonly #shared: string[] = [];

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

  /** Runs `action` on a file's draft. If the file cannot be understood, that becomes a problem instead. */
  edit<T>(file: string, action: (draft: Draft) => T, options?: { anywhere: boolean }): T | undefined {
    try {
      return action(this.drafts.open(file, options));
    } catch (error) {
      if (!(error instanceof UneditableFile)) throw error;
      const known = this.problems.some((problem) => problem.file === file);
      if (!known) this.problems.push(error.toProblem(file, "Mend it, and run toolcrib init again."));
      return undefined;
    }
  }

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

  /** The files that hold `placement` now. */
  filesWith(placement: Placement, among = everyFileOf(placement)): string[] {
    return among.filter(
      (file) =>
        this.project.exists(file) && this.edit(file, ({ after = "" }) => this.#editor(placement, file).has(after)),
    );
  }

  /** Why what `file` holds of `placement` may not work. */
  concernIn(file: string, placement: Placement): string | undefined {
    return this.edit(file, ({ after = "" }) => this.#editor(placement, file).concern?.(after));
  }

  /** A host's hook is its own, where its server entry and its instructions may be another's too. */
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
      // What an earlier init wrote, here or in a teammate's clone, is not the user's own.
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

  /** Notes that `file` is meant for everyone, though an earlier `--local` may have hidden it from git. */
  share(file: string): void {
    if (!this.local) this.#shared.push(`/${file}`);
  }

  /** Returns false where `--local` leaves no file to put it in. */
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

  /** Takes out what these hosts have, except what a host that stays wired shares with them. */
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

  /** Has git ignore, for this person alone, the files that `--local` creates, and forget those that are no longer ours. */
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

  /** Writes what it can, and returns those drafts. A file that cannot be written becomes a problem. */
  save(): Draft[] {
    this.receipt.save();
    const saved: Draft[] = [];
    // The exclusions come last in the plan and first here, so that a failure leaves nothing showing in git status.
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
