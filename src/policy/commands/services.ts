import { type Classification, type Classifier, DESTRUCTIVE, PUBLISH, UNFAMILIAR } from "./classification.js";
import { texts } from "./word.js";

/**
 * Words that come before the real subcommand, as in `docker image push`, `yarn npm publish`, `cargo +nightly publish`.
 */
const GROUPS = /^(image|manifest|compose|npm|\+.*)$/;

function bySubcommand(classifications: Record<string, Classification>): Classifier {
  const table = new Map(Object.entries(classifications));
  return (args) => {
    const words = texts(args);
    for (const [index, word] of words.entries()) {
      const classification = table.get(word);
      if (classification) return { ...classification, canonical: words.slice(index) };
      // The word after an option may be that option's value, so keep looking for the subcommand.
      const mayBeValue = /^-[^=]*$/.test(words[index - 1] ?? "");
      if (!word.startsWith("-") && !mayBeValue && !GROUPS.test(word)) break;
    }
    return UNFAMILIAR;
  };
}

const registry = bySubcommand({ publish: PUBLISH, unpublish: DESTRUCTIVE, deprecate: PUBLISH, yank: PUBLISH });
const pushing = bySubcommand({ push: PUBLISH });
const infrastructure = bySubcommand({ apply: DESTRUCTIVE, destroy: DESTRUCTIVE });
const containers: Classifier = (args) =>
  args.some(({ text }) => /^--push(=true)?$/.test(text)) ? PUBLISH : pushing(args);

/** Programs that act on a registry or on infrastructure. */
export const SERVICES: Record<string, Classifier> = {
  npm: registry,
  pnpm: registry,
  yarn: registry,
  bun: registry,
  cargo: registry,
  poetry: registry,
  uv: registry,
  twine: bySubcommand({ upload: PUBLISH }),
  gem: pushing,
  docker: containers,
  podman: containers,
  terraform: infrastructure,
  tofu: infrastructure,
  kubectl: bySubcommand({ delete: DESTRUCTIVE }),
  helm: bySubcommand({ uninstall: DESTRUCTIVE, delete: DESTRUCTIVE, push: PUBLISH }),
};
