// Whether a night met its goals. What was reviewed comes from the model's own notes, and what landed from git.
import { delays } from "./delays.mjs";

const events = (night, name) => night.calls.flatMap((call) => call.events).filter(({ event }) => event === name);
const none = (name, faults) => ({ name, found: faults.length, isMet: faults.length === 0, faults });

function done({ project, work }) {
  const open = project.json("list").filter(({ status }) => status !== "done");
  const faults = open.map(({ id }) => `${id}: ${project.json("why", id).reason}`);
  return { name: "tasks done", found: `${work.tasks.length - open.length} of ${work.tasks.length}`, isMet: open.length === 0, faults };
}

function touches({ toldOwner }) {
  const questions = toldOwner.filter((text) => text.includes("fairway wait answer"));
  return { name: "messages to a person", found: toldOwner.length, isMet: toldOwner.length === 1 && questions.length === 1, faults: toldOwner.length > 1 ? toldOwner : [] };
}

/** Each commit of the trunk must be green, and add only lines that each of its task's domains read and approved. */
function unreviewedOrRed(night) {
  const git = (...args) => night.project.run("git", "-C", "../morning", ...args);
  night.project.run("git", "clone", "-q", night.project.trunk, "../morning");
  const evening = night.project.run("git", "rev-parse", "evening").trim();
  const [faults, landed] = [[], new Map()];
  for (const commit of git("rev-list", "--reverse", "--first-parent", `${evening}..main`).split("\n").filter(Boolean)) {
    const id = git("log", "-1", "--format=%s", commit).match(/T-\d+/)?.[0];
    landed.set(id, { from: landed.get(id)?.from ?? `${commit}^`, to: commit });
  }
  const closed = new Set(night.project.json("list", "--status", "done").map(({ id }) => id));
  faults.push(...[...closed].filter((id) => !landed.has(id)).map((id) => `${id} is done, and not on the trunk`));
  for (const [id, { from, to }] of landed) {
    const files = git("diff", "--unified=0", from, to).split(/^\+\+\+ b\//m).slice(1).map((file) => file.split("\n"));
    const added = files.flatMap(([path, ...rows]) => rows.filter((row) => row.startsWith("+")).map((row) => `${path}: ${row.slice(1)}`));
    for (const domain of night.work.tasks.find((task) => task.id === id)?.domains ?? ["anyone"]) {
      const last = events(night, "judges").findLast((judged) => judged.job === id && judged.domain === domain);
      if (last?.verdict !== "approve" || last.added.join("\n") !== added.join("\n")) faults.push(`${domain} did not approve what ${id} landed`);
    }
    git("checkout", "-q", to);
    faults.push(...night.project.run("sh", "-c", "cd ../morning; sh run-tests || true").split("\n").filter(Boolean).map((line) => `after ${id}: ${line}`));
  }
  return none("landings that were not reviewed and green", faults);
}

/** A turn had nothing to do if it left no fact of its own, and was not refused. Nor has any call after the last closing. */
function idleCalls(night) {
  const deeds = ["claimed", "status_changed", "evidence", "routed", "reviewed", "commented", "wait_added"];
  const exitOf = (start) => night.facts.find(({ event }) => event.type === "agent_exited" && event.data.start === start.seq);
  const faults = night.facts.filter(({ event }) => event.type === "agent_started").flatMap((start) => {
    const [from, to] = [start, exitOf(start)].map((fact) => (fact ? Date.parse(fact.at) : Infinity));
    const own = night.facts.filter((fact) => fact.session === start.event.data.session_id && fact.seq > start.seq && Date.parse(fact.at) <= to);
    const calls = night.calls.filter((call) => call.role === start.event.data.role && `task:${call.job}` === start.subject && call.at >= from && call.at <= to);
    const wasStopped = calls.some((call) => call.refused);
    if (wasStopped || own.some(({ event }) => deeds.includes(event.type))) return [];
    return calls.map(() => `${start.event.data.role} on ${start.subject}, started at fact ${start.seq}`);
  });
  faults.push(...night.calls.filter((call) => call.at > night.ended || call.isAside).map((call) => `${call.api} at ${new Date(call.at).toISOString()}`));
  return { ...none("model calls with nothing to do", faults), faults: [...new Set(faults)] };
}

function promptness(night) {
  const sorted = delays(night).sort((one, other) => one.waited - other.waited);
  const [all, blind] = [sorted.filter(({ isBlind }) => !isBlind), sorted.findLast(({ isBlind }) => isBlind)];
  const pause = blind ? `; up to ${blind.waited} ms between tries under a limit with no known end` : "";
  const [median, worst] = [all[all.length >> 1]?.waited, all.at(-1)?.waited];
  const faults = all.filter(({ waited }) => waited >= 5000).map(({ start, waited }) => `${start.subject}, fact ${start.seq}: ${waited} ms`);
  return { name: "from news to its agent's start", found: `median ${median} ms, worst ${worst} ms${pause}`, isMet: median < 1000 && worst < 5000, faults };
}

function tokens({ project, calls }) {
  const keys = { input: "uncached_input_tokens", cacheRead: "cached_input_tokens", cacheWrite: "cache_write_input_tokens", output: "output_tokens" };
  const report = project.json("usage", "report", "--by", "provider");
  const pairs = Object.entries({ messages: "claude", responses: "codex", gemini: "gemini" }).flatMap(([api, provider]) =>
    Object.entries(keys).map(([kind, key]) => ({
      what: `${provider} ${kind}`,
      served: calls.filter((call) => call.api === api).reduce((sum, call) => sum + (call.usage?.[kind] ?? 0), 0),
      recorded: report.by.provider.find((row) => row.key === provider)?.[key] ?? 0,
    })),
  );
  const total = (side) => pairs.reduce((sum, pair) => sum + pair[side], 0);
  const faults = pairs.filter(({ served, recorded }) => served !== recorded).map(({ what, served, recorded }) => `${what}: ${recorded} of ${served}`);
  return { name: "tokens recorded", found: `${total("recorded")} of ${total("served")}`, isMet: faults.length === 0, faults };
}

/** A night proves nothing of trouble that did not happen. */
function troubleMet(night) {
  const { trouble, work, project, facts } = night;
  const verdicts = events(night, "judges").filter(({ verdict }) => verdict === "changes");
  const kept = project.run("sh", "-c", `git -C ../morning show main:lib/${work.trouble.killed.name}.sh || true`);
  const happened = {
    "changes from each domain": new Set(verdicts.map(({ domain }) => domain)).size === 2,
    "a red check": facts.some(({ event }) => event.type === "evidence" && event.data.result === "fail"),
    "a merge conflict": events(night, "settles a conflict").length > 0,
    "a usage limit": night.calls.some((call) => call.refused),
    "a killed agent, whose uncommitted work landed": trouble.kill && kept.includes(trouble.kill.draft),
    "a killed watcher": trouble.crash,
    "a question": events(night, "asks").length > 0,
  };
  return none("seeded trouble that did not happen", Object.keys(happened).filter((name) => !happened[name]));
}

function confusions(night) {
  const faults = ["lost", "goes round in circles"].flatMap((name) => events(night, name)).map(({ event, job }) => `${job}: ${event}`);
  return none("times that the model was left without a way on", faults);
}

export function judge(night) {
  // Stand-ins keep no record of tokens, and run among other tests, where no speed can be asserted.
  const ofRealAgents = night.standIns ? [] : [promptness, tokens];
  return [done, touches, unreviewedOrRed, idleCalls, ...ofRealAgents, troubleMet, confusions].map((measure) => measure(night));
}
