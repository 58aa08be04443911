// The night's project: a git repo with a remote and real tests, set up as its owner would in the evening.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { DOMAINS, notes } from "./backlog.mjs";

export const AGENTS = ["claude", "codex", "gemini"];
export const AUTHORS = ["backend", "frontend", "tools"];

const FILES = {
  INDEX: "The listed functions:\n",
  "lib/same.sh": 'same() { echo "$1"; }\n',
  "tests/same.sh": '[ "$(same 1)" = 1 ]\n',
  "run-tests": 'for file in lib/*.sh; do . "./$file"; done\nfor file in tests/*.sh; do . "./$file" || { echo "FAILED $file"; exit 1; }; done\n',
};

/** Whether work lands on the remote. Otherwise it lands in the owner's checkout. */
export const pushes = (seed) => seed % 2 === 1;

/** With `standIns`, a script takes the place of every agent. */
export function team(seed, standIns) {
  // Gemini CLI refuses a command that names another folder, so it can be an author only where authors push.
  const choices = (place) => (place < AUTHORS.length && !pushes(seed) ? AGENTS.slice(0, 2) : AGENTS);
  const agent = (name, place) => (name === "quality" && !pushes(seed) ? "gemini" : choices(place)[(seed + place) % choices(place).length]);
  return [...AUTHORS, ...DOMAINS].map((name, place) => ({ name, agent: standIns ? undefined : agent(name, place), max: name === "quality" ? 2 : 1 }));
}

function config(roles, pushes) {
  const standIn = `command = ${JSON.stringify([process.execPath, join(import.meta.dirname, "stand-in.mjs")])}`;
  const role = ({ name, agent, max }) => `{ name = "${name}", start = { ${agent ? `agent = "${agent}"` : standIn}, max = ${max} } }`;
  return `
roles = [${roles.map(role).join(", ")}]
review_routes = [{ match = "secrets/**", reviewer = "security" }]
checks = [{ name = "tests", command = "sh run-tests" }]
external_notifiers = [{ name = "owner", type = "webhook", mode = "send", target_env = "OWNER_URL" }]
fairway.push_to_trunk = ${pushes}
gates.default_review_domains = ["quality"]
watcher.escalate_to = ["owner"]
`;
}

export class Project {
  constructor(scratch, modelUrl, ownerUrl) {
    [this.root, this.remote] = [join(scratch, "work"), join(scratch, "remote.git")];
    const furnish = '. "$1"; furnish_sandbox "$2" "$3" "$4"; printf "%s\\n" "${SANDBOX_ENV[@]}"';
    const sandbox = join(import.meta.dirname, "../agents/sandbox.sh");
    const env = { PATH: process.env.PATH, SANDBOX_PATH: process.env.FAIRWAY_BIN_DIR, AGENTS_BIN: process.env.AGENTS_BIN ?? join(scratch, "bin") };
    const lines = execFileSync("bash", ["--norc", "-c", furnish, "bash", sandbox, scratch, this.root, modelUrl], { env, encoding: "utf8" });
    const variables = lines.trim().split("\n").map((line) => line.split(/=(.*)/, 2));
    this.env = { ...Object.fromEntries(variables), MODEL_URL: modelUrl, OWNER_URL: ownerUrl };
  }

  run(program, ...args) {
    return execFileSync(program, args, { cwd: this.root, env: this.env, encoding: "utf8", stdio: "pipe", maxBuffer: Infinity });
  }

  json(...args) {
    return JSON.parse(this.run("fairway", ...args, "--json"));
  }

  write(path, text) {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), text);
  }

  prepare({ tasks, trouble }, roles, pushes) {
    const script = (lines) => this.run("sh", "-ec", lines);
    Object.entries(FILES).forEach(([path, text]) => this.write(path, text));
    script(`git config --global user.name Night; git config --global user.email night@example.com
      git init -qb main; git init -qb main --bare ../remote.git; git remote add origin "$PWD/../remote.git"; fairway init`);
    this.write(".fairway/config.toml", config(roles, pushes));
    // A stand-in reads AGENTS.md, which is what `setup codex` writes.
    for (const agent of new Set(roles.map(({ agent }) => agent ?? "codex"))) this.run("fairway", "setup", agent);
    script("git add -A; git commit -qm Start; git tag evening; git push -qu origin main");
    const entry = (task) => ({ id: task.id, title: `Write ${task.name}`, role: task.role, notes: notes(task, trouble), dependencies: task.base ? [task.base.id] : [], review_domains: task.domains });
    this.write("../backlog.json", JSON.stringify({ tasks: tasks.map(entry) }));
    this.run("fairway", "import", "../backlog.json");
    this.trunk = pushes ? this.remote : this.root;
  }
}
