export const PREAMBLE = `# toolcrib

Run every tool below with call({"tool": NAME, "input": {…}}). Paths are relative to the checkout's root.

## Rules
- Search and read before you edit. Prefer fs.edit or fs.patch to rewriting a file, and these tools to the shell.
- Other agents may work here too. For more than a small change, task.start unless you have a task, and pass its taskSession beside input in every call. Then edit, verify, git.commit, review.run, task.merge (or task.pr) and task.finish.
- A reply is a line of JSON, then its text. On "error", do what error.next says. On "running", use call.wait {traceId}. With "truncated", artifact.read {id} has the rest.
- On "approval_required", nothing has run: tell the user, approval.wait {id}, then repeat the call. Never work around a refusal.
- A reply's "messages" are from the user: act on them first. To ask the user something, use person.ask {question, options?}.
- Every change to files can be undone: checkpoint.list, then checkpoint.restore {id, paths?}. Use that rather than retyping lost work.
- Add dryRun: true to preview a change, and a requestId to make a retry safe.
- There are more tools than those listed. Before you improvise, try tools.search {query} in plain words. batch {calls} and code.run {code} make many calls in one.

`;
