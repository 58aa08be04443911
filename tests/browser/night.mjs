// A made-up night: the real watcher starts stand-in agents, on a clock that jumps from the end of one turn to the next.
import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Project, eventually, repository, stop } from "./project.mjs";

const MINUTES = 178;

/** It does nothing itself, and exits with the code that it is given. */
const STAND_IN = `#!/bin/sh
cat >/dev/null
until [ -s "$HOME/turns/$FAIRWAY_SESSION_ID" ]; do kill -0 "$PPID" || exit; sleep 0.05; done
read -r code <"$HOME/turns/$FAIRWAY_SESSION_ID"
rm "$HOME/turns/$FAIRWAY_SESSION_ID"
exit "$code"
`;

/** @param {string} folder Where the stand-ins are. */
const config = (folder) => `
fairway = { project_name = "checkout" }
coordinator = { notification_ack_timeout = "2h" }
roles = [
  { name = "backend", start = { command = ["${folder}/codex"], max = 3 } },
  { name = "ui", start = { command = ["${folder}/claude"], max = 2 } },
  { name = "reviewer", start = { command = ["${folder}/claude"] } },
  { name = "ops" },
]
provider_model_prices = [{ provider = "codex", input_per_million = 2.0, output_per_million = 8.0 }]
`;

/** @type {[string, string, string?][]} An id, a title, and what it depends on. */
const BACKLOG = [
  ["PAY-1", "Store card tokens in the vault"],
  ["PAY-2", "Sign provider webhooks"],
  ["PAY-3", "Idempotency keys for captures"],
  ["PAY-4", "Retry declined payments once", "PAY-1"],
  ["PAY-5", "Rate-limit the refund endpoint", "PAY-3"],
  ["PAY-6", "Refund part of an order", "PAY-5"],
  ["PAY-7", "Reconcile payouts nightly", "PAY-2"],
  ["PAY-8", "Keep invoices for seven years", "PAY-4"],
  ["PAY-9", "Export disputes as CSV", "PAY-7"],
  ["PAY-10", "Charge in the buyer's currency", "PAY-4"],
  ["PAY-11", "Alert on failed captures", "PAY-6"],
  ["PAY-12", "Void unpaid orders after a day", "PAY-8"],
  ["WEB-1", "Show tax before paying"],
  ["WEB-2", "Keep the basket after a logout"],
  ["WEB-3", "Let customers remove a card", "PAY-1"],
  ["WEB-4", "Explain a declined payment", "PAY-7"],
  ["WEB-5", "A form for partial refunds", "PAY-6"],
  ["WEB-6", "Download an invoice", "PAY-4"],
  ["WEB-7", "Show the retry to the buyer", "WEB-6"],
  ["OPS-1", "Rotate the provider's keys"],
  ["OPS-2", "Failover drill for payments", "PAY-7"],
];
/** @type {Record<string, string>} */
const KINDS = { PAY: "--role backend --review-domains reviewer", WEB: "--role ui --review-domains reviewer", OPS: "--role ops" };
const SENT_BACK = ["PAY-2", "PAY-5", "WEB-1"];
/** Its agents die, until a person is told. */
const DOOMED = "WEB-4";

/** What an agent that a person starts does, and at which minute. */
const BY_HAND = new Map([
  [3, "fairway session upsert --provider claude --worktree /work/ops; fairway claim OPS-1"],
  [52, `fairway record usage OPS-1 --provider codex --input-tokens 700000 --output-tokens 31000
        fairway set-status OPS-1 done; fairway session end by-hand`],
]);

/** @typedef {{ id: string, role: string, task: string, endsAt: number }} Turn */

class Night {
  project = new Project("[fairway]");
  minute = 0;
  /** @type {Turn[]} */
  turns = [];
  /** @type {Map<string, "writing" | "reviewing" | "mending" | "approved">} */
  stages = new Map();
  sentBack = new Set(SENT_BACK);
  count = 0;

