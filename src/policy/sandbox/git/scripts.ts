import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../../base/files/atomic.js";
import { sha256 } from "../../../base/hash.js";
import { userStateFolder } from "../../../base/state-folders.js";

const HOOKS = `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg
  post-commit pre-rebase post-checkout post-merge pre-push pre-auto-gc post-rewrite post-index-change`;

/** The start of a shell command that runs a program in the sandbox. Its variables come from `confinedGit`. */
export const CONFINED = '"$TOOLCRIB_NODE" "$TOOLCRIB_DIST/library/confined.js"';

const RUN_HOOK = `hook=$TOOLCRIB_HOOKS/\${0##*/}
# Git passes its settings on to submodules, which these hooks are not for.
[ -n "$TOOLCRIB_HOOKS" ] && [ -x "$hook" ] && [ . -ef "$TOOLCRIB_ROOT" ] || exit 0`;

/** Git shows this hook every change to a ref, and makes none if it fails. */
const GUARD_REFS = `updates=$(cat)
if [ "$1" = prepared ] && [ -n "$TOOLCRIB_REFS" ]; then
  echo "$updates" | while read -r _old _new ref; do
    case $ref in refs/*) ;; *) continue ;; esac
    set -f
    for allowed in $TOOLCRIB_REFS; do case $ref in $allowed) continue 2 ;; esac; done
    echo "toolcrib: in the sandbox, git may not change $ref. Only the task's own branch can move." >&2
    exit 1
  done || exit 1
fi`;

/**
 * Stands in for git on the sandbox's PATH. It starts the real git at once for another repository and for a plain read, since
 * asking the broker takes as long as starting Node.
 */
const GIT = `needs_broker() {
  while :; do
    case $1 in
      -C) cd "$2" 2>/dev/null && shift 2 || return 1 ;;
      -c) shift 2 || return 1 ;;
      -*) shift ;;
      *) break ;;
    esac
  done
  cd -P . 2>/dev/null
  case $PWD/ in "$TOOLCRIB_ROOT"/*) ;; *) return 1 ;; esac
  case $* in *stash*) return 0 ;; esac
  case " $TOOLCRIB_GIT_LOCAL " in *" $1 "*) return 1 ;; esac
  [ -n "$1" ]
}
# A project's install often sets what the main checkout has set already, such as core.hooksPath. That needs no write.
is_set() {
  [ "$1" = config ] && shift || return 1
  [ "$1" != --local ] || shift
  [ $# = 2 ] && [ -n "$2" ] && [ "$1" = "\${1#-}" ] && [ "$("$TOOLCRIB_GIT" config --local --get "$1" 2>/dev/null)" = "$2" ]
}
is_set "$@" && exit 0
(needs_broker "$@") || exec "$TOOLCRIB_GIT" "$@"
NODE_OPTIONS= NODE_EXTRA_CA_CERTS= exec "$TOOLCRIB_NODE" "$TOOLCRIB_DIST/workers/git-client.cjs" "$@"`;

const SCRIPTS = {
  ...Object.fromEntries(
    HOOKS.split(/\s+/).map((name) => [`hooks/${name}`, `${RUN_HOOK}\nexec ${CONFINED} run "$hook" "$@"`]),
  ),
  "hooks/reference-transaction": `${GUARD_REFS}\n${RUN_HOOK}\necho "$updates" | ${CONFINED} run "$hook" "$@"`,
  // The last file shows that the folder is complete.
  "bin/git": GIT,
};
const VERSION = sha256(JSON.stringify(SCRIPTS)).slice(0, 12);

/** The folder with `bin/git` and `hooks/`. The scripts are the same for all repositories, and are written on first use. */
export function scriptsFolder(): string {
  const folder = join(userStateFolder(), "git-scripts", VERSION);
  if (existsSync(join(folder, "bin/git"))) return folder;
  for (const [name, script] of Object.entries(SCRIPTS))
    writeAtomically(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o700 });
  return folder;
}
