import { bullets, type CliTool } from "../../catalog/discovery/cli-tool.js";

/** A CLI that `init` proposes where it is installed and the repository shows signs of it. */
export interface KnownCli extends CliTool {
  /** Paths that show it is used. A script or workflow that runs it counts too. */
  files?: RegExp | undefined;
}

interface Facts {
  name: string;
  is: string;
  for: string[];
  how?: string;
  reads?: string[];
  env?: string[];
  files?: RegExp;
}

const FACTS: Record<string, Facts> = {
  docker: {
    name: "Docker",
    is: "Builds and runs containers.",
    for: ["Building an image", "Starting the project's services with docker compose", "Reading a container's logs"],
    how: "Start services with -d, never pass -it, and give logs a --tail.",
    reads: ["ps", "images", "logs", "version", "compose ps", "compose logs"],
    env: ["DOCKER_HOST"],
    files: /(^|\/)(Dockerfile[^/]*|(docker-)?compose[^/]*\.ya?ml)$/,
  },
  podman: {
    name: "Podman",
    is: "Builds and runs containers without a daemon.",
    for: ["Building or running a container image"],
    reads: ["ps", "images", "logs"],
    files: /(^|\/)Containerfile$/,
  },
  kubectl: {
    name: "kubectl",
    is: "Inspects and changes a Kubernetes cluster.",
    for: ["Checking pods, events and logs", "Applying manifests"],
    how: "Check kubectl config current-context first: it may be production.",
    reads: ["describe", "logs", "explain", "config current-context"],
    env: ["KUBECONFIG"],
    files: /(^|\/)(kustomization\.ya?ml|Chart\.yaml)$|(^|\/)(k8s|kubernetes)\//,
  },
  helm: {
    name: "Helm",
    is: "Renders and installs Kubernetes charts.",
    for: ["Checking a chart with lint or template", "Listing or upgrading releases"],
    reads: ["list", "status", "history"],
    env: ["KUBECONFIG"],
    files: /(^|\/)Chart\.yaml$/,
  },
  terraform: {
    name: "Terraform",
    is: "Plans and applies infrastructure from .tf files.",
    for: ["Validating and formatting .tf files", "Seeing what a change would do, with plan"],
    how: "Pass -input=false and -no-color. Apply only when the user asks.",
    reads: ["version"],
    files: /\.tf$/,
  },
  pulumi: {
    name: "Pulumi",
    is: "Plans and applies infrastructure from code.",
    for: ["Previewing an infrastructure change"],
    how: "Pass --non-interactive. Run up only when the user asks.",
    env: ["PULUMI_ACCESS_TOKEN"],
    files: /(^|\/)Pulumi\.ya?ml$/,
  },
  ansible: {
    name: "Ansible",
    is: "Configures servers from playbooks.",
    for: ["Checking a host, or running a module on it"],
    how: "Try a playbook with ansible-playbook --check first.",
    files: /(^|\/)ansible\.cfg$/,
  },
  aws: {
    name: "AWS CLI",
    is: "Calls Amazon Web Services.",
    for: ["Looking at cloud resources, S3 buckets and CloudWatch logs"],
    how: "Check the account with aws sts get-caller-identity, and narrow output with --query.",
    reads: ["sts get-caller-identity", "s3 ls"],
    env: ["AWS_PROFILE", "AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"],
    files: /(^|\/)(cdk\.json|samconfig\.toml|serverless\.ya?ml|buildspec\.ya?ml)$/,
  },
  gcloud: {
    name: "Google Cloud CLI",
    is: "Calls Google Cloud.",
    for: ["Looking at cloud resources and logs"],
    how: "Pass --quiet, and --format to narrow output.",
    reads: ["config list"],
    files: /(^|\/)(cloudbuild\.ya?ml|\.gcloudignore)$/,
  },
  az: {
    name: "Azure CLI",
    is: "Calls Microsoft Azure.",
    for: ["Looking at cloud resources and deployments"],
    how: "Narrow output with --query.",
    reads: ["account show"],
    files: /\.bicep$|(^|\/)azure(-pipelines)?\.ya?ml$/,
  },
  fly: {
    name: "Fly.io CLI",
    is: "Deploys and inspects apps on Fly.io.",
    for: ["Checking the deployed app's status and logs"],
    how: "Give logs --no-tail.",
    reads: ["status"],
    env: ["FLY_API_TOKEN"],
    files: /(^|\/)fly\.toml$/,
  },
  vercel: {
    name: "Vercel CLI",
    is: "Deploys and inspects projects on Vercel.",
    for: ["Checking a deployment, or making a preview"],
    env: ["VERCEL_TOKEN"],
    files: /(^|\/)vercel\.json$/,
  },
  psql: {
    name: "psql",
    is: "Runs SQL against PostgreSQL.",
    for: ["Looking at the database's schema or data"],
    how: "Pass the statement with -c, add -X, and put a LIMIT on queries.",
    env: ["PGHOST", "PGPORT", "PGUSER", "PGDATABASE", "PGPASSWORD"],
    files: /(^|\/)(postgresql\.conf|[^/]+\.p(g)?sql)$/,
  },
  mysql: {
    name: "MySQL client",
    is: "Runs SQL against MySQL or MariaDB.",
    for: ["Looking at the database's schema or data"],
    how: "Pass the statement with -e, and put a LIMIT on queries.",
    files: /(^|\/)my\.cnf$/,
  },
  sqlite3: {
    name: "SQLite shell",
    is: "Runs SQL against a SQLite file.",
    for: ["Looking at a database file's schema or data"],
    how: "Pass -readonly unless you mean to write.",
    files: /\.sqlite3?$/,
  },
  "redis-cli": {
    name: "Redis CLI",
    is: "Sends commands to Redis.",
    for: ["Looking at cached keys and queues"],
    how: "Use --scan, not KEYS.",
    files: /(^|\/)redis\.conf$/,
  },
  jq: {
    name: "jq",
    is: "Filters and reshapes JSON.",
    for: ["Picking fields out of a large JSON file or reply"],
    files: /\.jq$/,
  },
  yq: { name: "yq", is: "Filters and reshapes YAML.", for: ["Picking fields out of a large YAML file"] },
  uv: {
    name: "uv",
    is: "Manages Python versions, environments and packages.",
    for: ["Adding a Python dependency", "Running Python code or tests in the project's environment"],
    how: "Use uv run and uv add rather than pip.",
    files: /(^|\/)uv\.(lock|toml)$/,
  },
  poetry: {
    name: "Poetry",
    is: "Manages Python environments and packages.",
    for: ["Adding a Python dependency", "Running Python code or tests in the project's environment"],
    how: "Use poetry run and poetry add rather than pip.",
    files: /(^|\/)poetry\.lock$/,
  },
  cargo: {
    name: "Cargo",
    is: "Builds, tests and lints Rust.",
    for: ["Compiling or testing Rust code", "Adding a crate"],
    how: "cargo check finds errors sooner than a build.",
    files: /(^|\/)Cargo\.toml$/,
  },
  go: {
    name: "Go",
    is: "Builds, tests and formats Go.",
    for: ["Compiling, testing or vetting Go code", "Adding a module"],
    reads: ["version"],
    files: /(^|\/)go\.mod$/,
  },
  pnpm: {
    name: "pnpm",
    is: "Manages this project's JavaScript packages.",
    for: ["Adding a JavaScript dependency", "Running a script in one workspace package, with --filter"],
    how: "Never use npm or yarn here.",
    files: /(^|\/)pnpm-lock\.yaml$/,
  },
  bun: {
    name: "Bun",
    is: "Runs, tests and installs JavaScript.",
    for: ["Adding a JavaScript dependency", "Running a script or the tests"],
    files: /(^|\/)bun\.lockb?$/,
  },
  mvn: {
    name: "Maven",
    is: "Builds and tests Java.",
    for: ["Compiling or testing Java code"],
    how: "Pass -B and -q, and use ./mvnw where there is one.",
    files: /(^|\/)pom\.xml$/,
  },
  dotnet: {
    name: ".NET CLI",
    is: "Builds and tests .NET projects.",
    for: ["Compiling or testing C# or F# code", "Adding a NuGet package"],
    files: /\.(sln|[cf]sproj)$/,
  },
  shellcheck: {
    name: "ShellCheck",
    is: "Finds bugs in shell scripts.",
    for: ["Checking a shell script after changing it"],
    files: /(^|\/)\.shellcheckrc$|\.(ba)?sh$/,
  },
};

export const CLI_LIBRARY: KnownCli[] = Object.entries(FACTS).map(([command, facts]) => ({
  id: command,
  command,
  name: facts.name,
  description: facts.is,
  whenToUse: bullets(...facts.for),
  instructions: facts.how ?? "",
  readOnly: facts.reads ?? [],
  env: facts.env ?? [],
  files: facts.files,
}));
