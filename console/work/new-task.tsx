import { useState } from "preact/hooks";
import { ALL, type Stream } from "../../src/apps/http/console/wire.js";
import { useCell } from "../cell.js";
import { picked } from "../connection/api.js";
import { live } from "../connection/live.js";
import { useResource, useSending } from "../connection/resource.js";
import { Choice } from "../parts/filters.js";
import { Heading } from "../parts/layout.js";
import { Failure, Loaded } from "../parts/states.js";
import { href, navigate, withQuery } from "../route.js";
import { useDraft } from "../storage.js";

type Hosts = { id: string; title: string }[];

function Form({ hosts, streams }: { hosts: Hosts; streams: Stream[] }) {
  const { repositories } = useCell(live);
  const isAll = useCell(picked) === ALL;
  const [title = "", setTitle] = useDraft("new title");
  const [prompt = "", setPrompt] = useDraft("new prompt");
  const [lastHost, setHost] = useDraft("new host");
  const [chosen, setRepository] = useState<string>();
  const [stream, setStream] = useState("");
  const { send, fault, isSending } = useSending();
  const host = (hosts.find(({ id }) => id === lastHost) ?? hosts[0])?.id;
  const repository = isAll ? (chosen ?? repositories[0]?.id) : undefined;
  async function submit(event: Event) {
    event.preventDefault();
    const made = await send<{ id: string }>(withQuery("tasks", { repository }), {
      title,
      prompt,
      host,
      stream: stream || undefined,
    });
    if (!made) return;
    setTitle(undefined);
    setPrompt(undefined);
    navigate(href("tasks", made.id));
  }
  if (!host)
    return (
      <p class="notice warn">
        No host that can run unattended is on this console's PATH. Install Claude Code, Codex, Gemini CLI, Copilot CLI
        or OpenCode.
      </p>
    );
  return (
    <form class="new-task" onSubmit={submit}>
      <label>
        Goal
        <input
          required
          maxLength={500}
          placeholder="In a line, or the address of an issue"
          value={title}
          onInput={({ currentTarget }) => setTitle(currentTarget.value)}
        />
      </label>
      <label>
        Details
        <textarea
          rows={6}
          placeholder="What else the agent should know"
          value={prompt}
          onInput={({ currentTarget }) => setPrompt(currentTarget.value)}
        />
      </label>
      <p class="line">
        <Choice
          label="Host"
          value={host}
          options={Object.fromEntries(hosts.map(({ id, title }) => [id, title]))}
          onChange={setHost}
        />
        {isAll && (
          <Choice
            label="In repository"
            value={repository}
            options={Object.fromEntries(repositories.map(({ id, name }) => [id, name]))}
            onChange={setRepository}
          />
        )}
        {streams.length > 0 && (
          <Choice
            label="Stream"
            value={stream}
            options={{ "": "No stream", ...Object.fromEntries(streams.map(({ name }) => [name, name])) }}
            onChange={setStream}
          />
        )}
        <button type="submit" class="primary last" aria-disabled={isSending}>
          {isSending ? "Setting it up…" : "Start"}
        </button>
      </p>
      {fault && <Failure fault={fault} />}
      <p class="quiet small">
        It works in the background, in a worktree of its own, with its commands in the sandbox. Closing the console does
        not end it.
      </p>
    </form>
  );
}

export function NewTask({ streams }: { streams: Stream[] }) {
  return (
    <>
      <Heading back={href("tasks")}>
        <h2>New task</h2>
      </Heading>
      <div class="page">
        <Loaded from={useResource<Hosts>("hosts", { everyMs: null })}>
          {(hosts) => <Form hosts={hosts} streams={streams} />}
        </Loaded>
      </div>
    </>
  );
}
