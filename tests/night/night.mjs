// Plays one night, and says whether it met the goals.
//
//   node night.mjs [--stand-ins] [--tasks 30] [--patience SECONDS] SEED
//
// FAIRWAY_BIN_DIR has Fairway's binaries, and AGENTS_BIN the agent CLIs. After a failure the scratch folder is kept.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, openSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

import { FACTOR, backlog, random } from "./backlog.mjs";
import { judge } from "./judge.mjs";
import { serveModel } from "./model.mjs";
import { AUTHORS, Project, pushes, team } from "./project.mjs";
import { Trouble } from "./trouble.mjs";

const options = { "stand-ins": { type: "boolean" }, tasks: { type: "string", default: "30" }, patience: { type: "string", default: "120" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [seed, standIns] = [Number(positionals[0]), Boolean(values["stand-ins"])];
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "night-")));
const night = { standIns, work: backlog(seed, Number(values.tasks), AUTHORS), roles: team(seed, standIns), facts: [], calls: [], toldOwner: [] };

let watcher;
function startWatcher() {
  const log = openSync(join(scratch, "watcher.log"), "a");
  watcher = spawn("fairway", ["watch", "--send"], { cwd: night.project.root, env: night.project.env, stdio: ["ignore", log, log] });
}

async function crashWatcher() {
  watcher.kill("SIGKILL");
  await once(watcher, "exit");
  startWatcher();
}

const trouble = (night.trouble = new Trouble(night, crashWatcher));

const { sloppy, unsafe, red } = night.work.trouble;
const model = await serveModel({
  // A hasty author asks for review before it has noticed that its check is red.
  weaknesses: { [sloppy.id]: "sloppy", [unsafe.id]: "unsafe", [red.id]: seed % 3 === 1 ? "hasty" : "red" },
  dice: random(seed),
  interfere: (call) => trouble.interfere(call),
  note(call) {
    night.calls.push(call);
    appendFileSync(join(scratch, "model.jsonl"), `${JSON.stringify(call)}\n`);
  },
});

// The owner sleeps, but for one thing: a question is answered with the command that came with it.
const owner = createServer(async (request, response) => {
  const { text } = (await json(request)).data;
  response.end();
  night.toldOwner.push(text);
  const command = text.match(/fairway wait answer \S+/)?.[0];
  if (command) night.project.run(...command.split(" "), `The agreed amount is ${FACTOR}.`);
});
await once(owner.listen(0, "127.0.0.1"), "listening");

const project = (night.project = new Project(scratch, model.url, `http://127.0.0.1:${owner.address().port}`));
project.prepare(night.work, night.roles, pushes(seed));

const log = spawn("fairway", ["log", "--follow", "--json"], { cwd: project.root, env: project.env, stdio: ["ignore", "pipe", "inherit"] });
const ofType = (type) => night.facts.filter(({ event }) => event.type === type);
const running = () => ofType("agent_started").filter(({ seq }) => !ofType("agent_exited").some(({ event }) => event.data.start === seq));
const closed = () => ofType("status_changed").filter(({ event }) => event.data.to_status === "done").length;
let lastProgress = Date.now();
createInterface({ input: log.stdout }).on("line", (line) => {
  night.facts.push(JSON.parse(line));
  lastProgress = Date.now();
  trouble.afterClosing(closed());
});

night.began = Date.now();
startWatcher();
const isOver = () => closed() === night.work.tasks.length && running().length === 0;
let isInterrupted = false;
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => (isInterrupted = true));
const isStuck = () => Date.now() - lastProgress > values.patience * 1000 || ofType("agent_started").length > 15 * night.work.tasks.length;
const hasFailed = () => night.toldOwner.length > 1 || night.calls.some(({ events }) => events.some(({ event }) => event === "lost"));
while (!isOver() && !isStuck() && !hasFailed() && !isInterrupted) await sleep(100);
night.ended = Date.now();
// Whatever is woken now has nothing to do. The quick version has no time to watch for that.
if (!standIns && isOver()) await sleep(20_000);

watcher.kill();
await once(watcher, "exit");
for (const { event } of running()) spawn("kill", ["--", `-${event.data.pid}`], { stdio: "ignore" });
log.kill();
model.close();
owner.close().closeAllConnections();

const measures = judge(night);
console.log(`Seed ${seed}: ${Math.round((night.ended - night.began) / 1000)} s, ${ofType("agent_started").length} turns, ${night.calls.length} model calls`);
for (const { name, found, isMet, faults = [] } of measures) console.log([`${isMet ? "ok" : "not ok"}: ${name}: ${found}`, ...faults.slice(0, 8)].join("\n    "));
if (measures.every(({ isMet }) => isMet) && !process.env.KEEP) rmSync(scratch, { recursive: true, force: true });
else console.log(`See ${scratch}`);
process.exitCode = measures.every(({ isMet }) => isMet) ? 0 : 1;
