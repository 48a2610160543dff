import { vi } from "vitest";
import { addRemote, withTasks } from "../tasks.js";
import { publishedSchema } from "./schemas.js";
import { connection, Refusal, standIn } from "./stand-in.js";

export const TOKEN = "a-token-for-github";
const REPO = "/repos/{owner}/{repo}";
const WEB = "https://github.com/acme/shop";
const user = { login: "reviewer" };
const now = () => new Date().toISOString();
const MISSING = { status: 404, json: { message: "Not Found" } };

function paged(all, { query, path }, wrap = (items) => items) {
  const size = Number(query.per_page ?? 30);
  const page = Number(query.page ?? 1);
  const link = `<https://elsewhere.invalid${path}?page=1>; rel="first", <https://elsewhere.invalid${path}?per_page=${size}&page=${page + 1}>; rel="next"`;
  return { json: wrap(all.slice((page - 1) * size, page * size)), headers: page * size < all.length ? { link } : {} };
}

/** GitHub's REST routes, backed by the real bare repository `remote`. Merges are made in `clone` and pushed. */
function routesOver(state, remote, clone, storage) {
  const { pulls, issues, comments, reviews, runs, statuses } = state;
  function current(pull) {
    if (pull.state === "open" && pull.head.repo.full_name === "acme/shop")
      pull.head.sha = remote.git("rev-parse", pull.head.ref);
    remote.git("update-ref", `refs/pull/${pull.number}/head`, pull.head.sha);
    return pull;
  }
  const ofPull = (handle) => (request) =>
    pulls[request.number - 1] ? handle(current(pulls[request.number - 1]), request) : MISSING;
  const files = (range) =>
    remote
      .git("diff", "--numstat", range)
      .split("\n")
      .map((line) => line.split("\t"))
      .map(([added, deleted, filename]) => ({
        filename,
        status: "modified",
        additions: Number(added),
        deletions: Number(deleted),
      }));
  const rangeOf = ({ base, head }) => `${base.ref}...${head.sha}`;
  const made = (list, fields) => list[list.push({ user, html_url: `${WEB}#${list.length}`, ...fields }) - 1];
  return {
    [`GET ${REPO}`]: () => ({
      json: { full_name: "acme/shop", default_branch: "main", private: true, html_url: WEB, allow_rebase_merge: false },
    }),
    [`GET ${REPO}/compare/{range}`]({ range }) {
      const [behind_by, ahead_by] = remote.git("rev-list", "--left-right", "--count", range).split("\t").map(Number);
      const commits = remote
        .git("log", "--format=%H\t%s", range.replace("...", ".."))
        .split("\n")
        .map((line) => line.split("\t"));
      return {
        json: {
          ahead_by,
          behind_by,
          html_url: WEB,
          files: files(range),
          commits: commits.map(([sha, message]) => ({ sha, commit: { message } })),
        },
      };
    },
    [`GET ${REPO}/pulls`]({ query, ...request }) {
      const fits = ({ state: own, head }) =>
        ["all", own].includes(query.state) &&
        [undefined, `${head.repo.full_name.split("/")[0]}:${head.ref}`].includes(query.head);
      return paged(pulls.filter(fits).map(current).toReversed(), { query, ...request });
    },
    [`POST ${REPO}/pulls`]({ body: { head, base, ...fields } }) {
      const known = remote.git("branch", "--format=%(refname:short)").split("\n");
      if (![head, base].every((branch) => known.includes(branch)))
        return {
          status: 422,
          json: { message: "Validation Failed", errors: [{ resource: "PullRequest", field: "head", code: "invalid" }] },
        };
      const number = pulls.length + 1;
      const side = (ref) => ({ ref, sha: remote.git("rev-parse", ref), repo: { full_name: "acme/shop" } });
      const own = {
        number,
        node_id: `PR_${number}`,
        html_url: `${WEB}/pull/${number}`,
        state: "open",
        created_at: now(),
        updated_at: now(),
      };
      return { status: 201, json: made(pulls, { ...own, head: side(head), base: side(base), ...fields }) };
    },
    [`GET ${REPO}/pulls/{number}`]: ofPull((pull, { headers }) =>
      headers.accept.endsWith("diff")
        ? { text: `${remote.git("diff", rangeOf(pull))}\n` }
        : {
            json: {
              ...pull,
              mergeable: state.undecided-- > 0 ? null : true,
              changed_files: 1,
              additions: 1,
              deletions: 0,
            },
          },
    ),
    [`PATCH ${REPO}/pulls/{number}`]: ofPull((pull, { body }) => ({ json: Object.assign(pull, body) })),
    [`GET ${REPO}/pulls/{number}/files`]: ofPull((pull, request) => paged(files(rangeOf(pull)), request)),
    [`PUT ${REPO}/pulls/{number}/merge`]: ofPull((pull, { body }) => {
      if (body.sha !== pull.head.sha || state.pushedMeanwhile)
        return { status: 409, json: { message: "Head branch was modified." } };
      clone.git("fetch", "--quiet", "origin", pull.base.ref, `refs/pull/${pull.number}/head`);
      clone.git("switch", "--quiet", "--detach", `origin/${pull.base.ref}`);
      clone.git("merge", "--quiet", "--squash", body.sha);
      clone.git("commit", "--quiet", `--message=${pull.title}`);
      clone.git("push", "--quiet", "origin", `HEAD:${pull.base.ref}`);
      Object.assign(pull, { state: "closed", merged_at: now() });
      return { json: { merged: true, sha: clone.git("rev-parse", "HEAD") } };
    }),
    [`GET ${REPO}/pulls/{number}/reviews`]: ofPull((_pull, request) => paged(reviews, request)),
    [`POST ${REPO}/pulls/{number}/reviews`]: ofPull((_pull, { body: { event, body = "", commit_id } }) => ({
      json: made(reviews, {
        body,
        commit_id,
        state: { APPROVE: "APPROVED", COMMENT: "COMMENTED" }[event] ?? "CHANGES_REQUESTED",
      }),
    })),
    [`GET ${REPO}/commits/{ref}/check-runs`]: (request) => paged(runs, request, (check_runs) => ({ check_runs })),
    [`GET ${REPO}/commits/{ref}/status`]: (request) =>
      paged(statuses, request, (items) => ({ state: "pending", statuses: items })),
    [`GET ${REPO}/actions/jobs/{job}/logs`]: () => ({
      status: 302,
      headers: { location: `${storage.url}/log` },
      text: "",
    }),
    [`GET ${REPO}/issues`]: (request) => paged(issues, request),
    [`POST ${REPO}/issues`]: ({ body }) => ({
      status: 201,
      json: made(issues, { number: issues.length + 100, state: "open", updated_at: now(), ...body }),
    }),
    [`GET ${REPO}/issues/{number}`]: ({ number }) => (issues[number - 100] ? { json: issues[number - 100] } : MISSING),
    [`GET ${REPO}/issues/{number}/comments`]: (request) => paged(comments, request),
    [`POST ${REPO}/issues/{number}/comments`]: ({ body }) => ({
      status: 201,
      json: made(comments, { created_at: now(), ...body }),
    }),
  };
}

