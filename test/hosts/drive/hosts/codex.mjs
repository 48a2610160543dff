import wire from "../wire/responses.mjs";

export default {
  package: "@openai/codex",
  version: "0.177.3",
  program: "@openai/codex/bin/codex.js",
  wire,
  setup: ({ url, key, prompt, project, model }) => ({
    files: {
      ".codex/config.toml": `model_provider = "standin"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
# Several hosts run at once here, so a server may need more than the usual second to start.
mcp_optional_startup_grace_ms = 30000

[model_providers.standin]
name = "stand-in"
base_url = "${url}/v1"
env_key = "STANDIN_KEY"
wire_api = "responses"

[projects.${JSON.stringify(project)}]
trust_level = "trusted"
`,
    },
    env: { STANDIN_KEY: key },
    args: [
      "exec",
      "--skip-git-repo-check",
      // These two stand for the user's "trust this hook" and "allow this tool" answers.
      "--dangerously-bypass-hook-trust",
      "--dangerously-bypass-approvals-and-sandbox",
      ...(model ? ["--model", model] : []),
      prompt,
    ],
  }),
};
