import { text, trustedOnly } from "../../../base/settings/setting.js";
import { defineConnector } from "../connector.js";

export const githubConnector = defineConnector({
  name: "github",
  variables: [
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GH_HOST",
    "GITHUB_API_URL",
  ],
  settings: {
    api_url: trustedOnly(text("The root of the REST API. By default, worked out from the remote.")),
    repository: trustedOnly(text("As OWNER/NAME. By default, that of the remote.")),
  },
  connect: async (settings, context) => (await import("./client/connect.js")).connectToGitHub(settings, context),
  // A tool such as github.pr.view can also be called as `github {operation}`, so a rule for `github` covers it.
  traits: { aliases: ["github"] },
});
