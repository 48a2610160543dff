import { mkdirSync, symlinkSync } from "node:fs";
import { vi } from "vitest";
import { makeFolder } from "../repository.js";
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
  const { pulls, issues, comments, reviews, runs, statuses, workflows } = state;
  /** The commit of a branch of acme/shop or of its fork, if there is such a branch. */
  function tipIn(repository, branch) {
    const holder = repository === "acme/shop" ? remote : [state.fork].find((fork) => fork?.name === repository);
    const tip = holder?.git("for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);
    if (tip && holder !== remote) remote.git("fetch", "--quiet", holder.root, branch);
    return tip || undefined;
  }
  function current(pull) {
    if (pull.state === "open") pull.head.sha = tipIn(pull.head.repo.full_name, pull.head.ref) ?? pull.head.sha;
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
    [`GET ${REPO}`]: ({ owner, repo }) => ({
      json: {
        full_name: `${owner}/${repo}`,
        default_branch: "main",
        private: true,
        html_url: WEB,
        allow_rebase_merge: false,
        allow_auto_merge: state.allowsAutoMerge,
        ...(`${owner}/${repo}` === state.fork?.name && { parent: { full_name: "acme/shop" } }),
      },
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
    [`POST ${REPO}/pulls`]({ owner, body: { head, head_repo, base, ...fields } }) {
      const [branch, from = "acme"] = head.split(":").reverse();
      const source = head_repo ?? `${from}/shop`;
      if (owner !== "acme" || !tipIn(source, branch) || !tipIn("acme/shop", base))
        return {
          status: 422,
          json: { message: "Validation Failed", errors: [{ resource: "PullRequest", field: "head", code: "invalid" }] },
        };
      const number = pulls.length + 1;
      const side = (ref, full_name = "acme/shop") => ({ ref, sha: tipIn(full_name, ref), repo: { full_name } });
      const own = {
        number,
        node_id: `PR_${number}`,
        html_url: `${WEB}/pull/${number}`,
        state: "open",
        created_at: now(),
        updated_at: now(),
      };
      return { status: 201, json: made(pulls, { ...own, head: side(branch, source), base: side(base), ...fields }) };
    },
    [`GET ${REPO}/pulls/{number}`]: ofPull((pull, { headers }) =>
      headers.accept.endsWith("diff")
        ? { text: `${remote.git("diff", rangeOf(pull))}\n` }
        : {
            json: {
              ...pull,
              mergeable: state.undecided-- > 0 ? null : true,
              mergeable_state: state.mergeState,
              changed_files: 1,
              additions: 1,
              deletions: 0,
            },
          },
    ),
    [`PATCH ${REPO}/pulls/{number}`]: ofPull((pull, { body }) => ({ json: Object.assign(pull, body) })),
    [`GET ${REPO}/pulls/{number}/files`]: ofPull((pull, request) => paged(files(rangeOf(pull)), request)),
    [`PUT ${REPO}/pulls/{number}/merge`]: ofPull((pull, { body }) => {
      if (state.hasQueue || state.mergeState === "blocked")
        return { status: 405, json: { message: "Repository rule violations found" } };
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
    [`GET ${REPO}/commits/{ref}/check-runs`]: (request) =>
      paged(
        runs.map((run) => ({ head_sha: request.ref, ...run })),
        request,
        (check_runs) => ({ check_runs }),
      ),
    [`GET ${REPO}/commits/{ref}`]: ({ ref }) => ({ json: { sha: remote.git("rev-parse", ref) } }),
    [`GET ${REPO}/branches/{name}`]: ({ name }) => (tipIn("acme/shop", name) ? { json: { name } } : MISSING),
    [`GET ${REPO}/actions/runs`]: (request) =>
      paged(
        workflows.filter(({ head_sha }) => head_sha === request.query.head_sha),
        request,
        (workflow_runs) => ({ workflow_runs }),
      ),
    [`GET ${REPO}/actions/runs/{id}/jobs`](request) {
      const { check_suite_id } = workflows.find(({ id }) => id === Number(request.id));
      const own = runs.filter(({ check_suite }) => check_suite?.id === check_suite_id);
      return paged(
        own.map(({ id, name, conclusion }) => ({ id, name, conclusion })),
        request,
        (jobs) => ({ jobs }),
      );
    },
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

function graphOver(state) {
  const { pulls, threads } = state;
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
  function atExpectedHead({ pullRequestId, expectedHeadOid }) {
    const pull = pulls[pullRequestId.slice(3) - 1];
    if (expectedHeadOid && (expectedHeadOid !== pull.head.sha || state.pushedMeanwhile))
      throw new Refusal("Head branch was modified.");
    return pull;
  }
  return {
    repository: {
      pullRequest: ({ number }) => ({
        reviewThreads: connection(threads.map(node)),
        isMergeQueueEnabled: state.hasQueue,
        isInMergeQueue: state.queue.includes(number),
      }),
    },
    node: ({ id }) => node(threadAt(id)),
    addPullRequestReviewThreadReply: ({ input }) => ({
      comment: { url: `${WEB}#r${threadAt(input.pullRequestReviewThreadId).said.push(input.body)}` },
    }),
    resolveReviewThread: ({ input }) => ({ thread: Object.assign(threadAt(input.threadId), { isResolved: true }) }),
    enqueuePullRequest({ input }) {
      const { number } = atExpectedHead(input);
      if (state.mergeState === "blocked") throw new Refusal("Required status check is expected.");
      return { mergeQueueEntry: { position: state.queue.push(number) } };
    },
    enablePullRequestAutoMerge({ input }) {
      if (state.mergeState === "clean") throw new Refusal("Pull request is in clean status");
      atExpectedHead(input).auto_merge = { merge_method: input.mergeMethod.toLowerCase() };
      return {};
    },
    disablePullRequestAutoMerge({ input }) {
      pulls[input.pullRequestId.slice(3) - 1].auto_merge = null;
      return {};
    },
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
    workflows: [],
    queue: [],
    hasQueue: false,
    mergeState: "clean",
    forbidden: [],
    undecided: 0,
    log: "",
  };
  const storage = await standIn({ routes: { "GET /log": () => ({ text: state.log }) } });
  const server = await standIn({
    routes: routesOver(state, remote, teammate, storage),
    spec: publishedSchema("api.github.com.json"),
    graph: graphOver(state),
    schema: publishedSchema("schema.json"),
    undescribed({ path, body }) {
      if (state.forbidden.some((end) => path.endsWith(end)))
        return { status: 403, json: { message: "Resource not accessible by personal access token" } };
      const field = state.predatesQueues && /\w+MergeQueue\w*/.exec(body.query)?.[0];
      return field && { json: { errors: [{ message: `Field '${field}' doesn't exist on type 'PullRequest'` }] } };
    },
    isAuthorized: ({ authorization }) => authorization === `token ${TOKEN}`,
  });
  vi.stubEnv("GH_TOKEN", TOKEN);
  repository.write(".git/info/exclude", "ai-workspace.local.toml\n");
  repository.write("ai-workspace.local.toml", `${settings}\n[github]\napi_url = "${server.url}"\n`);
  const addThread = (path, ...said) =>
    state.threads.push({ id: `T${state.threads.length}`, path, line: 1, isResolved: false, said });
  return { ...repository, ...server, state, storage, remote, teammate, addThread };
}

/** Like `withGitHub`, with a fork of acme/shop. In place of ssh, git runs the server's command in a local folder. */
export async function withFork(settings, name = "me/shop") {
  const world = await withGitHub(settings);
  const { git, remote, state } = world;
  const fork = makeFolder();
  fork.git("clone", "--quiet", "--bare", remote.root, ".");
  state.fork = { ...fork, name };
  const host = makeFolder({ ssh: 'cd "$(dirname "$0")" && eval "git $(echo "$2" | cut -c5-)"\n' });
  for (const [repository, { root }] of Object.entries({ "acme/shop": remote, [name]: fork })) {
    mkdirSync(host.path(repository.split("/")[0]), { recursive: true });
    symlinkSync(root, host.path(`${repository}.git`));
  }
  git("config", "--remove-section", `url.${remote.root}`);
  vi.stubEnv("GIT_SSH_COMMAND", `sh '${host.path("ssh")}'`);
  vi.stubEnv("GIT_SSH_VARIANT", "simple");
  return { ...world, fork };
}
