// The trouble that comes from outside the work: a usage limit, a killed agent and a killed watcher.
import { setTimeout as sleep } from "node:timers/promises";

const LIMIT_SECONDS = 15;
const APIS = ["messages", "responses", "gemini"];

export class Trouble {
  constructor(night, crashWatcher) {
    Object.assign(this, { night, crashWatcher });
  }

  afterClosing(count) {
    this.isLimitDue ||= count >= this.night.work.limitAfter;
    if (count < this.night.work.crashAfter || this.crash) return;
    this.crash = { at: Date.now() };
    this.crashWatcher();
  }

  async interfere(call) {
    const { work, standIns, facts } = this.night;
    const commit = call.events.find(({ event, job }) => event === "commits" && job === work.trouble.killed.id);
    if (commit && !this.kill) {
      this.kill = { draft: commit.draft };
      // An agent writes down what an answer cost a moment after it gets it, and one that is killed first never does.
      if (!standIns) await sleep(1000);
      const start = facts.findLast(({ subject, event }) => event.type === "agent_started" && subject === `task:${commit.job}`);
      process.kill(-start.event.data.pid, "SIGKILL");
      return { dropped: true };
    }

    // A script cannot say when its limit resets, so a stand-in is refused only once.
    if (this.isLimitDue && !this.limit && (standIns || call.api === APIS[work.limited])) {
      this.limit = { api: call.api, until: standIns ? Date.now() : Math.ceil(Date.now() / 1000 + LIMIT_SECONDS) * 1000 };
      return { limitedUntil: this.limit.until };
    }
    if (call.api === this.limit?.api && Date.now() < this.limit.until) return { limitedUntil: this.limit.until };
  }
}