function graphOver({ pulls, threads, runs }) {
  const author = { __typename: "User", ...user };
  function threadAt(id) {
    const thread = threads.find((each) => each.id === id);
    if (!thread) throw new Refusal(`Could not resolve to a node with the global id of '${id}'`);
    return thread;
  }
  const node = ({ said, ...thread }) => ({
    __typename: "PullRequestReviewThread",
    isOutdated: false,
    ...thread,
    pullRequest: { url: `${WEB}/pull/1` },
    comments: connection(said.map((body) => ({ author, body }))),
  });
  const drafting =
    (draft) =>
    ({ input }) => ({
      pullRequest: { isDraft: Object.assign(pulls[input.pullRequestId.slice(3) - 1], { draft }).draft },
    });
  const rollup = () =>
    runs.length > 0 ? { state: runs.some(({ conclusion }) => conclusion === "failure") ? "FAILURE" : "SUCCESS" } : null;
  return {
    repository: {
      pullRequest: () => ({
        reviewThreads: connection(threads.map(node)),
        commits: connection([{ commit: { statusCheckRollup: rollup() } }]),
      }),
    },
    node: ({ id }) => node(threadAt(id)),
    addPullRequestReviewThreadReply: ({ input }) => ({
      comment: { url: `${WEB}#r${threadAt(input.pullRequestReviewThreadId).said.push(input.body)}` },
    }),
    resolveReviewThread: ({ input }) => ({ thread: Object.assign(threadAt(input.threadId), { isResolved: true }) }),
    convertPullRequestToDraft: drafting(true),
    markPullRequestReadyForReview: drafting(false),
  };
}

/**
 * A trusted repository with a fake GitHub. Its remote's URL is acme/shop on GitHub, but git is redirected to a local
 * bare repository.
 */
export async function withGitHub(settings = "", files = {}) {
  const repository = await withTasks("", files);
  const { remote, teammate } = addRemote(repository);
  repository.git("remote", "set-url", "origin", "git@github.com:acme/shop.git");
  repository.git("config", `url.${remote.root}.insteadOf`, "git@github.com:acme/shop.git");
  const state = {
    pulls: [],
    issues: [],
    comments: [],
    reviews: [],
    threads: [],
    runs: [],
    statuses: [],
    undecided: 0,
    log: "",
  };
  const storage = await standIn({ routes: { "GET /log": () => ({ text: state.log }) } });
  const server = await standIn({
    routes: routesOver(state, remote, teammate, storage),
    spec: publishedSchema("api.github.com.json"),
    graph: graphOver(state),
    schema: publishedSchema("schema.json"),
    isAuthorized: ({ authorization }) => authorization === `token ${TOKEN}`,
  });
  vi.stubEnv("GH_TOKEN", TOKEN);
  repository.write(".git/info/exclude", "ai-workspace.local.toml\n");
  repository.write("ai-workspace.local.toml", `${settings}\n[github]\napi_url = "${server.url}"\n`);
  const addThread = (path, ...said) =>
    state.threads.push({ id: `T${state.threads.length}`, path, line: 1, isResolved: false, said });
  return { ...repository, ...server, state, storage, remote, teammate, addThread };
}