  constructor() {
    const { root, options } = this.project;
    mkdirSync(join(root, "turns"));
    for (const name of ["codex", "claude"]) writeFileSync(join(root, "turns", name), STAND_IN, { mode: 0o755 });
    this.project.configure(config(join(root, "turns")));
    const library = execFileSync(join(repository, "tests/faketime"), ["-f", "+0", "printenv", "LD_PRELOAD"], { encoding: "utf8" });
    const clock = { FAKETIME_TIMESTAMP_FILE: join(root, "clock"), FAKETIME_NO_CACHE: "1", FAKETIME_DONT_FAKE_MONOTONIC: "1" };
    this.goTo(0);
    Object.assign(options.env, { LD_PRELOAD: library.trim(), ...clock });
    const add = BACKLOG.map(([id, title, after]) =>
      `fairway add ${id} ${KINDS[id.slice(0, 3)]} --title "${title}" ${after ? `--dependencies ${after}` : ""}`);
    this.project.run(`
      git init -qb main; echo '*' >.gitignore
      git -c user.name=Tester -c user.email=tester@example.com commit -qm Begin --allow-empty
      ${add.join("\n")}`);
  }

  /** @param {number} minute */
  goTo(minute) {
    const clock = join(this.project.root, "clock");
    this.minute = minute;
    writeFileSync(`${clock}.new`, `-${(MINUTES - minute) * 60}`);
    renameSync(`${clock}.new`, clock);
  }

  /** @returns {any[]} */
  running() {
    return this.project.json("session status").filter((/** @type {any} */ session) => session.started_for);
  }

  /** Notes each agent that the watcher has started, and has an author claim its task. */
  async greet() {
    for (let quiet = 0; quiet < 3; quiet++) {
      await sleep(150);
      for (const { id, role, started_for: task } of this.running().filter(({ id }) => !this.turns.some((turn) => turn.id === id))) {
        const stage = this.stages.get(task) ?? "writing";
        const [least, spread] = { writing: [24, 27], reviewing: [6, 7], mending: [11, 9], approved: [2, 2] }[stage];
        const turn = { id, role, task, endsAt: this.minute + (task === DOOMED ? 4 : least + ((++this.count * 11) % spread)) };
        if (stage === "writing") this.act(turn, `fairway claim ${task} --take-over --reason "Its agent died"`);
        this.turns.push(turn);
        quiet = 0;
      }
    }
  }

  /**
   * @param {Pick<Turn, "id" | "role">} agent
   * @param {string} script
   */
  act({ id, role }, script) {
    this.project.run(`export FAIRWAY_SESSION_ID=${id} FAIRWAY_ROLE=${role}\n${script}`);
  }

  /**
   * @param {Turn} turn
   * @param {number} minutes
   */
  async finish(turn, minutes) {
    const { task, id } = turn;
    const stage = this.stages.get(task) ?? "writing";
    const isSentBack = stage === "reviewing" && this.sentBack.delete(task);
    const verdict = isSentBack ? `changes --reason "The error path has no test"` : "approve";
    const deed = {
      writing: `fairway route review ${task}`,
      mending: `fairway route review ${task}`,
      reviewing: `fairway record review ${task} --verdict ${verdict}`,
      approved: `fairway set-status ${task} done`,
    }[stage];
    const usage = `fairway record usage ${task} --provider codex --input-tokens ${minutes * 19_000} --output-tokens ${minutes * 900}`;
    this.act(turn, task === DOOMED ? usage : `${usage}; ${deed}`);
    if (task !== DOOMED) this.stages.set(task, stage !== "reviewing" ? "reviewing" : isSentBack ? "mending" : "approved");
    writeFileSync(join(this.project.root, "turns", id), task === DOOMED ? "1\n" : "0\n");
    await eventually(`the exit of ${id}`, () => !this.running().some((session) => session.id === id));
    this.turns = this.turns.filter((other) => other !== turn);
  }
}

/** The watcher is still running when this returns, and the clock is the real one. */
export async function night() {
  const night = new Night();
  const watcher = night.project.start("fairway-watcher", ["run", "--send"]);
  watcher.stdout.resume();
  try {
    const began = new Map();
    for (let minute = 0; minute <= MINUTES; minute++) {
      const due = night.turns.filter((turn) => turn.endsAt <= minute);
      const isRetried = night.turns.every((turn) => turn.task !== DOOMED) && minute - began.get(DOOMED) < 7;
      if (minute > 0 && minute < MINUTES && due.length === 0 && !BY_HAND.has(minute) && !isRetried) continue;
      night.goTo(minute);
      if (BY_HAND.has(minute)) night.act({ id: "by-hand", role: "ops" }, BY_HAND.get(minute) ?? "");
      for (const turn of due) await night.finish(turn, minute - began.get(turn.task));
      const before = new Set(night.turns);
      await night.greet();
      for (const turn of night.turns) if (!before.has(turn)) began.set(turn.task, minute);
    }
  } catch (error) {
    await stop(watcher);
    await night.project.remove();
    throw error;
  }
  return night.project;
}
